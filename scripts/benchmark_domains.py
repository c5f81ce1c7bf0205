"""Score the general tagger, before and after adapting, on domains and languages it never saw.

    python scripts/benchmark_domains.py --recipes default best
    python scripts/benchmark_domains.py --sets restaurants-es --without restaurants

A result that is already in the file is not run again, so the same command resumes after a kill.
"""

import argparse
import json
import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

from benchmark import ROOT, provenance, read_results
from benchmark_page import LANGUAGE_SETS, LEFT_OUT_DOMAINS, Result, render_left_out
from dilbert_hf.cli import report_to_standard_error
from dilbert_hf.cli.options import assignments
from dilbert_hf.cli.training import keep_freed_memory
from dilbert_hf.data.categories import read_categories
from dilbert_hf.data.inputs import Input
from dilbert_hf.data.named import DATASETS
from dilbert_hf.data.records import Review
from dilbert_hf.data.sources import general_names, general_sources
from dilbert_hf.errors import DilbertError
from dilbert_hf.fingerprints import fingerprint
from dilbert_hf.recipes.catalog import ON_GENERAL
from dilbert_hf.recipes.overrides import choose_recipe
from dilbert_hf.recipes.settings import Recipe
from dilbert_hf.text.words import lowercase_words

# All are left out at once, so that one general tagger serves them all.
LEFT_OUT = [name for sets in LEFT_OUT_DOMAINS.values() for name in sets]
SCORE_BANDS = ((0, 0.4), (0.4, 0.6), (0.6, 0.8), (0.8, 1.01))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    names = [*LEFT_OUT, *LANGUAGE_SETS.values()]
    parser.add_argument("--recipes", nargs="*", choices=ON_GENERAL, default=["default"])
    parser.add_argument("--sets", nargs="+", choices=names, default=LEFT_OUT)
    parser.add_argument(
        "--without", nargs="+", default=[], metavar="SET", help="leave out, for other languages"
    )
    parser.add_argument("--seeds", nargs="+", type=int, default=[0], help="of adapting alone")
    parser.add_argument("--model", help="instead of each recipe's own")
    parser.add_argument("--set", action="append", default=[], metavar="PART.NAME=VALUE")
    parser.add_argument("--split", choices=["test", "dev"], default="test", help="dev for ideas")
    parser.add_argument("--runs", type=Path, default=ROOT / "runs" / "domains")
    parser.add_argument("--results", type=Path, default=ROOT / "docs" / "results-domains.jsonl")
    parser.add_argument("--page", type=Path, default=ROOT / "docs" / "benchmark.md")
    return parser.parse_args()


def scored_reviews(name: str, split: str) -> list[Review]:
    """Dev is every third text of the train split, or the set's own dev split if it has no other."""
    if split == "test":
        return Input(name).labeled("test")
    if DATASETS[name].train:
        return Input(name).labeled("train")[::3]
    return Input(f"{name}:dev").labeled("test")


def score_quality(tagger: Path, gold: list[Review]) -> Result:
    """How well a term's score tells right from wrong, and the precision in each band of scores."""
    from sklearn.metrics import roc_auc_score

    from dilbert_hf.extraction.extractor import AspectExtractor, tag_reviews

    found = tag_reviews(AspectExtractor.from_pretrained(tagger), gold)
    cases = [
        (aspect.score or 0, aspect.span in {true.span for true in review.aspects})
        for review, tagged in zip(gold, found, strict=True)
        for aspect in tagged.aspects
    ]
    bands = [[is_right for x, is_right in cases if low <= x < high] for low, high in SCORE_BANDS]
    is_mixed = len({is_right for _, is_right in cases}) > 1
    return {
        "auc": roc_auc_score([y for _, y in cases], [x for x, _ in cases]) if is_mixed else None,
        "right_of": [[sum(band), len(band)] for band in bands],
    }


def run_set(
    recipe: Recipe, name: str, split: str, seed: int, folder: Path, left_out: Sequence[str]
) -> Result:
    from dilbert_hf.hub.record import read_record
    from dilbert_hf.lexicon.products import NameCorrections
    from dilbert_hf.training.pipeline import gather_text, run_recipe
    from dilbert_hf.training.run_folder import RunFolder
    from dilbert_hf.training.stages.common import Domain
    from dilbert_hf.training.stages.general import run_general
    from dilbert_hf.workflows.evaluating import evaluate

    sources = general_sources(left_out)
    scored = scored_reviews(name, split)
    known = {tuple(lowercase_words(r.text)) for source in sources for r in source.reviews}
    with RunFolder.claim(folder, recipe=recipe.name, target=name) as run:
        held_out = [*scored, *Input(name).labeled("test")]
        corpus = gather_text(run, name, Input(name).texts(), held_out)
        target = Domain(corpus, read_categories(name))
        adapted = run_recipe(run, recipe, sources, None, target, NameCorrections(), seed)
    # The general tagger is in the cache by now. With CMLM or CPP, it was trained after them.
    encoder = next((folder / x for x in ("cpp", "cmlm") if getattr(recipe, x)), recipe.model)
    general = run_general(replace(recipe, model=str(encoder)), sources)
    return {
        "general": evaluate(general, scored),
        "adapted": evaluate(adapted, scored),
        "score_quality": score_quality(adapted, scored),
        "scored_texts_in_sources": sum(tuple(lowercase_words(r.text)) in known for r in scored),
        "left_out": list(left_out),
        "unlabeled": corpus.facts(),
        "mixed_precision": (read_record(adapted) or {})["stages"][-1]["outcome"]["mixed_precision"],
    }


def main() -> None:
    args = parse_arguments()
    report_to_standard_error()
    keep_freed_memory()
    precision = os.environ.get("ACCELERATE_MIXED_PRECISION", "no")
    for seed, recipe_name, name in product(args.seeds, args.recipes, args.sets):
        languages = [name.rpartition("-")[2]] if name in LANGUAGE_SETS.values() else []
        left_out = LEFT_OUT if name in LEFT_OUT else args.without
        recipe = choose_recipe(recipe_name, args.model, assignments(args.set), True, languages)
        mixture = general_names(left_out)
        key = fingerprint(recipe.recorded(), name, args.split, seed, precision, mixture)
        if any(result["key"] == key for result in read_results(args.results)):
            continue
        result = {"key": key, "recipe": recipe_name, "name": name, "split": args.split}
        result |= {"seed": seed, "set": args.set, "model": recipe.model, **provenance()}
        result |= run_set(recipe, name, args.split, seed, args.runs / f"{name}-{key}", left_out)
        with args.results.open("a") as file:
            print(json.dumps(result | {"settings": recipe.recorded()}), file=file)
        print(recipe_name, name, *(f"{result[x]['f1']:.3f}" for x in ("general", "adapted")))
    render_left_out(read_results(args.results), args.page)


if __name__ == "__main__":
    try:
        main()
    except DilbertError as error:
        sys.exit(f"benchmark: {error}")

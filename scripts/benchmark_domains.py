"""Score the general tagger on domains and languages that it never saw, for docs/benchmark.md.

    python scripts/benchmark_domains.py --recipes default best
    python scripts/benchmark_domains.py --sets restaurants-es --without restaurants

A result that is already in the file is not run again, so the same command resumes after a kill.
"""

import argparse
import json
import random
import sys
from collections.abc import Sequence
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import Any

from build_general import LEFT_OUT, RUNS, packed_twin
from dilbert_hf import AspectExtractor, DilbertError, adapt, evaluate, read_reviews, teach
from dilbert_hf.allocator import keep_freed_memory
from dilbert_hf.checking.comparing import wording
from dilbert_hf.checking.sampling import excerpt, passage_spans
from dilbert_hf.cli import report_to_standard_error
from dilbert_hf.cli.parsing import assignments
from dilbert_hf.data.named import DATASETS
from dilbert_hf.workflows.adapting import general_tagger
from results import ROOT, Result, fill, read_results, recipe_label, result_of, table

DOMAINS = {
    "Clothing": ["memd-clothing", "fashion"],
    "Hotels": ["hotels", "memd-hotels"],
    "Devices": ["devices"],
    "Web services": ["services"],
    "Grocery": ["grocery"],
}
LANGUAGES = {"Spanish": "restaurants-es", "French": "restaurants-fr", "Russian": "restaurants-ru"}
HARD_SENTENCES = Path(__file__).with_name("sentiment_cases.jsonl")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--recipes", nargs="*", choices=["default", "best"], default=["default"])
    sets = [*LEFT_OUT, *LANGUAGES.values()]
    parser.add_argument("--sets", nargs="+", choices=sets, default=LEFT_OUT)
    parser.add_argument("--without", nargs="+", default=[], help="leave out, for other languages")
    parser.add_argument(
        "--seeds", nargs="+", type=int, default=[0], help="not of the general tagger"
    )
    parser.add_argument("--model", help="instead of each recipe's own")
    parser.add_argument("--set", action="append", default=[], metavar="PART.NAME=VALUE")
    parser.add_argument("--split", choices=["test", "dev"], default="test", help="dev for ideas")
    parser.add_argument("--adapt", action="store_true", help="also adapt to each set's text")
    parser.add_argument("--teach", type=int, default=0, metavar="N", help="labelled sentences")
    parser.add_argument("--runs", type=Path, default=ROOT / "runs" / "domains")
    parser.add_argument("--built", type=Path, default=RUNS, help="build_general.py's --runs")
    parser.add_argument("--results", type=Path, default=ROOT / "docs" / "results-domains.jsonl")
    parser.add_argument("--page", type=Path, default=ROOT / "docs" / "benchmark.md")
    return parser.parse_args()


def hard_sentences_right(tagger: str | Path) -> float:
    """A sentence is right if each term is found with its sentiment, or an opinion without one."""

    def found(record: dict[str, Any], term: str | None) -> set[str]:
        if term is None:
            return {o["sentiment"] for o in record.get("opinions", ()) if o["aspect"] is None}
        start = record["text"].index(term)
        near = (a for a in record["aspects"] if a["start"] < start + len(term) and start < a["end"])
        return {aspect["sentiment"] for aspect in near}

    cases = [json.loads(line) for line in HARD_SENTENCES.read_text("utf-8").splitlines()]
    records = AspectExtractor.from_pretrained(tagger)([case["text"] for case in cases])
    return sum(
        all(found(record, x["term"]) == {x["sentiment"]} for x in case["expected"])
        for case, record in zip(cases, records, strict=True)
    ) / len(cases)


def sentences_of(reviews: Sequence[Any]) -> list[Any]:
    return [excerpt(review, *span) for review in reviews for span in passage_spans(review)]


@cache
def _twin(runs: Path) -> Path:
    return packed_twin(runs)


def general_for(args: argparse.Namespace, run: Result) -> Path:
    """The packaged tagger or its twin, unless the run's options call for another."""
    settings = assignments(run["set"])
    is_usual = run["recipe"] == "default" and not (args.model or settings)
    if is_usual and run["left_out"] == LEFT_OUT:
        return _twin(args.built)
    language = run["name"].removeprefix("restaurants-") if run["name"] not in LEFT_OUT else None
    options = {"without": run["left_out"], "model": args.model, "settings": settings}
    return general_tagger(recipe=run["recipe"], language=language, **options).model


def measure(args: argparse.Namespace, run: Result) -> Result:
    """Dev is every third text of the train split, or of the dev split where there is no other."""
    name, folder = run["name"], args.runs / "-".join(map(str, [*run.values()][:3]))
    test = list(read_reviews(f"{name}:test"))
    train = list(read_reviews(f"{name}:{'train' if DATASETS[name].train else 'dev'}"))
    scored = test if run["split"] == "test" else train[::3]
    taggers = {"general": general_for(args, run)}
    if run["adapts"]:
        taggers["adapted"] = adapt(
            name,
            name,
            folder,
            without=run["left_out"],
            recipe=run["recipe"],
            model=taggers["general"],
            settings=assignments(run["set"]),
            seed=run["seed"],
            eval=test if scored is test else test + scored,
        ).model
    if run["taught"]:
        known = set(map(wording, sentences_of(scored)))
        labels = [sentence for sentence in sentences_of(train) if wording(sentence) not in known]
        labels = random.Random(run["seed"]).sample(labels, min(run["taught"], len(labels)))
        taught = teach(taggers["general"], labels, f"{folder}-taught", seed=run["seed"])
        taggers["after_teaching"] = taught.model
    scores = {
        kind: evaluate(tagger, scored) | {"hard_sentences": hard_sentences_right(tagger)}
        for kind, tagger in taggers.items()
    }
    print(run["recipe"], name, *(f"{x['f1']:.3f}" for x in scores.values()), flush=True)
    return scores


def render(results: Sequence[Result], page: Path) -> None:
    def of(columns: dict[str, list[str]], *path: str, is_taught: bool = False) -> str:
        scores = []
        for result, kind in product(results, ("general", "adapted", "after_teaching")):
            score: Any = result.get(kind, {})
            for key in path:
                score = score.get(key, {})
            if score != {} and result["split"] == "test" and bool(result["taught"]) == is_taught:
                is_foreign = result["name"] in LANGUAGES.values()
                label = " without ".join([recipe_label(result), *result["left_out"] * is_foreign])
                tagger = kind.replace("after_teaching", f"taught {result['taught']} sentences")
                scores.append(([label, tagger], result["name"], score))
        return table(["Recipe", "Tagger"], columns, scores)

    with_opinions = {name: [name] for name in ("fashion", "grocery", "memd-clothing", "hotels")}
    tables = {
        "terms": of(DOMAINS, "f1"),
        "sentiment": of(DOMAINS, "with_sentiment", "f1"),
        "triplets": of(with_opinions, "triplets", "f1"),
        "hard_sentences": of(DOMAINS, "hard_sentences"),
        "teaching": of(DOMAINS, "f1", is_taught=True),
        "languages": of({name: [x] for name, x in LANGUAGES.items()}, "with_sentiment", "f1"),
    }
    fill(page, tables)


def main() -> None:
    args = parse_arguments()
    report_to_standard_error()
    keep_freed_memory()
    for seed, recipe, name in product(args.seeds, args.recipes, args.sets):
        run = {"recipe": recipe, "name": name, "seed": seed, "split": args.split, "set": args.set}
        run |= {"model": args.model, "taught": args.teach, "adapts": args.adapt}
        run["left_out"] = LEFT_OUT if name in LEFT_OUT else args.without
        result_of(args.results, run, partial(measure, args, run))
    render(read_results(args.results), args.page)


if __name__ == "__main__":
    try:
        main()
    except DilbertError as error:
        sys.exit(f"benchmark: {error}")

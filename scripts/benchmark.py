"""Run recipes x pairs x seeds, append each result, and render the tables in docs/benchmark.md.

    python scripts/benchmark.py --recipes default vanilla --pairs L-R R-L --seeds 0 1 2

A result that is already in the file is not run again, so the same command resumes after a kill.
"""

import argparse
import json
import math
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache
from importlib.metadata import version
from itertools import product
from pathlib import Path
from typing import Literal

from benchmark_page import PAPER_PAIRS, Result, render_page
from dilbert_hf.cli import report_to_standard_error
from dilbert_hf.cli.options import assignments
from dilbert_hf.cli.training import keep_freed_memory
from dilbert_hf.data.categories import read_categories
from dilbert_hf.data.inputs import Input
from dilbert_hf.data.named import dataset_name
from dilbert_hf.data.records import Review
from dilbert_hf.data.sources import Source
from dilbert_hf.errors import DilbertError
from dilbert_hf.fingerprints import fingerprint, identify
from dilbert_hf.hub.record import read_record
from dilbert_hf.recipes.catalog import RECIPES
from dilbert_hf.recipes.overrides import choose_recipe, with_settings
from dilbert_hf.recipes.settings import Recipe
from dilbert_hf.text.words import lowercase_words

ROOT = Path(__file__).resolve().parent.parent
DOMAINS = {"L": "laptops", "R": "restaurants", "M": "mams"}
DOMAINS |= {"H": "hotels", "D": "devices", "S": "services"}
# Appendix A.3 of the paper, which tries beta in steps of 0.001.
PAPER_GRID: dict[str, Sequence[float]] = {
    "cmlm.alpha": (0.05, 0.1, 0.15),
    "cpp.beta": (0.25, 0.3, 0.35, 0.4, 0.45),
    "cpp.num_train_epochs": (1, 2, 3),
    "finetune.learning_rate": (2e-5, 3e-5, 5e-5),
    "finetune.batch_size": (16, 32, 64),
    "finetune.num_train_epochs": (2, 3, 4),
}
_identify_once = cache(identify)  # a grid asks hundreds of times, of files of a gigabyte


@dataclass(frozen=True)
class Run:
    recipe: str
    pair: str
    seed: int
    split: str  # the target's "test" or "dev", or "source" for the source's test split


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    pairs = ["-".join(pair) for pair in product(DOMAINS, repeat=2)]
    parser.add_argument("--recipes", nargs="*", choices=RECIPES, default=["default"])
    parser.add_argument("--pairs", nargs="+", choices=pairs, default=PAPER_PAIRS, metavar="S-T")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--model", help="instead of each recipe's own")
    tuning = parser.add_mutually_exclusive_group()
    tuning.add_argument("--learning-rate", type=float, help="of every stage, to suit --model")
    parser.add_argument("--set", action="append", default=[], metavar="STAGE.NAME=VALUE")
    parser.add_argument(
        "--split",
        choices=["test", "dev"],
        default="test",
        help="compare ideas on dev, a third of the target's train split; test is for the tables",
    )
    tuning.add_argument(
        "--grid", action="store_true", help="search the paper's grid, on the source"
    )
    parser.add_argument(
        "--raw",
        nargs="+",
        default=[],
        metavar="DOMAIN=FILE",
        help="a domain's unlabelled text, instead of its own, such as R=yelp.jsonl",
    )
    parser.add_argument("--data", help="a folder that holds the data sets, for use offline")
    parser.add_argument("--runs", type=Path, default=ROOT / "runs" / "benchmark")
    parser.add_argument("--results", type=Path, default=ROOT / "docs" / "results.jsonl")
    parser.add_argument("--page", type=Path, default=ROOT / "docs" / "benchmark.md")
    args = parser.parse_args()
    args.raw = {letter: file for letter, _, file in (raw.partition("=") for raw in args.raw)}
    for letter, file in args.raw.items():
        if letter not in DOMAINS or not (Path(file).is_file() or dataset_name(file)):
            parser.error(
                f"--raw {letter}={file}: expected one of {', '.join(DOMAINS)}, then a file"
            )
    return args


def labeled_splits(recipe: Recipe, run: Run) -> tuple[list[Review], list[Review], list[Review]]:
    """What to train on, what to score, and what to keep out of the unlabelled text."""

    def read(letter: str, part: Literal["train", "test"]) -> list[Review]:
        return Input(DOMAINS[letter]).labeled(part)

    def without(reviews: list[Review], others: list[Review]) -> list[Review]:
        taken = {tuple(lowercase_words(review.text)) for review in others}
        return [review for review in reviews if tuple(lowercase_words(review.text)) not in taken]

    source, target = run.pair.split("-")
    labeled, scored = read(source, "train"), read(target, "test")
    held_out = list(scored)
    if run.split == "source":
        scored = read(source, "test")
    elif run.split == "dev":
        scored = without(read(target, "train"), held_out)[::3]
    if source == target:  # a third of restaurants' test sentences are in its train split too
        labeled = without(labeled, scored)
    if recipe.pretrains and run.pair in PAPER_PAIRS:
        # The four pairs then have the same text, and can share hours of pre-training.
        held_out = [review for letter in "LRM" for review in read(letter, "test")]
    return labeled, scored, [*held_out, *scored]


def run_pair(recipe: Recipe, run: Run, raw: Mapping[str, str], folder: Path) -> Result:
    from benchmark_text import shared_text
    from dilbert_hf.lexicon.products import NameCorrections
    from dilbert_hf.training.pipeline import run_recipe
    from dilbert_hf.training.run_folder import RunFolder, annotate
    from dilbert_hf.training.stages.common import Domain
    from dilbert_hf.workflows.evaluating import evaluate

    letters = run.pair.split("-")
    source, target = (DOMAINS[letter] for letter in letters)
    labeled, scored, held_out = labeled_splits(recipe, run)
    reads_text = recipe.pretrains or recipe.tags_target_text
    places = [raw[x] if reads_text and x in raw else DOMAINS[x] for x in letters]
    with RunFolder.claim(folder, recipe=recipe.name, source=source, target=target) as out:
        out.neighbours = sorted(folder.parent.iterdir())
        domains = [
            Domain(
                shared_text(out, name, place, _identify_once(place), held_out),
                # A recipe that ignores the target can then share its tagger between targets.
                read_categories(name) if recipe.needs_similarity else (),
            )
            for place, name in zip(places, (source, target), strict=True)
        ]
        own = domains[0] if recipe.pretrains else None
        tagger = run_recipe(
            out, recipe, [Source(labeled, source)], own, domains[1], NameCorrections(), run.seed
        )
        scores = evaluate(tagger, scored, categories=target)
        scored_on = f"{source}:test" if run.split == "source" else f"{target}:{run.split}"
        evaluation = {"name": scored_on, "texts": len(scored), "scores": scores}
        annotate(tagger, {"evaluation": evaluation})
    stages = [
        s for f in (folder / "similarity", tagger) for s in (read_record(f) or {}).get("stages", [])
    ]
    return {
        "scores": scores,
        **next((_cmlm_cost(stages, s) for s in stages if s["stage"] == "cmlm"), {}),
        "minutes": round(sum(stage["minutes"] for stage in stages), 1),
        "mixed_precision": stages[-1]["outcome"].get("mixed_precision", "no"),
        "data": {
            "labeled": stages[-1]["labeled"],
            "unlabeled": [domain.corpus.facts() for domain in domains],
        },
    }


def _cmlm_cost(stages: Sequence[Result], cmlm: Result) -> Result:
    """A word counts each time that it is read. The minutes are those of CMLM and CPP."""
    outcome, words = cmlm["outcome"], sum(text["words"] for text in cmlm["text"])
    passes = outcome["steps"] / math.ceil(outcome["rows"] / outcome["batch_size"])
    minutes = sum(stage["minutes"] for stage in stages if stage["stage"] in ("cmlm", "cpp"))
    return {"words_read": round(words * passes), "pretraining_minutes": round(minutes, 1)}


def provenance() -> Result:
    git = ["git", "-C", str(ROOT), "rev-parse", "--short", "HEAD"]
    return {
        "commit": subprocess.run(git, capture_output=True, text=True).stdout.strip(),
        "versions": {name: version(name) for name in ("dilbert_hf", "torch", "transformers")},
    }


def read_results(path: Path) -> list[Result]:
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def result_of(args: argparse.Namespace, run: Run, chosen: Sequence[str] = ()) -> Result:
    """From the results file, or else run and appended to it. `chosen` are the grid's settings."""
    recipe = choose_recipe(run.recipe, args.model, assignments([*chosen, *args.set]))
    flags = ["--grid"] * args.grid + [" ".join(["--raw", *sorted(args.raw)])] * bool(args.raw)
    if (rate := args.learning_rate) is not None:
        stages = [stage for stage in ("cmlm", "cpp", "finetune") if getattr(recipe, stage)]
        recipe = with_settings(recipe, {f"{stage}.learning_rate": rate for stage in stages})
        flags.append(f"--learning-rate {rate}")
    variant = [flags, [_identify_once(args.raw[x]) for x in sorted(args.raw)]] if flags else []
    key = fingerprint(recipe.recorded(), run.pair, run.seed, run.split, *variant)
    precision = os.environ.get("ACCELERATE_MIXED_PRECISION", "no")
    for result in read_results(args.results):
        if result["key"] == key and result.get("mixed_precision", "no") == precision:
            return result
    result = {"key": key, **asdict(run), "set": args.set, "flags": flags, "model": recipe.model}
    result |= provenance()
    result |= run_pair(
        recipe, run, args.raw, args.runs / f"{run.recipe}-{run.pair}-{run.seed}-{key}-{precision}"
    )
    with args.results.open("a") as file:
        print(json.dumps(result | {"settings": recipe.recorded()}), file=file)
    print(*asdict(run).values(), *chosen, json.dumps(result["scores"]), flush=True)
    return result


def choose_on_source(args: argparse.Namespace, run: Run) -> list[str]:
    """One setting at a time, in the order of the stages, by F1 on the source's held-out split."""
    recipe, trial = RECIPES[run.recipe], replace(run, seed=args.seeds[0], split="source")
    chosen: list[str] = []
    for name, values in PAPER_GRID.items():
        stage = name.partition(".")[0]
        if recipe.masks_by_category if stage == "cmlm" else getattr(recipe, stage):
            scores = {
                choice: result_of(args, trial, [*chosen, choice])["scores"]["f1"]
                for choice in (f"{name}={value}" for value in values)
            }
            chosen.append(max(scores, key=scores.__getitem__))
    return chosen


def main() -> None:
    args = parse_arguments()
    report_to_standard_error()
    keep_freed_memory()
    if args.data:
        os.environ["DILBERT_DATA"] = args.data
    for seed, name, pair in product(args.seeds, args.recipes, args.pairs):
        run = Run(name, pair, seed, args.split)
        result_of(args, run, choose_on_source(args, run) if args.grid else [])
    render_page(read_results(args.results), args.page)


if __name__ == "__main__":
    try:
        main()
    except DilbertError as error:
        sys.exit(f"benchmark: {error}")

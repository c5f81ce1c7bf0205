"""Adapt from one source, as in the paper, and fill the tables of docs/paper.md.

    python scripts/benchmark.py --recipes paper vanilla --pairs L-R R-L --seeds 0 1 2

A result that is already in the file is not run again, so the same command resumes after a kill.
"""

import argparse
import math
import os
import sys
from collections.abc import Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from diagnostics import aspect_share, masks_in_aspects, scores_at_share
from dilbert_hf import CategorySimilarity, DilbertError, adapt, evaluate, read_reviews
from dilbert_hf.allocator import keep_freed_memory
from dilbert_hf.checking.comparing import wording
from dilbert_hf.cli import report_to_standard_error
from dilbert_hf.cli.parsing import assignments
from dilbert_hf.data.named import DATASETS
from dilbert_hf.hub.record import lineage
from dilbert_hf.recipes.catalog import RECIPES, WITHOUT_GENERAL
from dilbert_hf.recipes.overrides import choose_recipe
from results import ROOT, Result, fill, read_results, recipe_label, result_of, stages_of, table

DOMAINS = {"L": "laptops", "R": "restaurants", "M": "mams"}
DOMAINS |= {"H": "hotels", "D": "devices", "S": "services"}
PAPER_PAIRS = ["M-L", "L-M", "R-L", "L-R"]
PAIRS = list(dict.fromkeys([*PAPER_PAIRS, *map("-".join, product(DOMAINS, repeat=2))]))
# Appendix A.3 of the paper, which tries beta in steps of 0.001.
PAPER_GRID: dict[str, Sequence[float]] = {
    "cmlm.alpha": (0.05, 0.1, 0.15),
    "cpp.beta": (0.25, 0.3, 0.35, 0.4, 0.45),
    "cpp.num_train_epochs": (1, 2, 3),
    "finetune.learning_rate": (2e-5, 3e-5, 5e-5),
    "finetune.batch_size": (16, 32, 64),
    "finetune.num_train_epochs": (2, 3, 4),
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--recipes", nargs="*", choices=RECIPES, default=["lexicon"])
    parser.add_argument("--pairs", nargs="+", choices=PAIRS, default=PAPER_PAIRS, metavar="S-T")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--model", help="instead of each recipe's own")
    parser.add_argument("--set", action="append", default=[], metavar="PART.NAME=VALUE")
    parser.add_argument("--split", choices=["test", "dev"], default="test", help="dev for ideas")
    tuning = parser.add_mutually_exclusive_group()
    tuning.add_argument("--learning-rate", type=float, help="of every stage, to suit --model")
    tuning.add_argument("--grid", action="store_true", help="search the paper's, on the source")
    meaning = "a domain's unlabelled text, instead of its own, such as R=yelp.jsonl"
    parser.add_argument("--raw", nargs="+", default=[], metavar="DOMAIN=FILE", help=meaning)
    parser.add_argument("--data", help="a folder that holds the data sets, for use offline")
    parser.add_argument("--runs", type=Path, default=ROOT / "runs" / "benchmark")
    parser.add_argument("--results", type=Path, default=ROOT / "docs" / "results.jsonl")
    parser.add_argument("--page", type=Path, default=ROOT / "docs" / "paper.md")
    args = parser.parse_args()
    args.raw = {letter: file for letter, _, file in (raw.partition("=") for raw in args.raw)}
    if wrong := [x for x, file in args.raw.items() if x not in DOMAINS or not file]:
        parser.error(f"--raw {wrong[0]}: expected one of {', '.join(DOMAINS)}, then = and a file")
    return args


def labeled_splits(pair: str, split: str, pretrains: bool) -> tuple[Any, list[Any], list[Any]]:
    """What to train on, what to score, and what to keep out of the unlabelled text.

    The split is the target's "test" or "dev", or "source" for the source's test split.
    """

    def read(letter: str, part: str) -> list[Any]:
        return list(read_reviews(f"{DOMAINS[letter]}:{part}"))

    def without(reviews: list[Any], others: list[Any]) -> list[Any]:
        taken = set(map(wording, others))
        return [review for review in reviews if wording(review) not in taken]

    source, target = pair.split("-")
    scored = held_out = read(target, "test")
    if split == "source":
        scored = read(source, "test")
    elif split == "dev":
        scored = without(read(target, "train"), held_out)[::3]
    if pretrains and pair in PAPER_PAIRS:
        # The four pairs then have the same text, and can share hours of pre-training.
        held_out = [review for letter in "LRM" for review in read(letter, "test")]
    # A third of restaurants' test sentences are in its train split too.
    labeled = without(read(source, "train"), scored) if source == target else DOMAINS[source]
    return labeled, scored, held_out + scored * (split != "test")


def measure(args: argparse.Namespace, run: Result, settings: dict[str, Any]) -> Result:
    source, target = (DOMAINS[letter] for letter in run["pair"].split("-"))
    texts = [args.raw.get(letter, DOMAINS[letter]) for letter in run["pair"].split("-")]
    recipe = choose_recipe(run["recipe"], settings=settings)
    pretrains = recipe.pretrains
    labeled, scored, held_out = labeled_splits(run["pair"], run["split"], pretrains)
    # Pairs that read the same text take turns in one folder, and so reuse each other's stages.
    place = "-".join(sorted(Path(text).stem for text in texts)) if pretrains else run["pair"]
    own_text: dict[str, Any] = {"source_text": texts[0], "source_categories": source}
    adapted = adapt(
        texts[1],
        target,
        args.runs / f"{run['recipe']}-{place}-{run['seed']}",
        source=labeled,
        recipe=run["recipe"],
        model=args.model,
        settings=settings,
        seed=run["seed"],
        eval=f"{target}:test" if held_out == scored else held_out,
        **own_text if pretrains else {},
    )
    stages = stages_of(adapted.model)
    scores = adapted.scores if held_out == scored else None
    scores = scores or evaluate(adapted.model, scored)
    checks, of_source = {}, list(read_reviews(f"{source}:train"))
    if recipe.finetune.decoding == "strict":  # the other recipes set their own threshold
        share = checks["source_share"] = aspect_share(of_source)
        scores["at_source_share"] = scores_at_share(adapted.model, scored, share)
    if recipe.cmlm and recipe.masks_by_category:
        scoring = CategorySimilarity.load(adapted.folder / "similarity")
        if recipe.cmlm.scoring == "own":
            scoring = scoring.select(DATASETS[source].categories.split(","))
        checks["masks_in_aspects"] = masks_in_aspects(scoring, of_source, recipe.cmlm.alpha)
    print(run["recipe"], run["pair"], run["seed"], run["split"], f"{scores['f1']:.3f}", flush=True)
    return {
        "encoder": lineage(str(adapted.model)).get("base_model"),  # if `model` is a checkpoint
        "scores": scores,
        **checks,
        "words_read": sum(_words_read(stage) for stage in stages if stage["stage"] == "cmlm"),
        "minutes": round(sum(stage["minutes"] for stage in stages), 1),
        "stages": [{k: v for k, v in stage.items() if k != "outcome"} for stage in stages],
    }


def _words_read(cmlm: Result) -> int:
    """A word counts each time that it is read."""
    outcome, words = cmlm["outcome"], sum(text["words"] for text in cmlm["text"])
    return round(words * outcome["steps"] / math.ceil(outcome["rows"] / outcome["batch_size"]))


def score(args: argparse.Namespace, run: Result, chosen: Sequence[str] = ()) -> float:
    """`chosen` are the grid's settings."""
    settings: dict[str, Any] = assignments([*chosen, *args.set])
    recipe = choose_recipe(run["recipe"], args.model, settings)
    flags = [f"--raw {x}={Path(args.raw[x]).name}" for x in sorted(args.raw)] + list(chosen)
    if (rate := args.learning_rate) is not None:
        stages = [stage for stage in ("cmlm", "cpp", "finetune") if getattr(recipe, stage)]
        settings = {f"{stage}.learning_rate": rate for stage in stages} | settings
        flags.append(f"--learning-rate {rate}")
    run = run | {"set": args.set, "flags": flags, "model": recipe.model}
    return result_of(args.results, run, partial(measure, args, run, settings))["scores"]["f1"]


def choose_on_source(args: argparse.Namespace, run: Result) -> list[str]:
    """One setting at a time, in the order of the stages, by F1 on the source's held-out split."""
    recipe, trial = RECIPES[run["recipe"]], run | {"seed": args.seeds[0], "split": "source"}
    chosen: list[str] = []
    for name, values in PAPER_GRID.items():
        stage = name.partition(".")[0]
        if recipe.masks_by_category if stage == "cmlm" else getattr(recipe, stage):
            choices = [f"{name}={value}" for value in values]
            chosen.append(max(choices, key=lambda choice: score(args, trial, [*chosen, choice])))
    return chosen


def _rounded(words: int) -> str:
    """Pairs differ a little in what the same steps read."""
    return f"{float(f'{words:.{1 if words < 10**5 else 2}g}'):,.0f}"


def render(results: Sequence[Result], page: Path) -> None:
    def encoder(result: Result) -> str:
        return (result.get("encoder") or result["model"]).rpartition("/")[2]

    def row(result: Result) -> list[str]:
        label = recipe_label(result) + ", tuned" * any("--" not in x for x in result["flags"])
        goes_on = bool(result["words_read"]) and not RECIPES[result["recipe"]].cmlm
        return ["CMLM, then " * goes_on + label, encoder(result), _rounded(result["words_read"])]

    def order(result: Result) -> Any:
        return encoder(result), result["words_read"], [*RECIPES].index(result["recipe"])

    def of(split: str, part: str = "", pairs: Sequence[str] = PAPER_PAIRS) -> str:
        runs = sorted((result for result in results if result["split"] == split), key=order)
        parts = ((r, r["scores"].get(part) if part else r["scores"]) for r in runs)
        scores = ((row(r), r["pair"], own["f1"]) for r, own in parts if own)
        heading = ["Recipe", "Encoder", "Words that CMLM read"]
        return table(heading, {pair: [pair] for pair in pairs}, scores)

    tables = {
        "pairs": of("test"),
        "other_pairs": of("test", pairs=PAIRS[len(PAPER_PAIRS) :]),
        "without_names": of("test", "without_category_names"),
        "dev": of("dev"),
        "at_share": of("test", "at_source_share"),
    }
    fill(page, tables)


def main() -> None:
    args = parse_arguments()
    report_to_standard_error()
    keep_freed_memory()
    if args.data:
        os.environ["DILBERT_DATA"] = args.data
    for seed, name, pair in product(args.seeds, args.recipes, args.pairs):
        run = {"recipe": WITHOUT_GENERAL.get(name, name), "pair": pair}
        run |= {"seed": seed, "split": args.split}
        score(args, run, choose_on_source(args, run) if args.grid else [])
    render(read_results(args.results), args.page)


if __name__ == "__main__":
    try:
        main()
    except DilbertError as error:
        sys.exit(f"benchmark: {error}")

"""Run recipes x pairs x seeds, append each result, and render the tables in docs/benchmark.md.

    python scripts/benchmark.py --recipes default vanilla --pairs L-R R-L --seeds 0 1 2

A result that is already in the file is not run again, so the same command resumes after a kill.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
from collections import defaultdict
from dataclasses import asdict, replace
from importlib.metadata import version
from itertools import product
from pathlib import Path
from typing import Any

from dilbert_hf.cli import report_to_standard_error
from dilbert_hf.cli.options import labeled_reviews, texts_of
from dilbert_hf.data.categories import read_categories
from dilbert_hf.data.formats.common import ReadOptions
from dilbert_hf.data.words import lowercase_words
from dilbert_hf.errors import DilbertError
from dilbert_hf.hub.record import fingerprint, read_record
from dilbert_hf.training.overrides import with_assignments
from dilbert_hf.training.recipes import RECIPES, Recipe

ROOT = Path(__file__).resolve().parent.parent
DOMAINS = {"L": "laptops", "R": "restaurants", "M": "mams"}
DOMAINS |= {"H": "hotels", "D": "devices", "S": "services"}
PAPER_PAIRS = ["M-L", "L-M", "R-L", "L-R"]

Result = dict[str, Any]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    pairs = ["-".join(pair) for pair in product(DOMAINS, repeat=2)]
    parser.add_argument("--recipes", nargs="*", choices=RECIPES, default=["default"])
    parser.add_argument("--pairs", nargs="+", choices=pairs, default=PAPER_PAIRS, metavar="S-T")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--model", help="instead of each recipe's own")
    parser.add_argument("--set", action="append", default=[], metavar="STAGE.NAME=VALUE")
    parser.add_argument(
        "--split",
        choices=["test", "dev"],
        default="test",
        help="compare ideas on dev, a third of the target's train split; test is for the tables",
    )
    parser.add_argument("--data", help="a folder that holds the data sets, for use offline")
    parser.add_argument("--runs", type=Path, default=ROOT / "runs" / "benchmark")
    parser.add_argument("--results", type=Path, default=ROOT / "docs" / "results.jsonl")
    parser.add_argument("--page", type=Path, default=ROOT / "docs" / "benchmark.md")
    return parser.parse_args()


def run_pair(recipe: Recipe, pair: str, seed: int, split: str, folder: Path) -> Result:
    from dilbert_hf.training.adapt import adapt, gather_text
    from dilbert_hf.training.evaluation import evaluate_tagger
    from dilbert_hf.training.run_folder import RunFolder, annotate
    from dilbert_hf.training.stages import Domain

    source, target = (DOMAINS[letter] for letter in pair.split("-"))
    labeled = labeled_reviews(source, "train", ReadOptions())
    scored = held_out = labeled_reviews(target, "test", ReadOptions())
    if split == "dev":
        in_test = {tuple(lowercase_words(review.text)) for review in held_out}
        train = labeled_reviews(target, "train", ReadOptions())
        scored = [r for r in train if tuple(lowercase_words(r.text)) not in in_test][::3]
        held_out = [*held_out, *scored]
        labeled = (
            [review for review in labeled if review not in scored] if source == target else labeled
        )

    with RunFolder.claim(folder, recipe=recipe.name, source=source, target=target) as run:
        run.neighbours = sorted(folder.parent.iterdir())
        domains = [
            Domain(
                gather_text(run, name, texts_of([name], ReadOptions()), held_out),
                read_categories(name),
            )
            for name in (source, target)
        ]
        tagger = adapt(run, recipe, labeled, domains[0], domains[1], seed=seed)
        scores = evaluate_tagger(str(tagger), scored)
        evaluation = {"name": f"{target}:{split}", "texts": len(scored), "scores": scores}
        annotate(tagger, {"evaluation": evaluation})
    stages = [
        s for f in (folder / "similarity", tagger) for s in (read_record(f) or {}).get("stages", [])
    ]
    return {
        "scores": scores,
        "minutes": round(sum(stage["minutes"] for stage in stages), 1),
        "data": {
            "labeled": stages[-1]["labeled"],
            "unlabeled": [domain.corpus.facts() for domain in domains],
        },
    }


def provenance() -> Result:
    git = ["git", "-C", str(ROOT), "rev-parse", "--short", "HEAD"]
    return {
        "commit": subprocess.run(git, capture_output=True, text=True).stdout.strip(),
        "versions": {name: version(name) for name in ("dilbert_hf", "torch", "transformers")},
    }


def read_results(path: Path) -> list[Result]:
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def render_table(results: list[Result]) -> str:
    """Test F1 as mean ± standard deviation (seeds). The mean is over the paper's four pairs."""
    rows: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for result in results:
        if result["split"] == "test":
            recipe, model = " ".join([result["recipe"], *result["set"]]), result["model"]
            rows[f"`{recipe}` | {model.rpartition('/')[2]}"][result["pair"]].append(
                100 * result["scores"]["f1"]
            )
    pairs = PAPER_PAIRS + sorted({pair for row in rows.values() for pair in row} - {*PAPER_PAIRS})

    def cell(values: list[float]) -> str:
        spread = f" ± {statistics.stdev(values):.1f}" if len(values) > 1 else ""
        return f"{statistics.mean(values):.1f}{spread} ({len(values)})" if values else ""

    lines = [
        f"| Recipe | Encoder | Mean of four | {' | '.join(pairs)} |",
        "|---" * (len(pairs) + 3) + "|",
    ]
    for name, row in rows.items():
        means = [statistics.mean(row[pair]) for pair in PAPER_PAIRS if row[pair]]
        mean = f"{statistics.mean(means):.1f}" if len(means) == len(PAPER_PAIRS) else ""
        lines.append(f"| {name} | {mean} | {' | '.join(cell(row[pair]) for pair in pairs)} |")
    return "\n".join(lines)


def main() -> None:
    args = parse_arguments()
    report_to_standard_error()
    if args.data:
        os.environ["DILBERT_DATA"] = args.data
    origin = provenance()
    for seed, name, pair in product(args.seeds, args.recipes, args.pairs):
        recipe = with_assignments(RECIPES[name], args.set)
        recipe = replace(recipe, model=args.model or recipe.model)
        key = fingerprint(asdict(recipe), pair, seed, args.split)
        if any(result["key"] == key for result in read_results(args.results)):
            continue
        result = {"key": key, "recipe": name, "set": args.set, "model": recipe.model}
        result |= {"pair": pair, "seed": seed, "split": args.split}
        result |= run_pair(
            recipe, pair, seed, args.split, args.runs / f"{name}-{pair}-{seed}-{key}"
        )
        with args.results.open("a") as file:
            print(json.dumps(result | origin | {"settings": asdict(recipe)}), file=file)
        print(f"{name} {pair} seed {seed} {args.split}: {json.dumps(result['scores'])}", flush=True)
    table = render_table(read_results(args.results))
    section = re.compile(r"(?<=<!-- results -->\n).*?(?=<!-- /results -->)", re.DOTALL)
    args.page.write_text(section.sub(lambda _: f"{table}\n", args.page.read_text("utf-8")), "utf-8")


if __name__ == "__main__":
    try:
        main()
    except DilbertError as error:
        sys.exit(f"benchmark: {error}")

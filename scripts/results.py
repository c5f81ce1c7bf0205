"""A benchmark's file of results, and the tables that are made from it in a page of the docs."""

import json
import os
import re
import statistics
import subprocess
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import dilbert_hf

ROOT = Path(__file__).resolve().parent.parent

Result = dict[str, Any]


def read_results(path: Path) -> list[Result]:
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def result_of(path: Path, run: Result, measure: Callable[[], Result]) -> Result:
    """From the file if it has this run, so that a command resumes. Else measured and appended."""
    run = run | {"mixed_precision": os.environ.get("ACCELERATE_MIXED_PRECISION", "no")}
    for result in read_results(path):
        if all(result.get(name) == value for name, value in run.items()):
            return result
    git = ["git", "-C", str(ROOT), "rev-parse", "--short", "HEAD"]
    commit = subprocess.run(git, capture_output=True, text=True).stdout.strip()
    versions = {name: version(name) for name in ("torch", "transformers")}
    versions["dilbert_hf"] = dilbert_hf.__version__
    result = run | {"commit": commit, "versions": versions} | measure()
    with path.open("a") as file:
        print(json.dumps(result), file=file)
    return result


def stages_of(tagger: Path) -> list[Result]:
    return json.loads((tagger / "dilbert.json").read_bytes())["stages"]


def table(
    heading: Sequence[str],
    columns: Mapping[str, Sequence[str]],
    scores: Iterable[tuple[Sequence[str], str, float]],
) -> str:
    """Each score is one seed's, with its row and its part. A column is the mean of its parts."""
    rows: dict[Sequence[str], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for row, part, score in scores:
        rows[tuple(row)][part].append(100 * score)
    shown = {
        name: parts for name, parts in columns.items() if any(parts[0] in r for r in rows.values())
    }
    lines = [[*heading, *shown, *["Mean"] * (len(shown) > 1)]]
    for row, by_part in rows.items():
        cells = [[by_part[part] for part in parts] for parts in shown.values()]
        means = [statistics.mean(map(statistics.mean, cell)) for cell in cells if all(cell)]
        mean = f"{statistics.mean(means):.1f}" if len(means) == len(cells) > 0 else ""
        lines += [[*row, *map(_cell, cells), *[mean] * (len(shown) > 1)]] * bool(means)
    header, *body = (f"| {' | '.join(line)} |\n" for line in lines)
    return "".join([header, "|---" * len(lines[0]), "|\n", *body]) if body else "Not run.\n"


def fill(page: Path, tables: Mapping[str, str]) -> None:
    text = page.read_text("utf-8")
    for name, content in tables.items():
        if marked := re.search(rf"<!-- {name} -->\n(.*?)<!-- /{name} -->", text, re.DOTALL):
            text = text[: marked.start(1)] + content + text[marked.end(1) :]
    page.write_text(text, "utf-8")


def recipe_label(result: Result) -> str:
    precision = "" if result["mixed_precision"] == "no" else f", in {result['mixed_precision']}"
    return f"`{' '.join([result['recipe'], *result['set']])}`{precision}"


def _cell(parts: Sequence[list[float]]) -> str:
    """With several seeds, also their standard deviation and their number."""
    if not all(parts):
        return ""
    seeds = [statistics.mean(scores) for scores in zip(*parts, strict=False)]
    spread = f" ± {statistics.stdev(seeds):.1f} ({len(seeds)})" if len(seeds) > 1 else ""
    return f"{statistics.mean(seeds):.1f}{spread}"

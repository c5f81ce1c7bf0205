"""The tables and the plot of docs/benchmark.md, from the results that benchmark.py keeps."""

import math
import re
import statistics
from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

from dilbert_hf.recipes.catalog import DEFAULT_RECIPE, RECIPES

Result = dict[str, Any]
Rows = dict[tuple[str, str], dict[str, list[Result]]]  # by recipe and encoder, then by pair

PAPER_PAIRS = ["M-L", "L-M", "R-L", "L-R"]
LEFT_OUT_DOMAINS = {
    "Clothing": ("memd-clothing", "fashion"),
    "Hotels": ("hotels", "memd-hotels"),
    "Devices": ("devices",),
    "Web services": ("services",),
    "Grocery": ("grocery",),
}
LANGUAGE_SETS = {
    "Spanish": "restaurants-es",
    "French": "restaurants-fr",
    "Russian": "restaurants-ru",
}

# Table 1 of Lekhtman, Ziser and Reichart (2021).
_QUOTED = {
    "No adaptation, BERT-base (quoted)": [32.21, 22.70, 32.12, 34.25],
    "DILBERT, BERT-base (quoted)": [43.72, 58.96, 56.07, 61.04],
}


def render_page(results: Sequence[Result], page: Path) -> None:
    """Fills the page's marked sections, and draws the plot beside it."""
    sections = _sections([result for result in results if result["split"] == "test"])
    _fill(page, {name: _table(_rows(shown)) for name, shown in sections.items()})
    _plot(_rows(sections["results"]), page.with_suffix(".svg"))


def render_left_out(results: Sequence[Result], page: Path) -> None:
    """A domain's score is the mean over its sets, and a set's that over each seed's last run."""
    runs: dict[str, dict[str, dict[int, Result]]] = defaultdict(lambda: defaultdict(dict))
    for result in (result for result in results if result["split"] == "test"):
        without = result["left_out"] * (result["name"] in LANGUAGE_SETS.values())
        label = [result["recipe"], *result["set"], *(f"--without {name}" for name in without)]
        runs[" ".join(label)][result["name"]][result["seed"]] = result

    def table(part: str | None, domains: dict[str, Any]) -> str:
        lines = [["Recipe", "Tagger", "Mean", *domains]]
        for (recipe, by_set), tagger in product(runs.items(), ("general", "adapted")):
            scores = {
                name: statistics.mean(
                    100 * r[tagger].get(part, r[tagger])["f1"] for r in seeds.values()
                )
                for name, seeds in by_set.items()
            }
            cells = [[scores[n] for n in sets if n in scores] for sets in domains.values()]
            if not any(cells):
                continue
            means = [statistics.mean(cell) if cell else math.nan for cell in cells]
            figures = (f"{x:.1f}".replace("nan", "") for x in (sum(means) / len(means), *means))
            lines.append([f"`{recipe}`", tagger, *figures])
        return _markdown(lines) if lines[1:] else "Not run.\n"

    with_opinions = {name: [name] for name in ("fashion", "grocery", "memd-clothing", "hotels")}
    tables = {
        "left_out": table(None, LEFT_OUT_DOMAINS),
        "left_out_sentiment": table("with_sentiment", LEFT_OUT_DOMAINS),
        "left_out_triplets": table("triplets", with_opinions),
        "languages": table("with_sentiment", {n: [name] for n, name in LANGUAGE_SETS.items()}),
    }
    _fill(page, tables)


def _fill(page: Path, tables: dict[str, str]) -> None:
    text = page.read_text("utf-8")
    for name, table in tables.items():
        if marked := re.search(rf"<!-- {name} -->\n(.*?)<!-- /{name} -->", text, re.DOTALL):
            text = text[: marked.start(1)] + table + text[marked.end(1) :]
    page.write_text(text, "utf-8")


def _sections(results: Sequence[Result]) -> dict[str, list[Result]]:
    """Every result is in one of the span tables, so none can go unreported."""
    sections: dict[str, list[Result]] = defaultdict(list)
    for result in results:
        sections[_section_of(result)].append(result)
    plain = [r for r in (*sections["results"], *sections["domains"]) if not r["set"]]
    for name in ("ablation", "text"):
        pairs = {result["pair"] for result in sections[name]}
        sections[name] += [r for r in plain if r["recipe"] == DEFAULT_RECIPE and r["pair"] in pairs]
    sections["sentiment"] = [
        result | {"scores": scores}
        for result in plain
        if (scores := result["scores"].get("with_sentiment"))
    ]
    return sections


def _section_of(result: Result) -> str:
    if result["model"] != RECIPES[result["recipe"]].model:
        return "encoders"
    if result["pair"] not in PAPER_PAIRS:
        return "domains"
    if result["recipe"] == DEFAULT_RECIPE and result["set"]:
        return "text" if any("target_sentences" in s for s in result["set"]) else "ablation"
    return "results"


def _rows(results: Sequence[Result]) -> Rows:
    rows: Rows = defaultdict(lambda: defaultdict(list))
    for result in sorted(results, key=lambda r: ([*RECIPES].index(r["recipe"]), bool(r["set"]))):
        recipe = " ".join([result["recipe"], *result["set"], *result.get("flags", [])])
        encoder = result["model"].rpartition("/")[2]
        rows[recipe, encoder][result["pair"]].append(result)
    return rows


def _f1(runs: Sequence[Result]) -> list[float]:
    return [100 * run["scores"]["f1"] for run in runs]


def _table(rows: Rows) -> str:
    """A row's mean leaves out in-domain pairs."""
    if not rows:
        return "Not run.\n"
    present = {pair for row in rows.values() for pair in row}
    others = sorted(present - {*PAPER_PAIRS}, key=lambda pair: pair[::-1])
    pairs = [pair for pair in PAPER_PAIRS if pair in present] + others
    across = [pair for pair in pairs if pair[0] != pair[-1]]
    has_mean = len(across) > 1

    lines = [["Recipe", "Encoder", *["Mean"] * has_mean, *pairs]]
    for (recipe, encoder), row in rows.items():
        means = _means(row, across)
        mean = [f"{statistics.mean(means):.1f}" if means else ""] * has_mean
        lines.append([f"`{recipe}`", encoder, *mean, *(_cell(row[pair]) for pair in pairs)])
    return _markdown(lines)


def _markdown(lines: Sequence[Sequence[str]]) -> str:
    header, *body = (f"| {' | '.join(line)} |\n" for line in lines)
    return "".join([header, "|---" * len(lines[0]), "|\n", *body])


def _cell(runs: Sequence[Result]) -> str:
    """F1 as mean ± standard deviation (seeds), with a dagger for mixed precision."""
    values = _f1(runs)
    spread = f" ± {statistics.stdev(values):.1f}" if len(values) > 1 else ""
    mark = "†" * any(run.get("mixed_precision", "no") != "no" for run in runs)
    return f"{statistics.mean(values):.1f}{spread} ({len(values)}){mark}" if values else ""


def _means(row: dict[str, list[Result]], pairs: Sequence[str]) -> list[float]:
    """Empty unless all the pairs were run."""
    is_whole = all(row[pair] for pair in pairs)
    return [statistics.mean(_f1(row[pair])) for pair in pairs] if is_whole else []


def _plot(rows: Rows, path: Path) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    ours = {", ".join(label): _means(row, PAPER_PAIRS) for label, row in rows.items()}
    series = _QUOTED | {name: means for name, means in ours.items() if means}
    figure = Figure(figsize=(8, 3.4), layout="constrained")
    axes, width = figure.subplots(), 0.8 / len(series)
    for number, (name, means) in enumerate(series.items()):
        values = [*means, statistics.mean(means)]
        places = [at + (number + 0.5) * width - 0.4 for at in range(len(values))]
        color = str(0.85 - 0.25 * number) if name in _QUOTED else f"C{number - len(_QUOTED)}"
        bars = axes.bar(places, values, width, label=name, color=color)
        axes.bar_label(bars, fmt="%.1f", fontsize=8, rotation=90, padding=2)
    axes.set_xticks(range(len(PAPER_PAIRS) + 1), [*PAPER_PAIRS, "Mean"])
    axes.set_ylabel("Exact-match F1")
    axes.margins(y=0.12)  # room for the labels
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=3, frameon=False, fontsize=8)
    with rc_context({"svg.hashsalt": "", "svg.fonttype": "none"}):  # the same file each time
        figure.savefig(path, metadata={"Date": None, "Creator": None})

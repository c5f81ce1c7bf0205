"""The tables and the plot of docs/benchmark.md, from the results that benchmark.py keeps."""

import re
import statistics
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

Result = dict[str, Any]
Rows = dict[tuple[str, str], dict[str, list[float]]]  # by recipe and encoder, then by pair

PAPER_PAIRS = ["M-L", "L-M", "R-L", "L-R"]

# Table 1 of Lekhtman, Ziser and Reichart (2021).
_QUOTED = {
    "No adaptation, BERT-base (quoted)": [32.21, 22.70, 32.12, 34.25],
    "DILBERT, BERT-base (quoted)": [43.72, 58.96, 56.07, 61.04],
}


def render_page(results: Sequence[Result], page: Path) -> None:
    """Fills the page's marked sections, and draws the plot beside it."""
    spans = _rows(results, lambda scores: scores)
    sections = {"results": spans, "sentiment": _rows(results, lambda s: s.get("with_sentiment"))}
    text = page.read_text("utf-8")
    for name, rows in sections.items():
        if marked := re.search(rf"<!-- {name} -->\n(.*?)<!-- /{name} -->", text, re.DOTALL):
            text = text[: marked.start(1)] + _table(rows) + text[marked.end(1) :]
    page.write_text(text, "utf-8")
    _plot(spans, page.with_suffix(".svg"))


def _rows(results: Sequence[Result], part: Callable[[Any], Any]) -> Rows:
    rows: Rows = defaultdict(lambda: defaultdict(list))
    for result in results:
        if result["split"] == "test" and (scores := part(result["scores"])):
            recipe = " ".join([result["recipe"], *result["set"], *result.get("flags", [])])
            rows[recipe, result["model"].rpartition("/")[2]][result["pair"]].append(
                100 * scores["f1"]
            )
    return rows


def _table(rows: Rows) -> str:
    """F1 as mean ± standard deviation (seeds)."""
    present = {pair for row in rows.values() for pair, values in row.items() if values}
    pairs = [pair for pair in PAPER_PAIRS if pair in present] + sorted(present - {*PAPER_PAIRS})

    def cell(values: list[float]) -> str:
        spread = f" ± {statistics.stdev(values):.1f}" if len(values) > 1 else ""
        return f"{statistics.mean(values):.1f}{spread} ({len(values)})" if values else ""

    has_mean = present >= {*PAPER_PAIRS}
    lines = [["Recipe", "Encoder", *["Mean of four"] * has_mean, *pairs]]
    for (recipe, encoder), row in rows.items():
        means = _paper_means(row)
        mean = [f"{statistics.mean(means):.1f}" if means else ""] * has_mean
        lines.append([f"`{recipe}`", encoder, *mean, *(cell(row[pair]) for pair in pairs)])
    header, *body = (f"| {' | '.join(line)} |\n" for line in lines)
    return "".join([header, "|---" * len(lines[0]), "|\n", *body])


def _paper_means(row: dict[str, list[float]]) -> list[float]:
    """Empty unless all four pairs were run."""
    is_whole = all(row[pair] for pair in PAPER_PAIRS)
    return [statistics.mean(row[pair]) for pair in PAPER_PAIRS] if is_whole else []


def _plot(rows: Rows, path: Path) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    ours = {f"{recipe}, {encoder}": _paper_means(row) for (recipe, encoder), row in rows.items()}
    series = _QUOTED | {name: means for name, means in ours.items() if means}
    figure = Figure(figsize=(8, 3.4), layout="constrained")
    axes, width = figure.subplots(), 0.8 / len(series)
    for number, (name, means) in enumerate(series.items()):
        values = [*means, statistics.mean(means)]
        places = [at + (number + 0.5) * width - 0.4 for at in range(len(values))]
        color = str(0.85 - 0.25 * number) if name in _QUOTED else f"C{number - len(_QUOTED)}"
        bars = axes.bar(places, values, width, label=name, color=color)
        axes.bar_label(bars, fmt="%.1f", fontsize=8)
    axes.set_xticks(range(len(PAPER_PAIRS) + 1), [*PAPER_PAIRS, "Mean"])
    axes.set_ylabel("Exact-match F1")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=3, frameon=False, fontsize=8)
    with rc_context({"svg.hashsalt": "", "svg.fonttype": "none"}):  # the same file each time
        figure.savefig(path, metadata={"Date": None, "Creator": None})

"""The tables of docs/benchmark.md, from the results that benchmark.py keeps."""

import math
import re
import statistics
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import product
from pathlib import Path
from typing import Any

from benchmark_plots import Curves, plot_curves, plot_pairs
from dilbert_hf.recipes.catalog import RECIPES

Result = dict[str, Any]
Rows = dict[tuple[str, str], dict[str, list[Result]]]  # by recipe and encoder, then by pair
Points = dict[tuple[str, str], dict[int, list[Result]]]  # likewise, then by the words read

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

_CURVE_PAIR = "L-R"
_BUDGETS = ("cmlm.max_steps=", "cmlm.num_train_epochs=")

# Table 1 of Lekhtman, Ziser and Reichart (2021).
_QUOTED = {
    "No adaptation, BERT-base (quoted)": [32.21, 22.70, 32.12, 34.25],
    "DILBERT, BERT-base (quoted)": [43.72, 58.96, 56.07, 61.04],
}


def render_page(results: Sequence[Result], page: Path) -> None:
    """Fills the page's marked sections, and draws the plots beside it."""
    tested = [result for result in results if result["split"] == "test"]
    sections, curves = _sections(tested), _curves(tested)
    tables = {name: _table(_rows(shown)) for name, shown in sections.items()}
    _fill(page, tables | {"curve": _curve_table(curves)})
    plain = _rows([r for r in (*sections["results"], *sections["small"]) if not r["set"]])
    means = {", ".join(label): _means(row, PAPER_PAIRS) for label, row in plain.items()}
    whole = {name: row for name, row in means.items() if row}
    plot_pairs(PAPER_PAIRS, _QUOTED, whole, page.with_suffix(".svg"))
    if curves:
        plot_curves(_curve_means(curves), page.with_name(f"{page.stem}-curve.svg"))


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
        changed = {(result["recipe"], result["pair"]) for result in sections[name]}
        sections[name] += [r for r in plain if (r["recipe"], r["pair"]) in changed]
    sections["sentiment"] = _scored_by("with_sentiment", plain)
    compared = [r for r in results if r["recipe"] in ("paper", "paper-small", "vanilla")]
    sections["without_names"] = _scored_by(
        "without_category_names", [r for r in compared if r["pair"] == _CURVE_PAIR and not r["set"]]
    )
    return sections


def _scored_by(part: str, results: Sequence[Result]) -> list[Result]:
    return [r | {"scores": scores} for r in results if (scores := r["scores"].get(part))]


def _section_of(result: Result) -> str:
    is_ours = RECIPES[result["recipe"]].tags_target_text
    has_budget = any(setting.startswith(_BUDGETS) for setting in result["set"])
    if result["pair"] == _CURVE_PAIR and has_budget and not is_ours:
        return "curve"
    if result["model"] == RECIPES["paper-small"].model:
        return "small"
    if result["model"] != RECIPES[result["recipe"]].model:
        return "encoders"
    if result["pair"] not in PAPER_PAIRS:
        return "domains"
    if is_ours and result["set"]:
        return "text" if any("target_sentences" in s for s in result["set"]) else "ablation"
    return "results"


def _rows(results: Sequence[Result]) -> Rows:
    rows: Rows = defaultdict(lambda: defaultdict(list))
    for result in sorted(results, key=lambda r: ([*RECIPES].index(r["recipe"]), bool(r["set"]))):
        recipe = " ".join([result["recipe"], *result["set"], *result.get("flags", [])])
        encoder = result["model"].rpartition("/")[2]
        rows[recipe, encoder][result["pair"]].append(result)
    return rows


def _curves(results: Sequence[Result]) -> Points:
    """Runs that differ only in how long CMLM reads, beside those that read nothing at all."""
    series: Points = defaultdict(lambda: defaultdict(list))
    for result in (result for result in results if result["pair"] == _CURVE_PAIR):
        others = [setting for setting in result["set"] if not setting.startswith(_BUDGETS)]
        (label,) = _rows([result | {"set": others}])
        reads_nothing = result["recipe"] == "vanilla" or {"cmlm=off", "cpp=off"} <= {*others}
        if "words_read" in result or reads_nothing:
            series[label][result.get("words_read", 0)].append(result)
    varied = [
        label
        for label, points in series.items()
        if any(_section_of(run) == "curve" for runs in points.values() for run in runs)
    ]
    encoders = {encoder for _, encoder in varied}
    baselines = [label for label, points in series.items() if 0 in points and label[1] in encoders]
    return {label: series[label] for label in sorted(baselines + varied, key=lambda x: x[1])}


def _curve_means(curves: Points) -> dict[str, Curves]:
    means: dict[str, Any] = defaultdict(dict)
    for (recipe, encoder), points in curves.items():
        means[encoder][recipe] = {words: _mean_f1(runs) for words, runs in points.items()}
    return means


def _curve_table(curves: Points) -> str:
    lines = [["Recipe", "Encoder", "Words read", "Minutes of CMLM and CPP", _CURVE_PAIR]]
    for (recipe, encoder), points in curves.items():
        for words, runs in sorted(points.items()):
            minutes = _by_precision(runs, _median_minutes)
            lines.append([f"`{recipe}`", encoder, f"{words:,}", minutes, _cell(runs)])
    return _markdown(lines) if curves else "Not run.\n"


def _median_minutes(runs: Sequence[Result]) -> str:
    return f"{statistics.median(run.get('pretraining_minutes', 0) for run in runs):.1f}"


def _f1(runs: Sequence[Result]) -> list[float]:
    return [100 * run["scores"]["f1"] for run in runs]


def _mean_f1(runs: Sequence[Result]) -> float:
    """A seed that was run in two precisions counts once."""
    seeds = {run["seed"] for run in runs}
    return statistics.mean(statistics.mean(_f1([r for r in runs if r["seed"] == s])) for s in seeds)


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
    return _by_precision(runs, _f1_over_seeds)


def _f1_over_seeds(runs: Sequence[Result]) -> str:
    """Mean ± standard deviation (seeds)."""
    values = _f1(runs)
    spread = f" ± {statistics.stdev(values):.1f}" if len(values) > 1 else ""
    return f"{statistics.mean(values):.1f}{spread} ({len(values)})"


def _by_precision(runs: Sequence[Result], describe: Callable[[Sequence[Result]], str]) -> str:
    """Runs in mixed precision stand apart, with a dagger."""
    full = [run for run in runs if run.get("mixed_precision", "no") == "no"]
    mixed = [run for run in runs if run not in full]
    return ", ".join(describe(part) + mark for part, mark in ((full, ""), (mixed, "†")) if part)


def _means(row: dict[str, list[Result]], pairs: Sequence[str]) -> list[float]:
    """Empty unless all the pairs were run."""
    is_whole = all(row[pair] for pair in pairs)
    return [_mean_f1(row[pair]) for pair in pairs] if is_whole else []

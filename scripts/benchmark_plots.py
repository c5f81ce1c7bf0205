"""The figures of docs/benchmark.md."""

import statistics
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter

Curves = Mapping[str, Mapping[float, float]]  # by recipe: F1 at each number of words read


@contextmanager
def _figure(path: Path, panels: int = 1) -> Iterator[list[Axes]]:
    figure = Figure(figsize=(8, 3.4), layout="constrained")
    row = list(figure.subplots(1, panels, sharey=True, squeeze=False)[0])
    row[0].set_ylabel("Exact-match F1")
    for axes in row:
        axes.spines[["top", "right"]].set_visible(False)
    yield row
    with rc_context({"svg.hashsalt": "", "svg.fonttype": "none"}):  # the same file each time
        figure.savefig(path, metadata={"Date": None, "Creator": None})


def plot_pairs(
    pairs: Sequence[str],
    quoted: Mapping[str, Sequence[float]],
    ours: Mapping[str, Sequence[float]],
    path: Path,
) -> None:
    series = {**quoted, **ours}
    width = 0.8 / len(series)
    with _figure(path) as (axes,):
        for number, (name, means) in enumerate(series.items()):
            values = [*means, statistics.mean(means)]
            places = [at + (number + 0.5) * width - 0.4 for at in range(len(values))]
            color = str(0.85 - 0.25 * number) if name in quoted else f"C{number - len(quoted)}"
            bars = axes.bar(places, values, width, label=name, color=color)
            axes.bar_label(bars, fmt="%.1f", fontsize=8, rotation=90, padding=2)
        axes.set_xticks(range(len(pairs) + 1), [*pairs, "Mean"])
        axes.margins(y=0.12)  # room for the labels
        axes.figure.legend(loc="outside upper center", ncols=3, frameon=False, fontsize=8)


def plot_curves(by_encoder: Mapping[str, Curves], path: Path) -> None:
    """A recipe that reads no words is drawn as a level line."""
    with _figure(path, len(by_encoder)) as row:
        for axes, (encoder, curves) in zip(row, by_encoder.items(), strict=True):
            for number, (name, points) in enumerate(curves.items()):
                style: dict[str, Any] = {"color": f"C{number}", "label": name}
                if 0 in points:
                    axes.axhline(points[0], linestyle=":", **style)
                else:
                    axes.plot(*zip(*sorted(points.items()), strict=True), "o-", **style)
            axes.set(title=encoder, xscale="log", xlabel="Words read by the masked LM")
            axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))
            axes.xaxis.set_minor_formatter(NullFormatter())
            axes.legend(frameon=False, fontsize=7, loc="upper center", bbox_to_anchor=(0.5, -0.2))

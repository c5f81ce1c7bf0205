"""From marks to shares with intervals, and the small file in which they are kept."""

import json
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from dilbert_hf.checking.marks import Judgement, MarkedMention, MarkedSheet
from dilbert_hf.checking.sheet import Population, Stored
from dilbert_hf.errors import DilbertError
from dilbert_hf.stored import VERSIONS, check_version
from dilbert_hf.text.terms import spelling

_TAIL = 0.025  # on either side of a 95% interval

_Share = Annotated[float, Field(ge=0, le=1)]


class Estimate(Stored):
    share: _Share
    low: _Share
    high: _Share
    right: int
    of: int


class AuditResult(Stored):
    """It holds no text of a review. A figure is None where nothing was marked for it."""

    format_version: int = VERSIONS["audit"]
    population: Population
    sentences: int  # that were marked
    precision: Estimate | None
    recall: Estimate | None
    sentiment: Estimate | None
    category: Estimate | None

    def figures(self) -> list[tuple[str, str, Estimate]]:
        """Each one that was measured: its name, what it says, and its value."""
        meanings = {
            "precision": "of the mentions found are right",
            "recall": "of the true mentions were found",
            "sentiment": "of the right mentions have the right sentiment",
            "category": "of the right mentions have the right category",
        }
        return [
            (name, x, getattr(self, name)) for name, x in meanings.items() if getattr(self, name)
        ]


def measure(marks: MarkedSheet) -> AuditResult:
    sentences = [s for s in marks.sentences if s.marked or s.truth is not None]

    def accuracy(judged: Callable[[MarkedMention], Judgement | None]) -> Estimate | None:
        groups = ([j for m in s.marked if m.is_right and (j := judged(m))] for s in sentences)
        return estimate((sum(j.is_right for j in group), len(group)) for group in groups)

    right = [sum(m.is_right for m in s.marked) for s in sentences]
    counted = list(zip(right, sentences, strict=True))
    return AuditResult(
        population=marks.population,
        sentences=len(sentences),
        precision=estimate((n, len(s.marked)) for n, s in counted),
        recall=estimate((min(n, len(s.truth)), len(s.truth)) for n, s in counted if s.truth),
        sentiment=accuracy(lambda m: m.sentiment if m.mention.sentiment else None),
        category=accuracy(lambda m: m.category),
    )


def estimate(counts: Iterable[tuple[int, int]]) -> Estimate | None:
    """From each sentence's right answers and its total, with Korn and Graubard's interval.

    The mentions of one sentence tend to be right or wrong together, and so say less than as many
    drawn apart. This is the exact binomial interval for the number that would say as much.
    """
    from scipy import stats

    if not (pairs := [pair for pair in counts if pair[1]]):
        return None
    right, of = np.array(pairs).T
    total, groups = int(of.sum()), len(pairs)
    share = float(right.sum() / total)
    variance = np.square(right - share * of).sum() / total**2 * groups / max(groups - 1, 1)
    if variance > 1e-12:
        caution = (stats.t.ppf(_TAIL, total - 1) / stats.t.ppf(_TAIL, groups - 1)) ** 2
        size = min(total, caution * share * (1 - share) / variance)
    else:  # nothing shows how far they go together, so they are taken to do so wholly
        size = total**2 / np.square(of).sum()
    hits, misses = share * size, (1 - share) * size
    low = stats.beta.ppf(_TAIL, hits, misses + 1) if hits else 0
    high = stats.beta.ppf(1 - _TAIL, hits + 1, misses) if misses else 1
    shares = {"share": share, "low": float(low), "high": float(high)}
    rounded = {name: round(value, 4) for name, value in shares.items()}
    return Estimate(**rounded, right=int(right.sum()), of=total)


def category_corrections(marks: MarkedSheet) -> list[dict[str, Any]]:
    """What to change in the categories file, the commonest first."""
    moves = Counter(
        (spelling(m.mention.words), m.mention.category, m.category.truth)
        for sentence in marks.sentences
        for m in sentence.marked
        if m.is_right and m.category and not m.category.is_right
    )
    names = ("words", "found", "right", "count")
    return [dict(zip(names, (*move, n), strict=True)) for move, n in moves.most_common()]


def read_result(path: Path) -> AuditResult:
    content = path.read_bytes()
    try:
        stored = json.loads(content)
        check_version("audit", stored["format_version"], path)
        return AuditResult.model_validate(stored)
    except DilbertError:
        raise
    except (ValueError, KeyError, TypeError, RecursionError):
        advice = "`dilbert audit --marked SHEET --output FILE.json` writes one"
        raise DilbertError(f"{path}: is not an audit's result; {advice}") from None

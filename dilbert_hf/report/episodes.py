"""The stretches of time in which a complaint was unusually common.

Each category's days are cut into stretches of one level each. High stretches that adjoin are an
episode, if they stand out from chance and from the way in which shares wander.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from dilbert_hf.report.columns import FEW_REVIEWS
from dilbert_hf.report.mentions import MentionTable

_CELLS, _LAST_DAYS = 150, 14  # where a stretch may begin, before its edges are moved to the day
_FEWEST_REVIEWS, _FEWEST_HITS = 10, 5
_PRICE_OF_A_CUT, _CLEAR = 6, 18  # in deviance
_HIGH, _LEAST_RISE = 1.4, 0.01  # times the usual share, and above it
_LASTING = 1 / 3  # of the reviews; so much at either end, or half the time, is no episode
# Squared z-scores, set by simulation, since the stretches are chosen to stand out. A category's
# first episode must reach the higher one, which also grows with the number of categories.
_FIRST_SCORE, _FURTHER_SCORE = 23, 12
_WANDERING_MARGIN = 1.5  # it is estimated roughly, from a few dozen periods
_FEWEST_PAIRS = 9

_Counts = NDArray[Any]
_Noise = list[tuple[_Counts, float]]  # for days, weeks and months: each day's period, and wandering


@dataclass(frozen=True)
class Episode:
    """Days are in ISO form, and shares are of the dated reviews."""

    category: str
    start: str
    end: str | None  # None while it lasts
    share: float
    usual: float  # outside the category's episodes
    peak: float  # in its highest stretch
    reviews: int  # that complained during it
    reason: str | None = None  # the commonest of theirs
    rating: float | None = None  # the average of all reviews during it
    mix: bool = False  # whether it comes mostly from a changing mix of the groups

    @property
    def excess(self) -> float:
        """The complaints beyond the usual."""
        return self.reviews * (1 - self.usual / self.share)

    def holds(self, dates: pd.Series) -> NDArray[np.bool_]:
        return dates.between(self.start, self.end or dates.max()).to_numpy()


class _Candidate(NamedTuple):
    days: slice
    peak: float
    usual: NDArray[Any]  # the days that are in no high stretch
    others: NDArray[Any]


def find_episodes(mentions: MentionTable) -> list[Episode]:
    """By category, that with the most complaints beyond the usual first, and then by date."""
    dates = mentions.columns.dates
    if dates is None or not mentions.complaints or dates.count() < 2 * FEW_REVIEWS:
        return []
    places, days = pd.factorize(dates, sort=True)
    totals, *rows = (
        np.bincount(places[reviews] + 1, minlength=len(days) + 1)[1:]
        for reviews in (slice(None), *mentions.complaints.values())
    )
    periods = [pd.factorize(days.to_period(unit))[0] for unit in "DWM"]
    wandering = np.column_stack([_wandering(rows, totals, each) for each in periods])
    episodes = []
    for category, hits, variances in zip(mentions.complaints, rows, wandering, strict=True):
        noise = list(zip(periods, variances, strict=True))
        found = list(_candidates(hits, totals, days, _cuts(hits, totals, noise)))
        # What is usual was chosen for being low, so the first must stand out from all other days.
        scores = (_score(hits, totals, x.days, x.others, noise) for x in found)
        if max(scores, default=0) < _FIRST_SCORE + 2 * np.log(len(rows)):
            continue
        found = [x for x in found if _score(hits, totals, x.days, x.usual, noise) > _FURTHER_SCORE]
        for during, peak, usual_days, _ in found:
            start = f"{days[during.start]:%Y-%m-%d}"
            end = f"{days[during.stop - 1]:%Y-%m-%d}" if during.stop < len(days) else None
            share, usual = (float(hits[x].sum() / totals[x].sum()) for x in (during, usual_days))
            count = int(hits[during].sum())
            episodes.append(Episode(category, start, end, share, usual, peak, count))
    excess: dict[str, float] = defaultdict(float)
    for episode in episodes:
        excess[episode.category] += episode.excess
    return sorted(episodes, key=lambda episode: -excess[episode.category])


def log_likelihood(hits: Any, total: Any) -> Any:
    """Of the hits at their own rate."""
    return special.xlogy(hits, hits / total) + special.xlogy(total - hits, 1 - hits / total)


def _wandering(rows: list[_Counts], totals: _Counts, periods: _Counts) -> NDArray[np.float64]:
    """For each category, the variance of a period's log odds beyond chance.

    One category gives a rough estimate and a rare one none, so all of them together set a floor.
    Each estimate is lowered for its error, or noise would hide the spikes in a small file.
    """
    sizes = np.bincount(periods, totals)
    own, errors = np.array([_unrest(np.bincount(periods, hits), sizes) for hits in rows]).T
    if not (weight := np.sum(errors**-2)):
        return np.zeros(len(rows))
    return np.maximum(own - 2 * errors, max(0, own @ errors**-2 / weight - weight**-0.5))


def _unrest(hits: _Counts, totals: _Counts) -> tuple[float, float]:
    """That variance and its error, from how far neighbouring periods differ."""
    both, overall = totals[1:] + totals[:-1], hits.sum() / totals.sum()
    shared, smallness = (hits[1:] + hits[:-1]) / both, 1 / totals[1:] + 1 / totals[:-1]
    by_chance = shared * (1 - shared) * smallness * both / (both - 1)
    if (is_known := by_chance > 0).sum() < _FEWEST_PAIRS:
        return 0, np.inf
    ratios = np.diff(hits / totals)[is_known] ** 2 / by_chance[is_known]
    # A ratio three deviations out is an episode's edge. Chi-squared has a median of 0.455.
    ratios = ratios.clip(max=9 * max(1, np.median(ratios) / 0.455))
    weight = np.sum(2 * overall * (1 - overall) / smallness[is_known])
    return np.sum(ratios - 1) / weight, np.sqrt(3 * len(ratios)) / weight


def _cuts(hits: _Counts, totals: _Counts, noise: _Noise) -> list[int]:
    """The first day of each stretch, and the number of days, by optimal partitioning."""
    hits_before, before = np.r_[0, hits.cumsum()], np.r_[0, totals.cumsum()]

    def fit(start: Any, stop: Any) -> Any:
        size = before[stop] - before[start]
        own = log_likelihood((hits_before[stop] - hits_before[start]).clip(0), size.clip(1))
        return np.where(size >= _FEWEST_REVIEWS, own, -np.inf)

    evenly = np.searchsorted(before, np.linspace(0, before[-1], _CELLS))
    edges = np.union1d(evenly, np.arange(len(before))[-_LAST_DAYS:])
    spread = hits.sum() * (1 - hits.sum() / totals.sum())
    dispersion = 1 + max(variance * spread / (periods[-1] + 1) for periods, variance in noise)
    gains = fit(edges[:, None], edges) - _PRICE_OF_A_CUT * max(1, dispersion / 2) / 2
    best, previous = np.zeros(len(edges)), np.zeros(len(edges), int)
    for stop in range(1, len(edges)):
        choices = best[:stop] + gains[:stop, stop]
        previous[stop] = choices.argmax()
        best[stop] = choices[previous[stop]]
    cuts = [int(edges[place := len(edges) - 1])]
    while place:
        cuts.insert(0, int(edges[place := previous[place]]))
    for at in range(1, len(cuts) - 1):
        between = np.arange(cuts[at - 1], cuts[at + 1])
        cuts[at] = between[(fit(cuts[at - 1], between) + fit(between, cuts[at + 1])).argmax()]
    return cuts


def _candidates(
    hits: _Counts, totals: _Counts, dates: pd.DatetimeIndex, cuts: list[int]
) -> Iterator[_Candidate]:
    """Each run of high stretches. A deep dip between two peaks parts them."""
    counts, sizes = (np.diff(np.r_[0, each.cumsum()][cuts]) for each in (hits, totals))
    levels = counts / sizes
    low = np.quantile(levels, _LASTING, weights=sizes, method="inverted_cdf")
    rim = np.minimum(np.maximum.accumulate(levels), np.maximum.accumulate(levels[::-1])[::-1])
    is_dip = (levels < np.r_[0, levels[:-1]]) & (levels < np.r_[levels[1:], 0])
    is_high = _is_high(levels, low) & ~(is_dip & _is_high(rim, levels))
    # A stretch that is high by chance must not lengthen the episode beside it.
    is_high &= _deviance(counts, sizes, counts[~is_high].sum(), sizes[~is_high].sum()) > _CLEAR
    usual = cuts[0] + np.flatnonzero(np.repeat(~is_high, np.diff(cuts)))
    for first, last in list(pairwise(np.flatnonzero(np.diff(np.r_[0, is_high, 0]))))[::2]:
        days, peak = slice(cuts[first], cuts[last]), float(levels[first:last].max())
        is_long = dates[days.stop - 1] - dates[days.start] > (dates[-1] - dates[0]) / 2
        is_long |= totals[days].sum() > _LASTING * totals.sum()
        if is_long and (first == 0 or last == len(levels)):
            yield from _candidates(hits, totals, dates, cuts[first : last + 1])
        else:
            yield _Candidate(days, peak, usual, np.r_[cuts[0] : days.start, days.stop : cuts[-1]])


def _is_high(share: Any, usual: Any) -> Any:
    return (share >= _HIGH * usual) & (share >= usual + _LEAST_RISE)


def _deviance(hits: Any, total: Any, other_hits: Any, other_total: Any) -> Any:
    apart = log_likelihood(hits, total) + log_likelihood(other_hits, other_total)
    return 2 * (apart - log_likelihood(hits + other_hits, total + other_total))


def _score(hits: _Counts, totals: _Counts, days: slice, others: _Counts, noise: _Noise) -> float:
    """The squared z-score of its log odds ratio, which without wandering is the deviance."""
    sides = days, others
    counts, sizes = (np.array([each[side].sum() for side in sides]) for each in (hits, totals))
    if counts[0] < _FEWEST_HITS or sizes[1] < FEW_REVIEWS or not _is_high(*counts / sizes):
        return 0
    deviance = _deviance(counts[0], sizes[0], counts[1], sizes[1])
    squared = np.diff(special.logit((counts + 0.5) / (sizes + 1)))[0] ** 2

    def lumpiness(periods: _Counts) -> float:
        """One over the number of periods that each side is in effect made of."""
        parts = (np.bincount(periods[side], totals[side]) for side in sides)
        return sum(np.square(part / part.sum()).sum() for part in parts)

    wandering = max(variance * lumpiness(periods) for periods, variance in noise)
    return float(deviance * squared / (squared + _WANDERING_MARGIN * wandering * deviance))

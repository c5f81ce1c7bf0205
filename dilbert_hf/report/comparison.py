"""Two sets of reviews side by side. `web/comparison.js` does the same on the page."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special, stats
from statsmodels.stats.proportion import confint_proportions_2indep

from dilbert_hf.errors import DilbertError
from dilbert_hf.report.cells import Column, Records
from dilbert_hf.report.columns import FEW_REVIEWS, NO_VALUE, Columns
from dilbert_hf.report.costs import StarCost, star_costs
from dilbert_hf.report.mentions import MentionTable, gather_mentions

ALARM = 0.05  # the chance of any false alarm in a comparison that the reader asked for
_GROUP_ALARM = 0.005  # nobody asked for these, and they share 5% with the other findings
REMAINDER = "(remainder)"

Flags = NDArray[np.bool_]  # one for each review
Side = str | tuple[Any, Any]


@dataclass(frozen=True)
class Standout:
    """A group's share of reviews with a complaint, beside that of all other reviews."""

    group: str
    category: str
    share: float
    others: float
    reviews: int  # in the group
    p_value: float  # adjusted for all groups and categories


def compare(
    records: Records,
    first: Side,
    second: Side | None = None,
    *,
    by: Column | None = None,
    date: Column | None = None,
    rating: Column | None = None,
    date_order: str | None = None,
) -> pd.DataFrame:
    """Each category's share of complaints in two groups or periods, and the gap between them.

    Args:
        records: A file of extracted aspects, a list or DataFrame of records, or one record.
        first: A value of `by`, a period such as `"2023"`, `"2023Q3"` or `"2023-07"`, or a pair of
            periods or days, from the one to the other. Either of the pair may be None.
        second: Likewise. By default it is all other reviews.
        by: The groups. `by`, `date`, `rating` and `date_order` are as for `write_report`.
    """
    mentions = gather_mentions(records, by=by, date=date, rating=rating, date_order=date_order)
    one = _members(first, mentions.columns)
    other = ~one if second is None else _members(second, mentions.columns)
    # As on the page, a review that is in both counts for the smaller side.
    one, other = (one, other & ~one) if one.sum() <= other.sum() else (one & ~other, other)
    for side, members in ((first, one), (second, other)):
        if not members.any():
            raise DilbertError(f"no reviews are left to compare in {side or 'the rest'!r}")
    table = _gaps(mentions, one, other)
    if (ratings := mentions.columns.ratings) is not None:
        parts = rating_parts(mentions, star_costs(mentions), one, other)
        table = table.reindex([*table.index, REMAINDER]).assign(rating_change=pd.Series(parts))
        table.attrs["ratings"] = float(ratings[one].mean()), float(ratings[other].mean())
    table.attrs["reviews"] = int(one.sum()), int(other.sum())
    return table


def rating_parts(
    mentions: MentionTable, costs: Iterable[StarCost], first: Flags, second: Flags
) -> dict[str, float]:
    """The change of the average rating, as each cost times the change of its share, and a rest."""
    ratings = np.asarray(mentions.columns.ratings)
    first, second = first & ~np.isnan(ratings), second & ~np.isnan(ratings)
    if not (first.any() and second.any()):
        return {}
    parts = {}
    for cost in costs:
        complains = mentions.flags(mentions.complaints[cost.category])
        parts[cost.category] = cost.stars * float(
            complains[first].mean() - complains[second].mean()
        )
    whole = float(ratings[second].mean() - ratings[first].mean())
    return parts | {REMAINDER: whole - sum(parts.values())}


def is_mix(values: NDArray[Any], first: Flags, second: Flags, columns: Columns) -> bool:
    """Whether the gap within groups, by Mantel and Haenszel, is clearly under half of the whole."""
    if columns.groups is None or columns.groups_are_months:
        return False
    codes, size = columns.groups.cat.codes.to_numpy(), len(columns.groups.cat.categories)
    (n, total), (m, other_total) = (
        (np.bincount(codes[side], None, size), np.bincount(codes[side], values[side], size))
        for side in (first, second)
    )
    if not (weight := np.sum(n * m / (n + m).clip(1))):
        return False
    within = np.sum((other_total * n - total * m) / (n + m).clip(1)) / weight
    gap = values[second].mean() - values[first].mean()
    error = np.sqrt(values[first | second].var() / weight)
    return bool(abs(gap) / 2 > np.sign(gap) * within and abs(gap - within) > 2 * error)


def standouts(mentions: MentionTable) -> list[Standout]:
    """The surest first. Months are left to the timeline, which allows for bursts."""
    groups, total = mentions.columns.groups, mentions.review_count
    if groups is None or mentions.columns.groups_are_months or not mentions.complaints:
        return []
    codes, names = groups.cat.codes.to_numpy(), groups.cat.categories
    sizes = np.bincount(codes, minlength=len(names))
    tested = np.flatnonzero((np.minimum(sizes, total - sizes) >= FEW_REVIEWS) & (names != NO_VALUE))
    found = []
    for category, reviews in mentions.complaints.items():
        hits = np.bincount(codes[reviews], minlength=len(names))
        shares, others = hits / sizes, (len(reviews) - hits) / (total - sizes).clip(1)
        # The exact test is slow, and finds nothing within two standard errors.
        error = np.sqrt(np.minimum(others, 1 - others) / 2 / sizes)
        for at in tested[(abs(shares - others) >= np.maximum(0.01, 2 * error))[tested]]:
            p_value = _p_value(hits[at], sizes[at], len(reviews) - hits[at], total - sizes[at])
            if (p_value := p_value * len(tested) * len(mentions.complaints)) < _GROUP_ALARM:
                figures = float(shares[at]), float(others[at]), int(sizes[at]), p_value
                found.append(Standout(names[at], category, *figures))
    return sorted(found, key=lambda x: (x.p_value, -abs(x.share - x.others)))


def critical_z(mentions: MentionTable) -> float:
    """For the page, whose intervals must hold together as those here do."""
    return float(-special.ndtri(ALARM / 2 / (len(mentions.complaints) or 1)))


def _gaps(mentions: MentionTable, first: Flags, second: Flags) -> pd.DataFrame:
    rows, tested = {}, len(mentions.complaints)
    for category, reviews in mentions.complaints.items():
        a, b = ((side[reviews].sum(), side.sum()) for side in (first, second))
        shares = a[0] / a[1], b[0] / b[1]
        interval = confint_proportions_2indep(*b, *a, method="newcomb", alpha=ALARM / tested)
        p_value = min(1, _p_value(*a, *b) * tested)
        is_sure = p_value < ALARM
        mix = is_sure and is_mix(mentions.flags(reviews), first, second, mentions.columns)
        rows[category] = *shares, shares[1] - shares[0], *interval, p_value, is_sure, mix
    names = ["first", "second", "gap", "low", "high", "p_value", "beyond_chance", "mix"]
    table = pd.DataFrame.from_dict(rows, "index", columns=names).rename_axis("category")
    table = table.astype({"beyond_chance": "boolean", "mix": "boolean"})
    return table.sort_values("gap", key=abs, ascending=False, kind="stable")


def _p_value(hits: int, size: int, other_hits: int, other_size: int) -> float:
    """Fisher's exact test, as twice the smaller tail: a rare complaint defeats approximations."""
    fewer = min((hits, size), (other_hits, other_size), key=lambda side: side[0] / side[1])
    return float(2 * stats.hypergeom.cdf(fewer[0], size + other_size, hits + other_hits, fewer[1]))


def _members(side: Side, columns: Columns) -> Flags:
    groups, dates = columns.groups, columns.dates
    if groups is not None and str(side) in groups.cat.categories:
        return (groups == str(side)).to_numpy()
    if dates is None:
        raise DilbertError(f"{side!r} is no value of `by`, and a period needs `date`")
    try:
        start, end = side if isinstance(side, tuple | list) else (side, side)
        after = dates >= (pd.Period(str(start)).start_time if start else dates.min())
        return (
            after & (dates <= (pd.Period(str(end)).end_time if end else dates.max()))
        ).to_numpy()
    except ValueError:
        raise DilbertError(
            f"{side!r} is no value of `by`, and no period such as '2023Q3'"
        ) from None

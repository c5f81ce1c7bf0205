"""What the report knows of each review beside its text: a group, a date and a rating."""

import logging
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from dilbert_hf.errors import DilbertError
from dilbert_hf.report.cells import Cells
from dilbert_hf.report.dates import AmbiguousDates, looks_like_dates, read_dates, strays_in
from dilbert_hf.report.ratings import (
    check_one_scale,
    looks_like_ratings,
    placeholders_in,
    read_ratings,
    unit_of,
)
from dilbert_hf.text.words import encodable

logger = logging.getLogger(__name__)

NO_VALUE = "(none)"
FEW_REVIEWS = 30  # a share of fewer is marked on the page, and is never tested


@dataclass(frozen=True)
class Columns:
    """Each Series has a value for each review, and the name of the user's column."""

    groups: pd.Series | None = None  # categorical, in the order in which they are shown
    dates: pd.Series | None = None
    ratings: pd.Series | None = None
    groups_are_months: bool = False
    rating_unit: str = "stars"  # or "points"
    notes: tuple[str, ...] = ()  # sentences on what was set aside or left out

    def with_best_highest(self, mentions: pd.DataFrame) -> "Columns":
        """Turns a scale round on which 1 is best, as each `review`'s `sentiment` shows."""
        if (ratings := self.ratings) is None:
            return self
        signs = (mentions["sentiment"] == "positive") * 1 - (mentions["sentiment"] == "negative")
        tones = np.sign(signs.groupby(mentions["review"]).sum())
        pairs = pd.DataFrame({"tone": tones, "rating": ratings}).dropna()
        if not pairs.corr().iloc[0, 1] < -max(0.3, 3 / (len(pairs) + 1) ** 0.5):
            return self
        low, high = ratings.min(), ratings.max()
        note = (
            f"In {ratings.name!r}, praise goes with low ratings, so {low:g} is taken to be the "
            f"best. The scale is turned round, and {high:g} is the best here."
        )
        logger.warning("%s", note)
        notes = (*self.notes, note)
        return replace(self, ratings=low + high - ratings, rating_unit="points", notes=notes)


def read_columns(
    by: Cells | None, date: Cells | None, rating: Cells | None, date_order: str | None
) -> Columns:
    """Groups that are dates also serve as the dates, unless others are given."""
    found = dated_and_rated(date, rating, date_order)
    for values, column, kind in ((found.dates, date, "date"), (found.ratings, rating, "rating")):
        if column:
            _counted(values, column, kind)
    for note in found.notes:
        logger.info("%s", note)
    if not by:
        return found
    days = found.dates if by == date else _as_dates(by, date_order)
    if days is not None:
        months = days.dt.to_period("M").astype("category").cat.rename_categories(str)
        groups = _ordered(by.name, months.astype(object).fillna(""))
        dates = days.mask(strays_in(days)) if found.dates is None else found.dates
        return replace(found, groups=groups, dates=dates, groups_are_months=True)
    names = by.values
    if looks_like_ratings(by):
        numbers = zip(read_ratings(by), names, strict=True)
        names = [name if pd.isna(number) else f"{number:.12g}" for number, name in numbers]
    return replace(found, groups=_ordered(by.name, names))


def dated_and_rated(date: Cells | None, rating: Cells | None, date_order: str | None) -> Columns:
    """Right, or refused. It logs nothing, so it also serves as an early check."""
    dates = ratings = None
    notes, unit = [], "stars"

    def without(values: pd.Series, is_odd: pd.Series, column: Cells, what: str) -> pd.Series:
        if is_odd.any():
            example = column.values[is_odd.idxmax()]
            notes.append(f"{what}, such as {example!r}, which are left out: {is_odd.sum():,}.")
        return values.mask(is_odd)

    if date:
        dates = _readable(read_dates(date, date_order), date, "date")
        dates = without(dates, strays_in(dates), date, "Dates that lie years from all others")
    if rating:
        ratings = _readable(read_ratings(rating), rating, "rating")
        ratings = without(
            ratings, placeholders_in(ratings, rating), rating, "Ratings off the scale"
        )
        check_one_scale(ratings, dates)
        unit = unit_of(ratings, rating)
    return Columns(None, dates, ratings, rating_unit=unit, notes=tuple(notes))


def _as_dates(column: Cells, order: str | None) -> pd.Series | None:
    if not looks_like_dates(column):
        return None
    try:
        return _counted(_readable(read_dates(column, order), column, "date"), column, "date")
    except AmbiguousDates as error:
        logger.warning("Each value is a group of its own, since %s.", error)
        return None


def _readable(values: pd.Series, column: Cells, kind: str) -> pd.Series:
    """Refuses a column in which most of the filled cells could not be read."""
    if not values.count() or values.count() < sum(map(bool, column.values)) / 2:
        example = _first_unread(values, column)
        raise DilbertError(f"the column {column.name!r} holds mostly other than {kind}s{example}")
    return values.rename(encodable(column.name))


def _counted(values: pd.Series, column: Cells, kind: str) -> pd.Series:
    if values.hasnans:
        logger.warning(
            "%s reviews have no %s in %r%s. They are left out of what needs one.",
            f"{values.isna().sum():,} of {len(values):,}",
            kind,
            column.name,
            _first_unread(values, column),
        )
    return values


def _first_unread(values: pd.Series, column: Cells) -> str:
    row = next((row for row in values.index[values.isna()] if column.values[row]), None)
    return "" if row is None else f", such as {column.values[row][:40]!r} in record {row + 1}"


def _ordered(name: str, values: Iterable[str]) -> pd.Series:
    names = [encodable(value) or NO_VALUE for value in values]
    kind = pd.CategoricalDtype(sorted(set(names), key=_natural_order), ordered=True)
    return pd.Series(names, dtype=kind, name=encodable(name))


def _natural_order(name: str) -> tuple[bool, list[str | float], str]:
    """2 comes before 10, 4.25 before 4.5, and version 1.9.0 before 1.10.0."""
    number = r"(\d+)" if name.count(".") > 1 else r"(\d+(?:\.\d+)?)"
    parts = enumerate(re.split(number, name.casefold()))
    return name == NO_VALUE, [float(part) if at % 2 else part for at, part in parts], name

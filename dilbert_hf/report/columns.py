"""What the report knows of each review beside its text: a group, a date and a rating."""

import logging
import re
from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from dilbert_hf.errors import DilbertError
from dilbert_hf.report.cells import Cells
from dilbert_hf.report.dates import AmbiguousDates, looks_like_dates, read_dates
from dilbert_hf.report.ratings import looks_like_ratings, read_ratings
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


def read_columns(
    by: Cells | None, date: Cells | None, rating: Cells | None, date_order: str | None
) -> Columns:
    """Groups that are dates also serve as the dates, unless others are given."""
    dates = _counted(read_dates(date, date_order), date, "date") if date else None
    ratings = _counted(read_ratings(rating), rating, "rating") if rating else None
    if not by:
        return Columns(None, dates, ratings)
    days = dates if by == date else _as_dates(by, date_order)
    if days is not None:
        months = days.dt.to_period("M").astype("category").cat.rename_categories(str)
        groups = _ordered(by.name, months.astype(object).fillna(""))
        return Columns(groups, days if dates is None else dates, ratings, groups_are_months=True)
    names = by.values
    if looks_like_ratings(by):
        numbers = zip(read_ratings(by), names, strict=True)
        names = [name if pd.isna(number) else f"{number:.12g}" for number, name in numbers]
    return Columns(_ordered(by.name, names), dates, ratings)


def _as_dates(column: Cells, order: str | None) -> pd.Series | None:
    if not looks_like_dates(column):
        return None
    try:
        return _counted(read_dates(column, order), column, "date")
    except AmbiguousDates as error:
        logger.warning("Each value is a group of its own, since %s.", error)
        return None


def check_readable(values: pd.Series, column: Cells, kind: str) -> None:
    """Refuses a column in which most of the filled cells could not be read."""
    if not values.count() or values.count() < sum(map(bool, column.values)) / 2:
        example = _first_unread(values, column)
        raise DilbertError(f"the column {column.name!r} holds mostly other than {kind}s{example}")


def _counted(values: pd.Series, column: Cells, kind: str) -> pd.Series:
    check_readable(values, column, kind)
    if values.hasnans:
        logger.warning(
            "%s reviews have no %s in %r%s. They are left out of what needs one.",
            f"{values.isna().sum():,} of {len(values):,}",
            kind,
            column.name,
            _first_unread(values, column),
        )
    return values.rename(encodable(column.name))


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

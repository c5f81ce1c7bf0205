"""A column of ratings, however it was written, as numbers."""

import re
import unicodedata

import pandas as pd

from dilbert_hf.errors import DilbertError
from dilbert_hf.report.cells import Cells

# "1,000" is no rating: a comma is a decimal mark only before one or two digits.
_RATING = re.compile(
    r"""(?:rated\s+)? (?P<value> \d{1,3} (?: \.\d+ (?:e\+0\d)? | ,\d\d? )? )
    (?: \s* (?:stars?\s+)? (?: / | out\ of | of | von | de | sur | su ) \s* (?P<scale> \d{1,3} ) )?
    (?P<unit> \s* (?: [^\W\d]+ | [-–(][^\d]+ | [★⭐]\ufe0f? ) )?""",
    re.VERBOSE | re.IGNORECASE,
)
_STARS = re.compile(r"(?:[★⭐]\ufe0f?)+☆*")
_VERSION = re.compile(r"0\d.*|\d+\.\d*[1-9]0+")  # 4.10 is not 4.1, nor is room 07 room 7


def read_ratings(column: Cells) -> pd.Series:
    """Missing where a cell holds no rating."""
    distinct = dict.fromkeys(column.values)
    matches = filter(None, map(_RATING.fullmatch, distinct))
    scales = {int(match["scale"]): match[0] for match in matches if match["scale"]}
    if len(scales) > 1:
        one, other, *_ = scales.values()
        raise DilbertError(f"the column {column.name!r} mixes scales: {one!r} and {other!r}")
    numbers = {value: _number(value) for value in distinct}
    return pd.Series([numbers[value] for value in column.values], dtype=float)


def looks_like_ratings(column: Cells) -> bool:
    """For a column that nobody has called ratings: "2 adults" and "2 nights" must not pass."""
    filled = list(filter(None, column.values))
    distinct = set(filled)
    units = {
        match["unit"].strip().lower().removesuffix("s")
        for match in map(_RATING.fullmatch, distinct)
        if match and match["unit"] and not match["scale"]
    }
    if units - {"star", "★", "⭐", "⭐\ufe0f"} or any(map(_VERSION.fullmatch, distinct)):
        return False
    ratings = {value for value in distinct if _number(value) is not None}
    return sum(value in ratings for value in filled) > len(filled) / 2


def _number(value: str) -> float | None:
    if _STARS.fullmatch(value):
        return value.count("★") + value.count("⭐")
    match = _RATING.fullmatch(unicodedata.normalize("NFKC", value))  # for full-width marks
    return float(match["value"].replace(",", ".")) if match else None

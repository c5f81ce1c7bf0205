"""A column of ratings, however it was written, as numbers on one scale."""

import re
import unicodedata

import numpy as np
import pandas as pd

from dilbert_hf.errors import DilbertError
from dilbert_hf.report.cells import Cells
from dilbert_hf.text.headings import heading_words

# "1,000" is no rating: a comma is a decimal mark only before one or two digits.
_RATING = re.compile(
    r"""(?:rated\s+|rating:\s*)? (?P<value> [-+]? \d{1,3} (?: \.\d+ | ,\d\d? )? (?:e\+0\d)? )
    (?: \s* (?:stars?\s+)? (?: / | out\ of | of | von | de | sur | su ) \s* (?P<scale> \d{1,3} ) )?
    (?P<unit> \s* (?: [^\W\d]+ (?:\ [^\W\d]+){0,3} | [-–(=:][^\d]+ | [★⭐%]\ufe0f? ) )?""",
    re.VERBOSE | re.IGNORECASE,
)
_STARS = re.compile(r"(?:[★⭐]\ufe0f?)+½?☆*")
_VERSION = re.compile(r"0\d.*|\d+\.\d*[1-9]0+")  # 4.10 is not 4.1, nor is room 07 room 7
_COUNTED = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_VERY = "(very|extremely|strongly|highly|completely|totally) "
_SOME = "(somewhat |fairly |quite |rather |slightly |mostly )?"
_GOOD, _BAD = (
    "(satisfied|likely|agree|happy)",
    "(dissatisfied|unsatisfied|unlikely|disagree|unhappy)",
)
_WORDS = {
    r"true|yes|y|recommend(s|ed)?|(thumbs? ?)?up|liked?|👍.?": 1,
    r"false|no|n|(not|do(es)?n.t) recommend(ed)?|(thumbs? ?)?down|disliked?|👎.?": 0,
    rf"{_VERY}({_BAD}|poor|bad)|not at all {_GOOD}|terrible|awful": 1,
    rf"{_SOME}{_BAD}|not (very |so )?{_GOOD}|poor|bad|negative|detractor": 2,
    r"neutral|neither .*|average|fair|ok(ay)?|passive|mixed": 3,
    rf"{_SOME}{_GOOD}|good|positive|promoter": 4,
    r"very good|great": 4.5,
    rf"{_VERY}{_GOOD}|excellent|outstanding|amazing": 5,
}
_OF_A_SURVEY = re.compile(r"\b(nps|csat|likely|promoter|satisf\w+|recommend\w*|scale|how)\b")
_PLACEHOLDERS = [-999, -99, -98, -9, 98, 99, 998, 999]


def read_ratings(column: Cells) -> pd.Series:
    """Missing where a cell holds no rating."""
    distinct = dict.fromkeys(column.values)
    matches = filter(None, map(_RATING.fullmatch, distinct))
    scales = {int(match["scale"]): match[0] for match in matches if match["scale"]}
    if len(scales) > 1:
        one, other, *_ = scales.values()
        raise DilbertError(f"the column {column.name!r} mixes scales: {one!r} and {other!r}")
    numbers = pd.Series({value: _number(value) for value in distinct}, dtype=float)
    if numbers.count() < (words := pd.Series(map(_word, distinct), distinct, float)).count():
        numbers = words.rank(method="dense") if (words == 4.5).any() else words
    return pd.Series(numbers.reindex(column.values).to_numpy())


def placeholders_in(ratings: pd.Series, column: Cells) -> pd.Series:
    """True for what lies off the scale, as 0 or 99 for "not rated" do on a scale of five."""
    usual = ratings[~ratings.isin(_PLACEHOLDERS)].dropna()
    if not usual.isin([6, 7, 8, 10]).any() and (usual.between(1, 5).mean() > 0.5):
        usual = usual[usual != 9]
    most = usual.quantile(0.995, interpolation="higher") if len(usual) else 100
    if len(usual) >= 5 and (usual > 10).sum() == 1:  # a typing error, or a row of totals
        most = usual[usual <= 10].max()
    top = next((top for top in (1, 5, 10) if most <= top), 100)
    is_of_ten = re.search(r"\b(nps|promoter|0 (to )?10)\b", heading_words(column.name))
    top = max(top, 10) if is_of_ten and top > 1 else top
    is_centred = usual.min() == -most  # -1 to 1, or -2 to 2
    bottom = -most if is_centred else 0.5 if top == 5 else 0
    return ratings.notna() & ~ratings.between(bottom, top)


def check_one_scale(ratings: pd.Series, dates: pd.Series | None) -> None:
    """Refuses ratings that stop at 5 for a long run of days or rows, and elsewhere go beyond."""
    order = ratings.index if dates is None else dates.dropna().sort_values(kind="stable").index
    values = ratings[order].dropna()
    if values.is_monotonic_increasing or values.is_monotonic_decreasing:
        return
    for top, run in ((top, run) for top in (5, 10) for run in (values, values[::-1])):
        first = int(np.argmax(is_beyond := run.to_numpy() > top))
        is_no_chance = first >= 10 and (1 - is_beyond[first:].mean()) ** first < 1e-6
        if is_no_chance and (run.iloc[:first] == top).mean() > 0.1:
            row = run.index[first]
            where = f"record {row + 1}" if dates is None else f"{dates[row]:%Y-%m-%d}"
            raise DilbertError(
                f"the column {ratings.name!r} changes its scale near {where}: it goes to {top} on "
                f'one side and to {values.max():g} on the other; put it on one, or give --rating ""'
            )


def unit_of(ratings: pd.Series, column: Cells) -> str:
    name, written = heading_words(column.name), set(column.values)
    if re.search(r"\bstar|[★⭐]", " ".join([name, *written]).lower()):
        return "stars"
    is_of_five = ratings.min() > 0 and 1 < ratings.max() <= 5 and not any(map(_word, written))
    return "stars" if is_of_five and not _OF_A_SURVEY.search(name) else "points"


def looks_like_ratings(column: Cells) -> bool:
    """For groups, which nobody has called ratings: "2 adults" and "2 nights" must not pass."""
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
        return value.count("★") + value.count("⭐") + value.count("½") / 2
    if (word := re.sub(r"[ _]stars?$", "", value.lower())) in _COUNTED:
        return _COUNTED.index(word) + 1
    match = _RATING.fullmatch(unicodedata.normalize("NFKC", value).replace("−", "-"))
    return float(match["value"].replace(",", ".")) if match else None


def _word(value: str) -> float | None:
    value = value.lower().replace("_", " ")
    return next((number for words, number in _WORDS.items() if re.fullmatch(words, value)), None)

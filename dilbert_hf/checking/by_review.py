"""The table with a row for each review: as `analyze` writes it, and as someone corrected it."""

import logging
import random
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, Self

import pandas as pd

from dilbert_hf.checking.sampling import drawn
from dilbert_hf.data.errors import BadRecord, listed
from dilbert_hf.data.formats.common import ReadOptions
from dilbert_hf.data.inputs import Input
from dilbert_hf.data.reading import read_table
from dilbert_hf.data.records import MIXED, OTHER, OVERALL, SENTIMENTS, Review
from dilbert_hf.errors import DilbertError
from dilbert_hf.text.words import encodable
from dilbert_hf.writing import replacing, write_csv

logger = logging.getLogger(__name__)

_ID, _TEXT, _DRAWN = "id", "text", "drawn at random"
_SUFFIX = " (category)"  # on the heading of one that has such a name
_UNNAMED = re.compile(r"(Unnamed: \d+(\.\d+)?)?")
_CELLS = ("", *SENTIMENTS, MIXED)
_YES, _NO = ("yes", "y", "true", "1", "x"), ("", "no", "n", "false", "0")
_MOST_LABELS = 20_000


@dataclass(frozen=True)
class LabeledRow:
    review: Review
    cells: dict[str, str]  # by category
    is_random: bool


def _headings(names: Sequence[str]) -> dict[str, str]:
    """Each category's column. `overall` and `other` are always there, and come last."""
    always = [name for name in (OVERALL, OTHER) if name not in map(str.lower, names)]
    own = (_ID, _TEXT, _DRAWN)
    return {x: x + _SUFFIX if x.lower() in own else x for x in [*names, *always]}


def _rows(reviews: Iterable[Review], names: Sequence[str]) -> Iterator[list[Any]]:
    """The first is the header."""
    columns = _headings(names)
    yield [_ID, _TEXT, *columns.values()]
    for review in reviews:
        identifier = encodable(review.id) if isinstance(review.id, str) else review.id
        verdicts = review.verdicts() if review.is_counted else {}
        yield [identifier, encodable(review.text), *(verdicts.get(name, "") for name in columns)]


def table_frame(reviews: Iterable[Review], names: Sequence[str]) -> pd.DataFrame:
    header, *rows = _rows(reviews, names)
    return pd.DataFrame(rows, columns=header)


def write_table(reviews: Iterable[Review], names: Sequence[str], path: Path) -> None:
    with replacing(path) as draft:
        write_csv(draft, _rows(reviews, names))


def write_sample(reviews: Iterable[Review], count: int, seed: int, path: Path) -> None:
    """In random order, so that any first part of it is a random sample too."""
    names: dict[str, None] = {}

    def noted(review: Review) -> Review:
        names.update(dict.fromkeys(review.verdicts()))
        return review

    sample = drawn((noted(x) for x in reviews if x.is_counted), count, random.Random(seed))
    header, *rows = _rows(sample, sorted(names.keys() - {OVERALL, OTHER}))
    with replacing(path) as draft:
        write_csv(draft, chain([[*header, _DRAWN]], ([*row, "yes"] for row in rows)))


@dataclass(frozen=True)
class Sheet:
    name: str
    rows: Sequence[tuple[str, dict[str, str]]]  # each one's place, and its cells
    is_remembered: bool = False  # then the reviews and the categories may have changed since

    @classmethod
    def read(cls, given: Any, is_remembered: bool = False) -> Self:
        name = Input.of(given).name
        rows = [
            (place, {heading: _cell(value) for heading, value in row.items()})
            for place, row in islice(read_table(given, ReadOptions()), _MOST_LABELS + 1)
        ]
        if len(rows) > _MOST_LABELS:
            raise DilbertError(f"{name}: has over {_MOST_LABELS:,} rows of labels")
        sheet = cls(name, [row for row in rows if any(row[1].values())], is_remembered)
        if _TEXT not in map(str.lower, sheet.header) or not sheet.categories:
            advice = "copy some rows of by_review.csv, with its header, and correct them"
            raise DilbertError(f"{name}: needs the column {_TEXT!r} and a category's; {advice}")
        return sheet

    @property
    def header(self) -> list[str]:
        return list(dict.fromkeys(name for _, cells in self.rows for name in cells))

    @property
    def categories(self) -> list[str]:
        """Those that need a name, or else `overall` and `other`."""
        names = [name.removesuffix(_SUFFIX) for name in filter(_is_of_a_category, self.header)]
        return [name for name in names if name not in (OVERALL, OTHER)] or names

    def write(self, path: Path) -> None:
        header = self.header
        with replacing(path) as draft:
            write_csv(draft, [header, *(list(map(cells.get, header)) for _, cells in self.rows)])

    def matched(self, reviews: Iterable[Review], names: Sequence[str]) -> list[LabeledRow]:
        """By text, since a spreadsheet may change an id, and among equal texts by id."""
        columns = self._columns(names)
        rows = [(place, {x.lower(): y for x, y in cells.items()}) for place, cells in self.rows]
        # A row without text goes by its id alone, since pandas reads "N/A" as a missing value.
        keys = [_plain(cells.get(_TEXT, "")) or (cells.get(_ID, ""),) for _, cells in rows]
        alike = {key: list[Review]() for key in keys}
        for review in reviews:
            alike.get(_plain(review.text), []).append(review)
            alike.get((str(review.id),), []).append(review)
        labeled, lost = [], 0
        for (place, cells), key in zip(rows, keys, strict=True):
            if (is_random := cells.get(_DRAWN, "").lower()) not in _YES + _NO:
                cause = f"{_DRAWN!r} is yes or no, not {is_random!r}"
                raise BadRecord(cause, place, file=self.name)
            told = {columns[x]: cell.lower() for x, cell in cells.items() if x in columns}
            if wrong := [(name, cell[:40]) for name, cell in told.items() if cell not in _CELLS]:
                cause = "{!r} has {!r}; write positive, negative, neutral, mixed or nothing"
                raise BadRecord(cause.format(*wrong[0]), place, file=self.name)
            if free := alike[key]:
                own = (n for n, x in enumerate(free) if str(x.id) == cells.get(_ID))
                # A review that is not counted has empty cells, whatever it says.
                if (review := free.pop(next(own, 0))).is_counted and told:
                    labeled.append(LabeledRow(review, told, is_random in _YES))
            elif self.is_remembered:
                lost += 1
            else:
                cause = "its text is in no review, or in an earlier row too"
                raise BadRecord(cause, place, file=self.name)
        if lost:
            said = "%s: %s rows are of no review that is known here, and are passed over."
            logger.warning(said, self.name, f"{lost:,}")
        return labeled

    def _columns(self, names: Sequence[str]) -> dict[str, str]:
        """The category of each heading, which is in lower case."""
        known, columns = {_plain(name.lower()): name for name in _headings(names)}, {}
        advice = f"rename it, or add it to categories.yaml, which has {listed(list(names))}"
        for heading in filter(_is_of_a_category, self.header):
            fault = f"{self.name}: the column {heading!r} is no category"
            if name := known.get(_plain(heading.lower().removesuffix(_SUFFIX))):
                columns[heading.lower()] = name
            elif self.is_remembered:
                logger.warning("%s now, and is passed over; to use it, %s.", fault, advice)
            else:
                raise DilbertError(f"{fault}; {advice}")
        return columns


def _is_of_a_category(heading: str) -> bool:
    """A column without a heading is pandas's row numbers, or empty."""
    return heading.lower() not in (_ID, _TEXT, _DRAWN) and not _UNNAMED.fullmatch(heading)


def _cell(value: Any) -> str:
    return "" if pd.isna(value) is True else str(value).strip()


def _plain(text: str) -> str:
    """Whatever a spreadsheet does to spaces, accents or a formula's guard, or to a long cell."""
    return "".join(unicodedata.normalize("NFC", encodable(text)).split()).lstrip("'")[:20_000]

"""The table with a row for each review: as `analyze` writes it, and as someone corrected it."""

import random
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

_ID, _TEXT, _DRAWN = "id", "text", "drawn at random"
_SUFFIX = " (category)"  # on the heading of one that has such a name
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

    @classmethod
    def read(cls, given: Any) -> Self:
        name = Input.of(given).name
        rows = [
            (place, {heading: _cell(value) for heading, value in row.items()})
            for place, row in islice(read_table(given, ReadOptions()), _MOST_LABELS + 1)
        ]
        if len(rows) > _MOST_LABELS:
            raise DilbertError(f"{name}: has over {_MOST_LABELS:,} rows of labels")
        sheet = cls(name, [(place, cells) for place, cells in rows if any(cells.values())])
        if _TEXT not in map(str.lower, sheet.header) or not sheet.categories:
            advice = "copy some rows of by_review.csv, with its header, and correct them"
            raise DilbertError(f"{name}: needs the column {_TEXT!r} and a category's; {advice}")
        return sheet

    @property
    def header(self) -> list[str]:
        return list(dict.fromkeys(name for _, cells in self.rows for name in cells))

    @property
    def categories(self) -> list[str]:
        """A column without a heading is pandas's row numbers, or empty."""
        others = (x for x in self.header if x.lower() not in ("", _ID, _TEXT, _DRAWN))
        return [name.removesuffix(_SUFFIX) for name in others]

    def write(self, path: Path) -> None:
        header = self.header
        with replacing(path) as draft:
            write_csv(draft, [header, *(list(map(cells.get, header)) for _, cells in self.rows)])

    def matched(self, reviews: Iterable[Review], names: Sequence[str]) -> list[LabeledRow]:
        """By text, since a spreadsheet may change an id, and among equal texts by id."""
        known = {_plain(name.lower()): name for name in _headings(names)}
        if unknown := [name for name in self.categories if _plain(name.lower()) not in known]:
            advice = f"rename it, or add it to categories.yaml, which has {listed(list(names))}"
            raise DilbertError(f"{self.name}: the column {unknown[0]!r} is no category; {advice}")
        rows = [(place, {x.lower(): y for x, y in cells.items()}) for place, cells in self.rows]
        alike = {_plain(cells.get(_TEXT, "")): list[Review]() for _, cells in rows}
        for review in reviews:
            alike.get(_plain(review.text), []).append(review)
        labeled = []
        for place, cells in rows:
            identifier, free = cells.pop(_ID, ""), alike[_plain(cells.pop(_TEXT, ""))]
            if not free:
                cause = "its text is in no review, or in an earlier row too"
                raise BadRecord(cause, place, file=self.name)
            review = free.pop(next((n for n, x in enumerate(free) if str(x.id) == identifier), 0))
            if (is_random := cells.pop(_DRAWN, "").lower()) not in _YES + _NO:
                raise BadRecord(
                    f"{_DRAWN!r} is yes or no, not {is_random!r}", place, file=self.name
                )
            cells = {x.removesuffix(_SUFFIX): cell.lower() for x, cell in cells.items() if x}
            if wrong := [(name, cell[:40]) for name, cell in cells.items() if cell not in _CELLS]:
                cause = "{!r} has {!r}; write positive, negative, neutral, mixed or nothing"
                raise BadRecord(cause.format(*wrong[0]), place, file=self.name)
            cells = {known[_plain(name)]: cell for name, cell in cells.items()}
            labeled.append(LabeledRow(review, cells, is_random in _YES))
        return labeled


def _cell(value: Any) -> str:
    return "" if pd.isna(value) is True else str(value).strip()


def _plain(text: str) -> str:
    """Whatever a spreadsheet does to spaces, to a formula's guard, or past its longest cell."""
    return "".join(encodable(text).split()).lstrip("'")[:20_000]

"""Records and columns in the shapes that callers hold them in."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from dilbert_hf.data.errors import BadColumns, NoSuchColumn, ReadError
from dilbert_hf.data.formats.common import ReadOptions
from dilbert_hf.data.reading import read
from dilbert_hf.data.records import Review
from dilbert_hf.errors import DilbertError

Records = str | os.PathLike[str] | Mapping[str, Any] | Iterable[Mapping[str, Any]]
Column = str | Iterable[Any]  # its name in the records, or a value for each record


@dataclass(frozen=True)
class Cells:
    """A column's values as text, one for each review. A missing value is an empty string."""

    name: str
    values: list[str]


def extracted_reviews(records: Records, columns: Iterable[str]) -> Iterator[Review]:
    options = ReadOptions(keep_columns=list(dict.fromkeys(columns)), labels="require")
    try:
        yield from read(records, options)
    except NoSuchColumn as error:
        raise DilbertError(f"{error.problem}; extract keeps one with --keep-columns") from None
    except ReadError as error:  # its own advice names reading flags, and the report has none
        if error.option or isinstance(error, BadColumns):
            raise DilbertError(f"{error.problem}; give the JSON Lines that extract wrote") from None
        raise


def cells_of(column: Iterable[Any], default_name: str, count: int) -> Cells:
    """Values are matched to reviews by position, whatever the index of a Series says."""
    name = str(getattr(column, "name", None) or default_name)
    values = list(map(cell_text, column))
    if len(values) != count:
        raise DilbertError(f"{name!r} has {len(values):,} values, not one for each record")
    return Cells(name, values)


def cell_text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell.strip()

    return "" if pd.isna(cell) is True else str(cell)

"""Records and columns in the shapes that callers hold them in."""

import logging
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import compress
from typing import Any

import pandas as pd

from dilbert_hf.data.errors import BadColumns, NoSuchColumn, ReadError
from dilbert_hf.data.formats.common import ReadOptions
from dilbert_hf.data.own_words import notes_on
from dilbert_hf.data.reading import read
from dilbert_hf.data.records import Review
from dilbert_hf.errors import DilbertError

logger = logging.getLogger(__name__)

Records = str | os.PathLike[str] | Mapping[str, Any] | Iterable[Mapping[str, Any]]
Column = str | Iterable[Any]  # its name in the records, or a value for each record


@dataclass(frozen=True)
class Cells:
    """A column's values as text, one for each review. A missing value is an empty string."""

    name: str
    values: list[str]


def extracted_reviews(
    records: Records, columns: Iterable[str], are_kept: bytearray | None = None
) -> Iterator[Review]:
    """Without those that `extract` marked as set aside. `are_kept` gains a flag for each record."""
    set_aside: Counter[str] = Counter()
    options = ReadOptions(keep_columns=list(dict.fromkeys(columns)), labels="require")
    try:
        for review in read(records, options):
            if are_kept is not None:
                are_kept.append(not review.set_aside)
            if review.set_aside:
                set_aside[review.set_aside] += 1
            else:
                yield review
    except NoSuchColumn as error:
        raise DilbertError(f"{error.problem}; extract keeps one with --keep-columns") from None
    except ReadError as error:  # its own advice names reading flags, and the report has none
        if error.option or isinstance(error, BadColumns):
            raise DilbertError(f"{error.problem}; give the JSON Lines that extract wrote") from None
        raise
    for note in notes_on(set_aside):
        logger.warning("%s", note)


def cells_of(column: Iterable[Any], default_name: str, are_kept: bytearray) -> Cells:
    """Values are matched to records by position, whatever the index of a Series says."""
    name = str(getattr(column, "name", None) or default_name)
    values = list(map(cell_text, column))
    if len(values) != len(are_kept):
        cause = f"not one for each record, which are {len(are_kept):,}"
        raise DilbertError(f"{name!r} has {len(values):,} values, {cause}")
    return Cells(name, list(compress(values, are_kept)))


def cell_text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell.strip()

    return "" if pd.isna(cell) is True else str(cell)

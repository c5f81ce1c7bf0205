"""Records and columns in the shapes that callers hold them in."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd

from dilbert_hf.data.records import Review
from dilbert_hf.errors import DilbertError

Records = str | os.PathLike[str] | Mapping[str, Any] | Iterable[Mapping[str, Any]]
Column = str | Iterable[Any]  # its name in the records, or a value for each record


def readable(records: Records) -> Any:
    """One record or a DataFrame as rows. The reader takes everything else as it is."""
    if isinstance(records, pd.DataFrame):
        return (
            {key: _plain(cell) for key, cell in row.items()} for row in records.to_dict("records")
        )
    return [records] if isinstance(records, Mapping) and "text" in records else records


def name_of(column: Column | None) -> str | None:
    if column is None or isinstance(column, str):
        return column
    return str(getattr(column, "name", None) or "group")


def with_values(reviews: Iterable[Review], column: Column | None) -> Iterator[Review]:
    """Values are matched to reviews by position, whatever the index of a Series says."""
    if column is None or isinstance(column, str):
        yield from reviews
        return
    name, values = str(name_of(column)), list(column)
    for review, place in zip_longest(reviews, range(len(values))):
        if review is None or place is None:
            raise DilbertError(f"{name!r} has {len(values):,} values, not one for each record")
        yield replace(review, columns={name: _plain(values[place])})


def _plain(cell: Any) -> Any:
    if isinstance(cell, np.ndarray):  # how pandas reads a list from Parquet
        return cell.tolist()
    return None if pd.isna(cell) is True else cell

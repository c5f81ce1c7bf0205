"""Collections in a Python program as rows: lists, pandas objects and dictionaries of columns."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from dilbert_hf.data.errors import ReadError


def is_dataset(source: Any) -> bool:
    """Whether this is a `datasets` data set, or a dictionary of splits."""
    return hasattr(source, "with_format")


def rows_of(source: Any) -> Iterator[Any]:
    """Each item as a string, a dictionary or a `Review`, with None for what is missing."""
    if hasattr(source, "to_pylist"):  # Arrow
        source = source.to_pylist()
    elif hasattr(source, "iter_rows"):  # Polars
        source = source.iter_rows(named=True)
    elif hasattr(source, "itertuples"):
        source = _zipped(list(source.columns), source.itertuples(index=False, name=None))
    elif isinstance(source, Mapping):
        source = _rows_of_mapping(source)
    elif isinstance(source, bytes) or not isinstance(source, Iterable):
        kinds = "a path, a list, a pandas Series or DataFrame, or a data set"
        raise ReadError(f"cannot read a value of type {type(source).__name__}: give {kinds}")
    for row in source:
        if isinstance(row, Mapping):
            yield {str(name): _plain(cell) for name, cell in row.items()}
        else:
            yield "" if (row := _plain(row)) is None else row


def _rows_of_mapping(source: Mapping[Any, Any]) -> Iterable[Any]:
    """Columns of one length, or else a single record."""
    columns = list(source.values())
    is_column = [isinstance(c, Iterable) and not isinstance(c, str | Mapping) for c in columns]
    if columns and (not all(is_column) or _is_one_sentence(source.get("tokens"))):
        return [source]
    columns = list(map(list, columns))
    if len(lengths := set(map(len, columns))) > 1:
        raise ReadError(f"the columns differ in length: {sorted(lengths)}")
    return _zipped(list(source), zip(*columns, strict=True))


def _is_one_sentence(tokens: Any) -> bool:
    return isinstance(tokens, list) and all(isinstance(token, str) for token in tokens)


def _zipped(names: list[Any], rows: Iterable[Iterable[Any]]) -> Iterator[dict[Any, Any]]:
    if twice := [name for name in names if names.count(name) > 1]:
        raise ReadError(f"two columns are named {twice[0]!r}")
    return (dict(zip(names, row, strict=True)) for row in rows)


def _plain(cell: Any) -> Any:
    if isinstance(cell, str):
        return cell
    pandas = sys.modules.get("pandas")  # its missing values exist only once it is imported
    if (pandas and pandas.isna(cell) is True) or (isinstance(cell, float) and cell != cell):
        return None
    return cell.tolist() if hasattr(cell, "tolist") else cell

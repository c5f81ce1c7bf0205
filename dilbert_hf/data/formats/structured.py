"""Formats whose values have types: JSON, JSON Lines, Parquet and `datasets` data sets."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import tee
from pathlib import Path
from typing import Any

from dilbert_hf.data.errors import BadRecord, ReadError, listed
from dilbert_hf.data.files import MAX_RECORD_LENGTH, TOO_LONG, InputFile
from dilbert_hf.data.formats.annotations import is_task
from dilbert_hf.data.formats.columns import key_of, leaves, names_text
from dilbert_hf.data.formats.common import ReadOptions, Table
from dilbert_hf.errors import DilbertError

MAX_JSON_SIZE = 512 << 20  # a JSON document is parsed whole
OUR_RECORD = re.compile(rb'(\xef\xbb\xbf)?\{"id": (".*?"|-?\d+), "text": "')

Rows = Iterator[tuple[str, Any]]

_LABEL_KEYS = ("aspects", "ents", "sents", "entities", "label", "labels", "spans", "tokens")


def read_json_lines(file: InputFile, options: ReadOptions) -> Table:
    # With its aspects, the record of a review that was just within the limit is far past it.
    limit = MAX_JSON_SIZE if OUR_RECORD.match(file.head(1000)) else MAX_RECORD_LENGTH

    def rows() -> Rows:
        for number, line in file.lines(limit):
            if line.strip():
                try:
                    row = _loads(line)
                except BadRecord as error:
                    row = BadRecord(error.cause)
                if len(line) > MAX_RECORD_LENGTH and not (
                    isinstance(row, dict) and "aspects" in row
                ):
                    raise file.error(number, TOO_LONG)
                yield f"line {number}", row

    return Table(rows)


def read_json(file: InputFile, options: ReadOptions) -> Table:
    """A list of rows, an object that holds one such list, or columns as pandas writes them."""
    if file.size > MAX_JSON_SIZE:
        raise DilbertError(f"{file.name}: over {MAX_JSON_SIZE >> 20} MB; save it as JSON Lines")
    try:
        with file.blaming("too large for the memory here; save it as JSON Lines", MemoryError):
            document = _loads("".join(file.blocks()))
    except BadRecord as error:
        raise DilbertError(f"{file.name}, {error.place or 'line 1'}: {error.cause}") from None
    if (rows := _rows_of(document, options.text_columns)) is None:
        raise ReadError(f"expected one list of reviews among {listed(document)}", file=file.name)
    return Table(lambda: _numbered(rows, "item"))


def read_parquet(file: InputFile, options: ReadOptions) -> Table:
    import pyarrow
    from pyarrow.parquet import ParquetFile

    damaged = "not a Parquet file, or a damaged one", pyarrow.ArrowException, OSError
    with file.blaming(*damaged):
        table = ParquetFile(file.content)
    features = {}
    if b"huggingface" in (table.schema_arrow.metadata or {}):
        from datasets import Features

        features = Features.from_arrow_schema(table.schema_arrow)

    def rows() -> Iterator[Any]:
        with file.blaming(*damaged):
            yield from (row for batch in table.iter_batches(1000) for row in batch.to_pylist())

    return _typed_rows(rows, features, table.schema_arrow.names)


def read_dataset(dataset: Any, name: str, options: ReadOptions) -> Table:
    """A `Dataset` or `IterableDataset`, or one split of a dictionary of them."""
    if isinstance(dataset, Mapping):
        split = options.part or (next(iter(dataset)) if len(dataset) == 1 else None)
        if split not in dataset:
            raise ReadError("has several splits", file=name, option="split", choices=dataset)
        dataset = dataset[split]
    rows, features = dataset.with_format(None), dataset.features or {}
    return _typed_rows(lambda: rows, features, list(features))


def open_dataset(name: str) -> Any:
    """A folder from `save_to_disk`, or a data set on the Hub."""
    import datasets

    try:
        return datasets.load_from_disk(name) if Path(name).is_dir() else datasets.load_dataset(name)
    except (OSError, ValueError, RuntimeError) as error:
        cause = str(error).partition("\n")[0]
        raise DilbertError(f"{name}: no such file, nor a data set that loads: {cause}") from error


def read_collection(rows: Iterator[Any]) -> Table:
    """Rows that may come only once, so those that were looked ahead at are held."""
    return Table(list(tee(_numbered(rows))).pop)


def _typed_rows(
    open_rows: Callable[[], Iterable[Any]], features: Mapping[str, Any], columns: list[str]
) -> Table:
    tag_names = {
        column: dict(enumerate(names))
        for column, feature in features.items()
        if (names := getattr(getattr(feature, "feature", None), "names", None))
    }

    def rows() -> Rows:
        for place, row in _numbered(open_rows()):
            for column, names in tag_names.items():
                row[column] = row[column] and [names.get(tag, tag) for tag in row[column]]
            yield place, row

    return Table(rows, columns)


def _numbered(rows: Iterable[Any], unit: str = "row") -> Rows:
    return ((f"{unit} {number}", row) for number, row in enumerate(rows, start=1))


def _loads(text: str) -> Any:
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        cause = f"bad JSON at column {error.colno}: {error.msg.removesuffix(' at')}"
        raise BadRecord(cause, f"line {error.lineno}") from None
    except (RecursionError, ValueError):
        raise BadRecord("the JSON is nested too deeply, or holds an enormous number") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(row := dict(pairs)) < len(pairs):
        raise BadRecord("an object has the same key twice")
    return row


# NaN is how Python and pandas write a missing value.
_DECODER = json.JSONDecoder(parse_constant=lambda _: None, object_pairs_hook=_without_repeats)


def _rows_of(document: Any, wanted: Sequence[str]) -> list[Any] | None:
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]

    def has_text(row: Any) -> bool:
        paths = [path for path, *_ in leaves(row)] if isinstance(row, dict) else []
        return any(names_text(x if wanted else key_of(x), wanted) for x in paths)

    values = list(document.values())
    texts = [value for key, value in document.items() if names_text(key, wanted)]
    tables = {
        path: rows
        for path, _, rows in leaves(document)
        if isinstance(rows, list) and rows and isinstance(rows[0], dict) and path not in _LABEL_KEYS
    }
    columns = [dict(enumerate(value)) if isinstance(value, list) else value for value in values]
    is_by_column = all(isinstance(c, dict) and c.keys() == columns[0].keys() for c in columns)
    is_by_column &= (
        bool(columns) and not tables.keys() & document.keys() and "tokens" not in document
    )
    if is_by_column and (texts or not (tables or has_text(document))):
        return [dict(zip(document, (c[key] for c in columns), strict=True)) for key in columns[0]]
    if "raw_words" in document or is_task(document) or document.keys() >= {"aspects", "opinions"}:
        return [document]
    if values and all(isinstance(value, dict) and has_text(value) for value in values):  # by id
        return values
    found = [rows for rows in tables.values() if any(map(has_text, rows[:100]))]
    if not found and (has_text(document) or "tokens" in document):
        return [document]
    found = found or list(tables.values())
    return found[0] if len(found) == 1 else None

"""Formats whose values have types: JSON, JSON Lines, Parquet and `datasets` data sets."""

import json
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from dilbert_hf.data.errors import BadRecord, ReadError
from dilbert_hf.data.files import InputFile
from dilbert_hf.data.formats.common import Parsed, ReadOptions, Records
from dilbert_hf.data.formats.rows import names_text, parse_row
from dilbert_hf.errors import DilbertError

MAX_JSON_SIZE = 512 << 20  # a JSON document is parsed whole


def read_json_lines(file: InputFile, options: ReadOptions) -> Records:
    for number, line in file.lines():
        if line.strip():
            yield f"line {number}", partial(_parse_line, line, options)


def read_json(file: InputFile, options: ReadOptions) -> Records:
    """A list of rows, an object that holds one such list, or columns as pandas writes them."""
    if file.size > MAX_JSON_SIZE:
        raise DilbertError(f"{file.name}: over {MAX_JSON_SIZE >> 20} MB; save it as JSON Lines")
    try:
        document = _loads("".join(file.blocks()))
    except BadRecord as error:
        raise DilbertError(f"{file.name}, {error.place or 'line 1'}: {error.cause}") from None
    for number, row in enumerate(_rows_of(file, document, options), start=1):
        yield f"item {number}", partial(parse_row, row, options)


def read_parquet(file: InputFile, options: ReadOptions) -> Records:
    import pyarrow
    from pyarrow.parquet import ParquetFile

    try:
        table = ParquetFile(file.content)
        features = {}
        if b"huggingface" in (table.schema_arrow.metadata or {}):
            from datasets import Features

            features = Features.from_arrow_schema(table.schema_arrow)
        batches = table.iter_batches(batch_size=1000)
        yield from typed_rows((row for b in batches for row in b.to_pylist()), features, options)
    except (pyarrow.ArrowException, OSError) as error:
        raise DilbertError(f"{file.name}: not a Parquet file, or a damaged one") from error


def read_dataset(dataset: Any, name: str, options: ReadOptions) -> Records:
    """A `Dataset` or `IterableDataset`, or one split of a dictionary of them."""
    if isinstance(dataset, Mapping):
        split = options.part or (next(iter(dataset)) if len(dataset) == 1 else None)
        if split not in dataset:
            raise ReadError("has several splits", file=name, option="split", choices=dataset)
        dataset = dataset[split]
    return typed_rows(dataset.with_format(None), dataset.features or {}, options)


def open_dataset(name: str) -> Any:
    """A folder from `save_to_disk`, or a data set on the Hub."""
    import datasets

    try:
        return datasets.load_from_disk(name) if Path(name).is_dir() else datasets.load_dataset(name)
    except (OSError, ValueError, RuntimeError) as error:
        cause = str(error).partition("\n")[0]
        raise DilbertError(f"{name}: no such file, nor a data set that loads: {cause}") from error


def typed_rows(rows: Iterable[Any], features: Mapping[str, Any], options: ReadOptions) -> Records:
    tag_names = {
        column: dict(enumerate(names))
        for column, feature in features.items()
        if (names := getattr(getattr(feature, "feature", None), "names", None))
    }
    for number, row in enumerate(rows, start=1):
        for column, names in tag_names.items():
            row[column] = row[column] and [names.get(tag, tag) for tag in row[column]]
        yield f"row {number}", partial(parse_row, row, options)


def _parse_line(line: str, options: ReadOptions) -> Parsed:
    try:
        row = _loads(line)
    except BadRecord as error:
        raise BadRecord(error.cause) from None
    return parse_row(row, options)


def _loads(text: str) -> Any:
    try:
        # NaN is how Python and pandas write a missing value.
        return json.loads(text, parse_constant=lambda _: None, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        cause = f"bad JSON at column {error.colno}: {error.msg.removesuffix(' at')}"
        raise BadRecord(cause, f"line {error.lineno}") from None
    except (RecursionError, ValueError):
        raise BadRecord("the JSON is nested too deeply, or holds an enormous number") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(row := dict(pairs)) < len(pairs):
        raise BadRecord("an object has the same key twice")
    return row


def _rows_of(file: InputFile, document: Any, options: ReadOptions) -> list[Any]:
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    values = list(document.values())
    tables = [
        rows
        for key, rows in document.items()
        if key not in ("aspects", "entities", "label", "labels")
        and isinstance(rows, list)
        and any(isinstance(row, dict) for row in rows[:1])
    ]
    tables = [rows for rows in tables if any(names_text(key, options) for key in rows[0])] or tables
    if len(tables) == 1:
        return tables[0]
    texts = [value for key, value in document.items() if names_text(key, options)]
    if not tables and ("tokens" in document or any(isinstance(text, str) for text in texts)):
        return [document]
    columns = [dict(enumerate(v)) if isinstance(v, list) else v for v in values]
    if columns and all(isinstance(c, dict) and c.keys() == columns[0].keys() for c in columns):
        return [dict(zip(document, (c[key] for c in columns), strict=True)) for key in columns[0]]
    raise DilbertError(f"{file.name}: expected one list of reviews among {', '.join(document)}")

"""Extraction output as CSV or Parquet, with a row for each mention."""

import json
import logging
from collections.abc import Iterator
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any

from dilbert_hf.data.records import ASPECT_KEYS, Review
from dilbert_hf.text.words import encodable
from dilbert_hf.writing import replacing, write_csv

logger = logging.getLogger(__name__)

SUFFIXES = (".csv", ".tsv", ".parquet")

_ASPECT_TYPES = dict(zip(ASPECT_KEYS, (str, int, int, float, str, float, str), strict=True))
_ROWS_PER_GROUP = 20_000


def write_mentions(records: Path, output: Path) -> None:
    """From a file of JSON Lines records to the format that `output`'s name asks for."""
    review_types, optional = _review_types(records)
    types = {"id": review_types["id"], **_ASPECT_TYPES, **dict.fromkeys(optional, str)}
    own = list(types)[1:]
    kept = [name for name in review_types if name != "id"]
    for name in kept:
        heading = name
        while heading in types or (heading != name and heading in kept):
            heading = f"review_{heading}"  # a review's own "score" or "category"
        types[heading] = review_types[name]
    values = (
        [review.id, *map(cells.get, own), *map(_about(review).get, kept)]
        for review in _reviews(records)
        for cells in _mention_rows(review)
    )
    rows = (list(map(_cell, row, types.values())) for row in values)
    with replacing(output) as draft:
        if (suffix := output.suffix.lower()) == ".parquet":
            _write_parquet(draft, types, rows)
        else:
            write_csv(draft, chain([list(types)], rows), "\t" if suffix == ".tsv" else ",")


def _mention_rows(review: Review) -> Iterator[dict[str, Any]]:
    """A term has a further row where its opinions differ in category, sentiment or reason."""
    for mention, statements in groupby(review.statements(), key=lambda said: said.mention):
        alike: dict[tuple[str | None, ...], list[str]] = {}
        for _, opinion, category, sentiment, clause, _ in statements:
            wordings = alike.setdefault(
                (category, sentiment, clause.reason if clause else None), []
            )
            wordings += [opinion.text] if opinion else []
        for (category, sentiment, reason), wordings in alike.items():
            cells = mention.marked.to_dict()
            if sentiment != mention.marked.sentiment:
                cells.pop("sentiment_score", None)
            labels = {"category": category, "sentiment": sentiment, "reason": reason}
            yield cells | labels | {"opinion": "; ".join(wordings) or None}


def _about(review: Review) -> dict[str, Any]:
    return {"id": review.id, "text": review.text, **review.columns}


def _reviews(path: Path) -> Iterator[Review]:
    with path.open("rb") as lines:
        yield from (Review.from_dict(json.loads(line)) for line in lines)


def _review_types(records: Path) -> tuple[dict[str, type], list[str]]:
    """Each column's type, and which of `opinion` and `reason` the records can fill.

    A column is of numbers or truth values only if all of it is; else it is text.
    """
    seen: dict[str, set[type]] = {"id": set(), "text": set()}
    without_mention, has_opinions, has_clauses = 0, False, False
    for review in _reviews(records):
        without_mention += not any(review.statements())
        has_opinions |= review.opinions is not None
        has_clauses |= review.clauses is not None
        for name, value in _about(review).items():
            is_long = type(value) is int and abs(value) > 2**53  # a float would round it
            seen.setdefault(name, set()).add(str if is_long else type(value))
    if without_mention:
        logger.info("%s reviews have no mention, and so no row.", f"{without_mention:,}")
    simple: dict[frozenset[type], type] = {frozenset([kind]): kind for kind in (bool, int, float)}
    simple[frozenset([int, float])] = float
    types = {name: simple.get(frozenset(kinds - {type(None)}), str) for name, kinds in seen.items()}
    return types, ["opinion"] * has_opinions + ["reason"] * has_clauses


def _cell(value: Any, kind: type) -> Any:
    if value is None or kind is not str:
        return value
    return encodable(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


def _write_parquet(path: Path, types: dict[str, type], rows: Iterator[list[Any]]) -> None:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    arrow = {str: pa.large_string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}
    schema = pa.schema([(name, arrow[kind]) for name, kind in types.items()])
    with ParquetWriter(path, schema) as writer:
        while group := list(islice(rows, _ROWS_PER_GROUP)):
            writer.write_table(pa.table(list(map(list, zip(*group, strict=True))), schema=schema))

"""Measuring extraction on the user's own reviews: a sheet to mark, and what the marks say."""

import os
from pathlib import Path
from typing import Any

from dilbert_hf.checking.by_review import write_sample
from dilbert_hf.checking.estimates import category_corrections, measure
from dilbert_hf.checking.marks import read_marks
from dilbert_hf.checking.sheet import check_sheet_path, sheet_rows, write_sheet
from dilbert_hf.data.formats.common import ReadOptions
from dilbert_hf.errors import DilbertError
from dilbert_hf.report.cells import Records, extracted_reviews
from dilbert_hf.writing import check_distinct, replacing

_DEFAULT_SENTENCES = 100
_MOST_SENTENCES = 10_000


def write_audit(
    records: Records,
    output: str | os.PathLike[str],
    *,
    sentences: int | None = None,
    reviews: int | None = None,
    seed: int = 0,
) -> Path:
    """Write random sentences and what was found in them as a sheet to mark.

    Args:
        records: A file of extracted aspects, or a list or DataFrame of records.
        output: A new file, named `.xlsx`, `.csv` or `.tsv`.
        sentences: How many to draw; 100 by default.
        reviews: Draw so many whole reviews instead, as a CSV with the columns of `by_review.csv`,
            to correct and give to `analyze` as `labels`.
        seed: Another one draws other sentences.
    """
    path = Path(output)
    if reviews is not None:
        if sentences is not None or reviews < 1 or path.suffix.lower() != ".csv":
            raise DilbertError(
                f"{path}: a sample of reviews is a .csv of at least one, and no sentences"
            )
        check_sheet_path(path)
        write_sample(extracted_reviews(records, ()), reviews, seed, path)
        return path
    sentences = _DEFAULT_SENTENCES if sentences is None else sentences
    if not 1 <= sentences <= _MOST_SENTENCES:
        raise DilbertError(f"an audit has 1 to {_MOST_SENTENCES:,} sentences, not {sentences:,}")
    check_sheet_path(path)
    rows = sheet_rows(extracted_reviews(records, ()), sentences, seed)
    if len(rows) == 1:
        raise DilbertError("the reviews hold no sentence to audit")
    write_sheet(rows, path)
    return path


def score_audit(
    marked: str | os.PathLike[str], output: str | os.PathLike[str] | None = None, **reading: Any
) -> dict[str, Any]:
    """Precision, recall, and the accuracy of sentiment and category, each with a 95% interval.

    Args:
        marked: The sheet of `write_audit`, with marks.
        output: A JSON file for the figures, which `write_report` takes as `audit`.
        reading: How to read the sheet: `encoding`, or `part` for a workbook's sheet.
    """
    path = Path(output) if output else None
    if path and path.suffix.lower() in (".xlsx", ".csv", ".tsv", ".jsonl"):
        raise DilbertError(f"{path}: the result is JSON; name it .json")
    check_distinct([os.fspath(marked)], [path])
    marks = read_marks(os.fspath(marked), ReadOptions(**reading))
    result = measure(marks)
    if path:
        with replacing(path) as draft:
            draft.write_text(result.model_dump_json(indent=2) + "\n", encoding="utf-8")
    return result.model_dump() | {"category_corrections": category_corrections(marks)}

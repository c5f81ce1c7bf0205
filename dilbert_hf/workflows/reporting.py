"""Extracted aspects to a report."""

import json
import logging
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryFile

from dilbert_hf.checking.corrections import LabelChecks
from dilbert_hf.checking.estimates import read_result
from dilbert_hf.errors import DilbertError
from dilbert_hf.report import DEFAULT_TITLE
from dilbert_hf.report.cells import Column, Records
from dilbert_hf.report.findings import find
from dilbert_hf.report.mentions import gather_mentions
from dilbert_hf.report.page import render_page
from dilbert_hf.report.sentences import sentences
from dilbert_hf.report.summary import summary_table
from dilbert_hf.report.texts import Texts
from dilbert_hf.writing import check_distinct, replacing, write_csv

logger = logging.getLogger(__name__)

Destination = str | os.PathLike[str] | None

# A file under one of these names would be opened by a program that cannot read it.
_FORMATS = {".html", ".csv", ".json", ".jsonl", ".xlsx", ".xls", ".ods", ".parquet", ".tsv"}
_FORMATS |= {".pdf", ".docx", ".pptx", ".png", ".svg", ".md", ".gz", ".zip"}


def write_report(
    records: Records,
    output: Destination = None,
    *,
    csv: Destination = None,
    findings: Destination = None,
    by: Column | None = None,
    date: Column | None = None,
    rating: Column | None = None,
    date_order: str | None = None,
    audit: str | os.PathLike[str] | None = None,
    title: str = DEFAULT_TITLE,
    no_text: bool = False,
    _checks: LabelChecks | None = None,
    _made_by: str | None = None,
    _notes: Sequence[str] = (),
) -> list[Path]:
    """Write what `dilbert report` writes, and return the paths.

    `by`, `date` and `rating` each name a column of the records, or give a value for each record.

    Args:
        records: A file of extracted aspects, a list or DataFrame of records, or one record.
        output: The page, such as `report.html`.
        csv: The figures of `summarize`, as a table.
        findings: The episodes, what rose and fell, and what costs stars, as JSON.
        by: Groups to compare. Dates are grouped by month.
        date: When each review was written, for the timeline.
        rating: Each review's stars, for what complaints cost.
        date_order: `"dmy"`, `"mdy"` or `"ymd"`, where the dates themselves do not settle it.
        audit: The file that `score_audit` wrote, so that the page can say how right it is.
        title: The page's heading.
        no_text: Keep the reviews' words and ids out of the page and the findings.
    """
    page, table, listing = (Path(path) if path else None for path in (output, csv, findings))
    _check_destinations(records, {".html": page, ".csv": table, ".json": listing})
    check_distinct([os.fspath(audit)] if audit else [], [page, table, listing])
    audited = read_result(Path(audit)) if audit else None

    with TemporaryFile() as scratch:
        texts = Texts(scratch) if (page or listing) and not no_text else None
        mentions = gather_mentions(
            records, by=by, date=date, rating=rating, date_order=date_order, texts=texts
        )
        columns = replace(mentions.columns, notes=(*_notes, *mentions.columns.notes))
        mentions = replace(mentions, columns=columns)
        if page or listing:
            if not mentions.review_count:
                raise DilbertError(
                    "none of the records has any text, so there is nothing to report"
                )
            found = find(mentions.without_words() if no_text else mentions, texts, audited, _checks)
            said = sentences(found)
            if page:
                _write(page, render_page(found, said, texts, title, _made_by))
            if page and not no_text:
                logger.info("The page holds the reviews' text and ids; --no-text leaves them out.")
            if listing:
                figures = found.to_dict(sentence.text for sentence in said)
                _write(listing, f"{json.dumps(figures, ensure_ascii=False, indent=2)}\n".encode())
    if table:
        summary = summary_table(mentions).astype(object)
        with replacing(table) as draft:
            write_csv(draft, [list(summary), *summary.where(summary.notna(), None).to_numpy()])
    return [path for path in (page, table, listing) if path]


def _check_destinations(records: Records, paths: dict[str, Path | None]) -> None:
    if not any(paths.values()):
        raise DilbertError("give --output for the page, --csv for the table, or --findings")
    is_file = isinstance(records, str | os.PathLike)
    check_distinct([str(records)] if is_file else [], paths.values())
    for suffix, path in paths.items():
        if path and path.suffix.lower() in _FORMATS - {suffix}:
            raise DilbertError(
                f"{path}: cannot be written as {path.suffix}; the page is .html (--output), the "
                "table .csv (--csv), which spreadsheets open, and the findings .json (--findings)"
            )


def _write(path: Path, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)

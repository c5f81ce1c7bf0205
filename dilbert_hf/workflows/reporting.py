"""Extracted aspects to a report."""

import os
from pathlib import Path
from tempfile import TemporaryFile

from dilbert_hf.errors import DilbertError
from dilbert_hf.report.page import render_page
from dilbert_hf.report.sources import Column, Records
from dilbert_hf.report.summary import mentions_of, summary_table
from dilbert_hf.writing import check_distinct, replacing, write_csv

Destination = str | os.PathLike[str] | None


def write_report(
    records: Records,
    output: Destination = None,
    *,
    csv: Destination = None,
    by: Column | None = None,
    title: str = "What the reviews talk about",
) -> list[Path]:
    """Write what `dilbert report` writes, and return the paths.

    Args:
        records: A file of extracted aspects, a list or DataFrame of records, or one record.
        output: The page, such as `report.html`.
        csv: The figures of `summarize`, as a table.
        by: Groups to compare: a column of the records, or a value for each record.
        title: The page's heading.
    """
    page, table = (Path(path) if path else None for path in (output, csv))
    if page and page.suffix.lower() == ".csv" and not table:
        page, table = None, page
    if not (page or table):
        raise DilbertError("give --output for the page, --csv for the table, or both")
    is_file = isinstance(records, str | os.PathLike)
    check_distinct([str(records)] if is_file else [], [page, table])

    with TemporaryFile() as quotes:
        mentions = mentions_of(records, by, quotes if page else None)
        if page:
            with replacing(page) as draft:
                draft.write_bytes(render_page(mentions, quotes, title))
    if table:
        summary = summary_table(mentions).astype(object)
        with replacing(table) as draft:
            write_csv(draft, [list(summary), *summary.where(summary.notna(), None).to_numpy()])
    return [path for path in (page, table) if path]

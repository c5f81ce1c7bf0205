"""`dilbert report`"""

import argparse
import logging
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from dilbert_hf.cli.options import add_command
from dilbert_hf.errors import DilbertError
from dilbert_hf.writing import check_distinct, replacing, write_csv

logger = logging.getLogger(__name__)


def register(commands: Any) -> None:
    summary = "Show what the reviews talk about, how they feel, and the quotes, on one page."
    parser = add_command(commands, "report", summary, run)
    parser.add_argument("file", metavar="ASPECTS", help="the JSON Lines of `dilbert extract`, or -")
    parser.add_argument("--output", type=Path, metavar="FILE", help="the page, such as report.html")
    parser.add_argument("--csv", type=Path, metavar="FILE", help="the same figures, as a table")
    parser.add_argument(
        "--by",
        metavar="COLUMN",
        help="compare the values of a column from `extract --keep-columns`; dates go by month",
    )
    parser.add_argument("--title", default="What the reviews talk about")


def run(args: argparse.Namespace) -> None:
    page, table = args.output, args.csv
    if page and page.suffix.lower() == ".csv" and not table:
        page, table = None, page
    if not (page or table):
        raise DilbertError("give --output for the page, --csv for the table, or both")
    check_distinct([args.file], [page, table])

    from dilbert_hf.report.mentions import gather_mentions
    from dilbert_hf.report.page import render_page
    from dilbert_hf.report.summary import extracted_reviews, summary_table

    with TemporaryFile() as quotes:
        mentions = gather_mentions(extracted_reviews(args.file, args.by), args.by, page and quotes)
        if page:
            with replacing(page) as draft:
                draft.write_bytes(render_page(mentions, quotes, args.title))
            logger.info("Wrote %s.", page)
    if table:
        summary = summary_table(mentions).astype(object)
        with replacing(table) as draft:
            write_csv(draft, [list(summary), *summary.where(summary.notna(), None).to_numpy()])
        logger.info("Wrote %s.", table)

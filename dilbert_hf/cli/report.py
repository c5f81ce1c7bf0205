"""`dilbert report`"""

import argparse
import logging
from pathlib import Path
from typing import Any

from dilbert_hf.cli.options import add_command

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
    from dilbert_hf.workflows.reporting import write_report

    for path in write_report(args.file, args.output, csv=args.csv, by=args.by, title=args.title):
        logger.info("Wrote %s.", path)

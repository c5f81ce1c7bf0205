"""`dilbert report`"""

import argparse
import logging
from pathlib import Path
from typing import Any

from dilbert_hf.cli.options import add_command
from dilbert_hf.report import DATE_ORDERS, DEFAULT_TITLE

logger = logging.getLogger(__name__)


def register(commands: Any) -> None:
    summary = "Show on one page why reviewers are unhappy, what changed and what costs stars."
    parser = add_command(commands, "report", summary, run)
    parser.add_argument("file", metavar="ASPECTS", help="the JSON Lines of `dilbert extract`, or -")
    parser.add_argument("--output", type=Path, metavar="FILE", help="the page, such as report.html")
    parser.add_argument("--csv", type=Path, metavar="FILE", help="the counts, as a table")
    parser.add_argument("--findings", type=Path, metavar="FILE", help="the findings, as JSON")
    add_page_flags(parser, "Each COLUMN is one that `extract --keep-columns` kept.")


def add_page_flags(parser: argparse.ArgumentParser, description: str) -> None:
    group = parser.add_argument_group("what the page shows", description)
    group.add_argument("--date", metavar="COLUMN", help="for a timeline, and what rose and fell")
    group.add_argument("--rating", metavar="COLUMN", help="for the stars that complaints cost")
    group.add_argument("--by", metavar="COLUMN", help="groups to compare; dates go by month")
    group.add_argument(
        "--date-order",
        choices=DATE_ORDERS,
        help="how to read 03/04/24, if the column does not settle it",
    )
    group.add_argument("--audit", metavar="FILE", help="the result of `dilbert audit --marked`")
    group.add_argument("--title", default=DEFAULT_TITLE, help="the page's heading")


def page_options(args: argparse.Namespace) -> dict[str, Any]:
    names = ("date", "rating", "by", "date_order", "audit", "title")
    return {name: getattr(args, name) for name in names}


def run(args: argparse.Namespace) -> None:
    from dilbert_hf.workflows.reporting import write_report

    files = {"csv": args.csv, "findings": args.findings}
    for path in write_report(args.file, args.output, **files, **page_options(args)):
        logger.info("Wrote %s.", path)

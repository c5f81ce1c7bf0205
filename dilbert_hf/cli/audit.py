"""`dilbert audit`"""

import argparse
import logging
from pathlib import Path
from typing import Any

from dilbert_hf.cli.options import add_command, positive_int, seed
from dilbert_hf.errors import DilbertError

logger = logging.getLogger(__name__)

_CORRECTIONS_SHOWN = 15


def register(commands: Any) -> None:
    summary = "Measure how right the results are: write a sheet to mark, then read it back."
    parser = add_command(commands, "audit", summary, run)
    given = parser.add_mutually_exclusive_group(required=True)
    given.add_argument("file", nargs="?", metavar="ASPECTS", help="what `dilbert extract` wrote")
    given.add_argument("--marked", metavar="SHEET", help="the sheet, once you have marked it")
    parser.add_argument(
        "--output",
        type=Path,
        metavar="FILE",
        help="the sheet (.xlsx or .csv); with --marked, the result (.json) for `report --audit`",
    )
    group = parser.add_argument_group("writing a sheet")
    group.add_argument("--sentences", type=positive_int, metavar="N", help="default: 100")
    group.add_argument("--seed", type=seed, metavar="N", help="default: 0")
    group = parser.add_argument_group("reading it back")
    group.add_argument("--encoding", metavar="NAME", help="such as utf-8 or cp1251")
    group.add_argument("--sheet", dest="part", metavar="NAME", help="of a workbook")


def run(args: argparse.Namespace) -> None:
    drawing, reading = (
        {name: value for name in names if (value := getattr(args, name)) is not None}
        for names in (("sentences", "seed"), ("encoding", "part"))
    )
    if drawing if args.marked else reading:
        raise DilbertError(
            "--sentences and --seed go with ASPECTS; --encoding and --sheet, --marked"
        )
    if not (args.marked or args.output):
        raise DilbertError("give --output for a new sheet, or --marked to read one back")

    from dilbert_hf.checking.sheet import ADVICE
    from dilbert_hf.workflows.auditing import score_audit, write_audit

    if args.marked:
        print(_describe(score_audit(args.marked, args.output, **reading)))
        return
    logger.info("Wrote %s. Fill in three columns:", write_audit(args.file, args.output, **drawing))
    for column, advice in ADVICE.items():
        logger.info("  %-17s %s", column, advice)
    logger.info("Then read it back with `dilbert audit --marked`.")


def _describe(scores: dict[str, Any]) -> str:
    from dilbert_hf.checking.estimates import AuditResult

    result = AuditResult.model_validate(scores)
    lines = [f"{result.sentences:,} of {result.population.sentences:,} sentences were marked."]
    for name, meaning, x in result.figures():
        interval = f"{x.right} of {x.of}; 95% interval {x.low:.0%} to {x.high:.0%}"
        lines.append(f"{name:10}{x.share:4.0%} {meaning} ({interval})")
    if moves := scores["category_corrections"]:
        lines.append("\nWrong categories, to mend in the categories file:")
        for move in moves[:_CORRECTIONS_SHOWN]:
            right = f", not {move['right']!r}" if move["right"] else ""
            lines.append(f"{move['count']:4}  {move['words']!r} went to {move['found']!r}{right}")
        if more := moves[_CORRECTIONS_SHOWN:]:
            lines.append(f"      and {len(more)} more")
    return "\n".join(lines)

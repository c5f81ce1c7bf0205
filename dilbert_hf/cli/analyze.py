"""`dilbert analyze`"""

import argparse
import logging
from pathlib import Path
from typing import Any

from dilbert_hf.cli import options, reading, report
from dilbert_hf.data.inputs import Input

logger = logging.getLogger(__name__)


def register(commands: Any) -> None:
    summary = "From raw reviews to the report: propose categories, adapt, extract and summarise."
    parser = options.add_command(commands, "analyze", summary, run)
    parser.add_argument("reviews", nargs="+", metavar="REVIEWS", help=options.TEXT_HELP)
    parser.add_argument(
        "--output",
        type=Path,
        metavar="DIR",
        help="default: the file's name with -analysis; the same command resumes in it, and "
        "extracts only the reviews that are new",
    )
    report.add_page_flags(parser, 'Dates and ratings are found without these; "" takes none.')
    parser.add_argument("--categories", help=f"{options.CATEGORIES_HELP} (default: proposed)")
    parser.add_argument("--tagger", metavar="MODEL", help="use this one, and adapt none")
    parser.add_argument("--source", nargs="+", metavar="LABELED", help="as for adapt")
    parser.add_argument(
        "--distil",
        action=argparse.BooleanOptionalAction,
        help="extract with a small, fast student of the tagger (default: if the file is large)",
    )
    options.add_recipe_flags(parser)
    options.add_set_flag(parser)
    options.add_language_flag(parser)
    reading.add_keep_flag(parser)
    reading.add_reading_flags(parser, of="the reviews", others=("source",))


def run(args: argparse.Namespace) -> None:
    from dilbert_hf.workflows.analyzing import analyze

    result = analyze(
        Input(args.reviews, reading.read_options(args)),
        args.output,
        categories=args.categories,
        tagger=args.tagger,
        source=reading.input_of(args, "source"),
        model=args.model,
        recipe=args.recipe,
        settings=options.assignments(args.set),
        seed=args.seed,
        language=args.language,
        distil=args.distil,
        **report.page_options(args),
    )
    print(*result.findings["sentences"], sep="\n")
    logger.info("Open %s in a browser.", result.report)

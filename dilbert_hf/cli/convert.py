"""`dilbert convert`"""

import argparse
import logging
import sys
from typing import Any

from dilbert_hf.cli.options import add_command
from dilbert_hf.cli.reading import add_keep_flag, add_reading_flags, read_options
from dilbert_hf.data.inputs import Input

logger = logging.getLogger(__name__)


def register(commands: Any) -> None:
    parser = add_command(commands, "convert", "Print any input as JSON Lines records.", run)
    parser.add_argument("file", metavar="FILE", help="a file, a folder, or - for standard input")
    add_keep_flag(parser)
    add_reading_flags(parser)


def run(args: argparse.Namespace) -> None:
    records = aspects = 0
    for review in Input(args.file, read_options(args)).reviews():
        sys.stdout.buffer.write(review.to_json_line())
        records += 1
        aspects += len({aspect.span for aspect in review.aspects})
    logger.info("%d records, %d aspects.", records, aspects)

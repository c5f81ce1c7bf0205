"""`dilbert categories`"""

import argparse
import logging
from pathlib import Path
from typing import Any

from dilbert_hf.cli import options, reading
from dilbert_hf.data.categories import is_yaml
from dilbert_hf.data.inputs import Input
from dilbert_hf.errors import DilbertError
from dilbert_hf.text.languages import read_languages
from dilbert_hf.writing import replacing

logger = logging.getLogger(__name__)


def register(commands: Any) -> None:
    summary = "Propose category names from raw reviews, in a file to edit and give to adapt."
    parser = options.add_command(commands, "categories", summary, run)
    parser.add_argument("text", nargs="+", metavar="TEXT", help=options.TEXT_HELP)
    parser.add_argument(
        "--output", type=Path, metavar="FILE", help="a new file; a .yaml keeps examples too"
    )
    parser.add_argument(
        "--count", type=options.positive_int, default=12, metavar="N", help="default: %(default)s"
    )
    parser.add_argument("--model", metavar="ID", help="a sentence encoder (default: the recipe's)")
    options.add_language_flag(parser)
    reading.add_reading_flags(parser)


def run(args: argparse.Namespace) -> None:
    if args.output and args.output.is_file():
        raise DilbertError(f"{args.output}: exists, and may hold your edits; name another file")

    from dilbert_hf.workflows.proposing import proposals_file, propose

    languages = read_languages(args.language) if args.language else ()
    text = Input(args.text, reading.read_options(args))
    proposals = propose(text, args.count, args.model, languages)
    content = proposals_file(proposals, as_yaml=is_yaml(args.output))
    if args.output:
        with replacing(args.output) as draft:
            draft.write_text(content, encoding="utf-8")
        logger.info("Wrote %s: %s.", args.output, ", ".join(proposals))
    else:
        print(content, end="")

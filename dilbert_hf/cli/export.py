"""`dilbert export`"""

import argparse
import logging
import os
from pathlib import Path
from typing import Any

from dilbert_hf.cli import options, reading, training
from dilbert_hf.data.inputs import Input
from dilbert_hf.errors import DilbertError
from dilbert_hf.recipes.overrides import with_own_settings
from dilbert_hf.recipes.settings import DistilSettings
from dilbert_hf.writing import check_distinct

logger = logging.getLogger(__name__)


def register(commands: Any) -> None:
    summary = "Write a tagger as ONNX, in float and in int8, or a small and fast student of it."
    parser = options.add_command(commands, "export", summary, run)
    options.add_model_argument(parser)
    parser.add_argument("--output", type=Path, required=True, metavar="DIR", help="a new folder")
    parser.add_argument(
        "--distil", help=f"first train a student on these {options.TEXT_HELP}", **options.TEXTS
    )
    options.add_set_flag(parser, example="distil.layers=2 or distil.max_steps=3000")
    parser.add_argument("--seed", type=options.seed, default=0, metavar="N", help="default: 0")
    reading.add_reading_flags(parser, of="the text to distil on")


def run(args: argparse.Namespace) -> None:
    if args.distil:
        _distil(args)
    elif args.set:
        raise DilbertError("--set goes with --distil")
    else:
        from dilbert_hf.extraction.export import export_tagger

        export_tagger(args.model, args.output)
    logger.info("Saved in %s, for --backend onnx or onnx-int8.", args.output)


def _distil(args: argparse.Namespace) -> None:
    settings = with_own_settings("distil", DistilSettings(), options.assignments(args.set))
    check_distinct(args.distil, [args.output])
    from dilbert_hf.workflows.distilling import distil

    training.keep_freed_memory()
    text = Input(args.distil, reading.read_options(args))
    agreement = distil(args.model, text, args.output.resolve(), settings, args.seed)
    if os.environ.get("RANK", "0") == "0":
        print(agreement)

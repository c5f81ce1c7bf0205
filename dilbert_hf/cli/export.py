"""`dilbert export`"""

import argparse
import logging
from pathlib import Path
from typing import Any

from dilbert_hf.cli.options import add_command, add_model_argument

logger = logging.getLogger(__name__)


def register(commands: Any) -> None:
    parser = add_command(commands, "export", "Write a tagger as ONNX, in float and in int8.", run)
    add_model_argument(parser)
    parser.add_argument("--output", type=Path, required=True, metavar="DIR", help="a new folder")


def run(args: argparse.Namespace) -> None:
    from dilbert_hf.extraction.export import export_tagger

    export_tagger(args.model, args.output)
    logger.info("Saved in %s, for --backend onnx or onnx-int8.", args.output)

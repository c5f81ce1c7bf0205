"""`dilbert label`"""

import argparse
import logging
from pathlib import Path
from typing import Any

from dilbert_hf.cli.options import add_command, positive_int, seed

logger = logging.getLogger(__name__)


def register(commands: Any) -> None:
    summary = (
        "Write the reviews most worth labelling as Label Studio tasks, with a labelling config."
    )
    parser = add_command(commands, "label", summary, run)
    parser.add_argument("file", metavar="ASPECTS", help="what `dilbert extract` wrote")
    parser.add_argument(
        "--output", type=Path, required=True, metavar="DIR", help="for config.xml and tasks.json"
    )
    parser.add_argument(
        "--reviews", type=positive_int, default=100, metavar="N", help="default: 100"
    )
    parser.add_argument("--seed", type=seed, default=0, metavar="N", help="default: 0")


def run(args: argparse.Namespace) -> None:
    from dilbert_hf.workflows.labeling import write_tasks

    logger.info(
        "In a new Label Studio project, paste %s as the labelling setup and import %s. "
        "When you have labelled, export as JSON and give that file to `dilbert teach --labels`.",
        *write_tasks(args.file, args.output, args.reviews, args.seed),
    )

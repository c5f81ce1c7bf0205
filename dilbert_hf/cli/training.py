"""What `adapt` and the single stages have in common: their flags, and what they print."""

import argparse
import ctypes
import logging
import os
import platform
from pathlib import Path
from typing import TYPE_CHECKING

from dilbert_hf.cli.evaluate import describe_scores
from dilbert_hf.cli.options import add_hub_flags

if TYPE_CHECKING:
    from dilbert_hf.workflows.runs import Run

logger = logging.getLogger(__name__)

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4  # from glibc's malloc.h


def add_output_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--output",
        "--output_dir",
        type=Path,
        required=True,
        metavar="DIR",
        help="the run's folder; the same command resumes an interrupted run in it",
    )


def add_sharing_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the model card and the Hub")
    group.add_argument("--source-name", metavar="NAME", help="the source domain, for the card")
    group.add_argument("--target-name", metavar="NAME", help="the target domain, for the card")
    group.add_argument("--push-to-hub", metavar="REPO_ID", help="upload the result")
    add_hub_flags(group)


def add_eval_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--eval",
        metavar="LABELED",
        help="score the tagger on this at the end; its sentences are kept out of unlabelled text",
    )


def keep_freed_memory() -> None:
    """glibc hands large blocks back to the system, so each step would page them in again.

    This holds for the whole process, so only a command may set it, never a library call.
    """
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, -1)


def describe_run(run: "Run", folder_is_the_result: bool = False) -> None:
    logger.info("Saved in %s.", run.model)
    if os.environ.get("RANK", "0") == "0":
        results = [folder_is_the_result and run.model, run.scores and describe_scores(run.scores)]
        for result in filter(None, [*results, run.hub_url]):
            print(result)

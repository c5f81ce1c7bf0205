"""The `dilbert` command. Subcommands import what they need when they run, so `--help` is quick."""

import argparse
import io
import logging
import os
import sys
from collections.abc import Sequence

from dilbert_hf import __version__
from dilbert_hf.cli import (
    adapt,
    analyze,
    audit,
    categories,
    convert,
    evaluate,
    export,
    extract,
    general,
    inspect,
    label,
    push,
    report,
    sample,
    stages,
    teach,
)
from dilbert_hf.errors import DilbertError

_COMMANDS = (
    analyze,
    adapt,
    extract,
    report,
    audit,
    label,
    teach,
    categories,
    inspect,
    evaluate,
    export,
    convert,
    general,
    push,
    sample,
    stages,
)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="dilbert",
        description="Find what reviews talk about, in a domain that nobody has labelled.",
    )
    parser.add_argument("--version", action="version", version=f"dilbert_hf {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for command in _COMMANDS:
        command.register(commands)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a console may lack a review's characters
        sys.stdout.reconfigure(errors="backslashreplace")
    parser = build_parser()
    args, extra_flags = parser.parse_known_args(argv)
    if extra_flags and not hasattr(args, "extra_flags"):
        parser.error(f"unrecognized arguments: {' '.join(extra_flags)}")
    args.extra_flags = extra_flags
    report_to_standard_error()
    try:
        args.run(args)
        sys.stdout.flush()
        if "WORLD_SIZE" in os.environ:
            from dilbert_hf.training.processes import leave_process_group

            leave_process_group()
    except DilbertError as error:
        return _fail(str(error))
    except KeyboardInterrupt:
        return _fail("interrupted; run the same command again to continue", 130)
    except BrokenPipeError:
        _discard_standard_output()
        return _fail("the output pipe was closed before the end", 141)
    except OSError as error:
        _discard_standard_output()
        place = error.filename or getattr(args, "output", None) or "standard output"
        return _fail(f"{place}: {error.strerror or error}")
    return 0


def _fail(message: str, status: int = 1) -> int:
    print(f"dilbert: {message}", file=sys.stderr)
    return status


def _discard_standard_output() -> None:
    """Otherwise Python tries once more to flush it on exit, and prints a traceback."""
    if sys.stdout is sys.__stdout__:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)


def report_to_standard_error() -> None:
    # transformers prints a table for every head that a stage adds or drops; we check those.
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")  # a line for each retry of a request
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_DATASETS_DISABLE_PROGRESS_BARS", "1")
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    logger = logging.getLogger("dilbert_hf")
    logger.handlers = [logging.StreamHandler()]
    logger.setLevel(logging.INFO if os.environ.get("RANK", "0") == "0" else logging.ERROR)

"""The `dilbert` command. Only the subcommand that runs is imported, so `--help` is quick."""

import argparse
import gc
import io
import json
import logging
import os
import sys
from collections.abc import Collection, Sequence
from typing import Any

from dilbert_hf import __version__
from dilbert_hf.allocator import keep_freed_memory
from dilbert_hf.cli import printing
from dilbert_hf.cli.commands import COMMANDS, Command
from dilbert_hf.cli.parsing import add_flags, arguments_of, function_of
from dilbert_hf.errors import DilbertError
from dilbert_hf.launch import is_first_process, process_count
from dilbert_hf.telemetry import switch_off_telemetry

# At Python's own 700, the collector keeps walking the million objects that torch imports.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def build_parser(with_flags: Collection[str] = COMMANDS) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="dilbert",
        description="Find what reviews talk about, in a domain that nobody has labelled.",
    )
    parser.add_argument("--version", action="version", version=f"dilbert_hf {__version__}")
    subparsers = parser.add_subparsers(metavar="COMMAND", dest="command", required=True)
    for name, command in COMMANDS.items():
        options: dict[str, Any] = {"allow_abbrev": False, "argument_default": argparse.SUPPRESS}
        own = subparsers.add_parser(
            name, help=command.summary, description=command.summary, **options
        )
        if name in with_flags:
            add_flags(own, command)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a console may lack a review's characters
        sys.stdout.reconfigure(errors="backslashreplace")
    switch_off_telemetry()
    report_to_standard_error()
    argv = sys.argv[1:] if argv is None else argv
    parser = build_parser(argv[:1])
    parsed, stock_flags = parser.parse_known_args(argv)
    command = COMMANDS[(values := vars(parsed)).pop("command")]
    if stock_flags and not command.stage:
        parser.error(f"unrecognized arguments: {' '.join(stock_flags)}")
    try:
        _run(command, values | ({"_flags": stock_flags} if stock_flags else {}))
    except DilbertError as error:
        return _fail(str(error))
    except KeyboardInterrupt:
        return _fail("interrupted; run the same command again to continue", 130)
    except BrokenPipeError:
        _discard_standard_output()
        return _fail("the output pipe was closed before the end", 141)
    except OSError as error:
        _discard_standard_output()
        place = error.filename or values.get("output") or "standard output"
        return _fail(f"{place}: {error.strerror or error}")
    return 0


def _run(command: Command, values: dict[str, Any]) -> None:
    show = getattr(printing, command.show) if command.show else str
    show = json.dumps if values.pop("json", False) else show
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    if command.trains:
        keep_freed_memory()
    result = function_of(command)(**arguments_of(values, command))
    if result is not None and (text := show(result)) and is_first_process():
        print(text)
    sys.stdout.flush()
    if process_count() > 1:
        from dilbert_hf.training.processes import leave_process_group

        leave_process_group()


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
    logger.setLevel(logging.INFO if is_first_process() else logging.ERROR)

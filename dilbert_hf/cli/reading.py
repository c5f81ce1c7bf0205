"""The flags that say how an input is read."""

import argparse
from collections.abc import Sequence
from typing import Any

from dilbert_hf.data.formats.common import ReadOptions
from dilbert_hf.data.inputs import Input
from dilbert_hf.data.reading import READERS

_READING_FLAGS: dict[str, dict[str, Any]] = {
    "format": {"choices": READERS},
    "text-column": {"metavar": "NAME"},
    "id-column": {"metavar": "NAME"},
    "encoding": {"metavar": "NAME", "help": "such as utf-8 or cp1251"},
    "sheet": {"metavar": "NAME", "help": "of a workbook"},
    "split": {"metavar": "NAME", "help": "of a data set"},
}


def add_reading_flags(
    parser: argparse.ArgumentParser, of: str = "the input", others: Sequence[str] = ()
) -> None:
    """Each of the `others` inputs gets the same flags behind its own name."""
    examples = ", ".join(f"--{other}-format" for other in others)
    group = parser.add_argument_group(
        f"reading {of} (found without these where unambiguous)",
        f"For other inputs, put their name first: {examples} and so on." if others else None,
    )
    for flag, details in _READING_FLAGS.items():
        group.add_argument(f"--{flag}", **details)
        for other in others:
            hidden: dict[str, Any] = {**details, "help": argparse.SUPPRESS}
            group.add_argument(f"--{other}-{flag}", **hidden)


def add_keep_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--keep-columns",
        nargs="+",
        action="extend",
        default=[],
        metavar="NAME",
        help="copy these columns to the output",
    )


def read_options(args: argparse.Namespace, of: str | None = None) -> ReadOptions:
    """The options of the main input, or of another one that has its own flags."""
    prefix = f"{of}-" if of else ""
    given = {flag: getattr(args, f"{prefix}{flag}".replace("-", "_")) for flag in _READING_FLAGS}
    return ReadOptions(
        format=given["format"],
        text_column=given["text-column"],
        id_column=given["id-column"],
        keep_columns=getattr(args, "keep_columns", ()),
        encoding=given["encoding"],
        part=given["sheet"] or given["split"],
        flag_prefix=prefix,
    )


def input_of(args: argparse.Namespace, name: str) -> Input | None:
    """What was given as `--name`, to be read with the flags that begin with that name."""
    source = getattr(args, name.replace("-", "_"))
    return Input(source, read_options(args, name)) if source else None

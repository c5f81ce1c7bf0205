"""Flags that several subcommands share."""

import argparse
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Literal

from dilbert_hf.data.formats.common import ReadOptions
from dilbert_hf.data.named import resolve
from dilbert_hf.data.reading import READERS, read, read_labeled
from dilbert_hf.data.records import Review
from dilbert_hf.errors import DilbertError
from dilbert_hf.extraction import BACKENDS
from dilbert_hf.training.overrides import with_assignments
from dilbert_hf.training.recipes import DEFAULT_RECIPE, RECIPES, Recipe

CATEGORIES_HELP = "a file of category names, or a comma-separated list"
LABELED_HELP = "labelled reviews: a file, or a named data set such as laptops or restaurants"
TEXT_HELP = "raw reviews: files, folders, - for standard input, or named data sets"
TEXTS: dict[str, Any] = {"nargs": "+", "action": "extend", "metavar": "TEXT"}


def add_command(
    commands: Any, name: str, summary: str, run: Callable[[argparse.Namespace], None]
) -> argparse.ArgumentParser:
    parser = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
    parser.set_defaults(run=run)
    return parser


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


def add_model_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a tagger's folder or Hub id")


def add_inference_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--backend",
        choices=BACKENDS,
        default="torch",
        help="the ONNX ones run what `dilbert export` wrote (default: %(default)s)",
    )
    parser.add_argument("--batch-size", type=positive_int, metavar="N", help="at most N sentences")
    parser.add_argument("--device", help="such as cpu or cuda:1 (default: the best there is)")


def add_recipe_flags(parser: argparse.ArgumentParser, default: str = DEFAULT_RECIPE) -> None:
    parser.add_argument("--recipe", choices=RECIPES, default=default, help="default: %(default)s")
    parser.add_argument("--model", metavar="ID", help="Hub id or folder (default: the recipe's)")
    parser.add_argument("--seed", type=seed, default=0, metavar="N", help="default: 0")


def add_hub_flags(parser: Any) -> None:
    parser.add_argument("--private", action="store_true", help="the repository is to be private")
    parser.add_argument("--revision", metavar="BRANCH", help="push to this branch, made if new")


def add_set_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="STAGE.NAME=VALUE",
        help="change a stage's setting or stock training argument, such as cmlm.alpha=0.15",
    )


def chosen_recipe(args: argparse.Namespace) -> Recipe:
    recipe = with_assignments(RECIPES[args.recipe], args.set)
    return replace(recipe, model=args.model or recipe.model)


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
    )


@contextmanager
def flags_of(name: str) -> Iterator[None]:
    """Errors that advise a reading flag name the one that belongs to this input."""
    try:
        yield
    except DilbertError as error:
        flags = f"--(?=({'|'.join(_READING_FLAGS)})\\b)"
        raise DilbertError(re.sub(flags, f"--{name}-", str(error))) from error


def labeled_input(args: argparse.Namespace, name: Literal["source", "eval"]) -> list[Review]:
    if not (source := getattr(args, name)):
        return []
    with flags_of(name):
        role: Literal["train", "test"] = "train" if name == "source" else "test"
        return labeled_reviews(source, role, read_options(args, name))


def source_texts(args: argparse.Namespace) -> Iterator[str]:
    with flags_of("source-text"):
        yield from texts_of(args.source_text, read_options(args, "source-text"))


def texts_of(sources: Iterable[str], options: ReadOptions) -> Iterator[str]:
    """Only the text, so that labels in a file given as unlabelled can reach nothing."""
    for file in (file for source in sources for file in resolve(source, "text")):
        yield from (review.text for review in read(file, replace(options, labels="ignore")))


def labeled_reviews(
    source: str, role: Literal["train", "test"], options: ReadOptions
) -> list[Review]:
    return [review for file in resolve(source, role) for review in read_labeled(file, options)]


def positive_int(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def seed(text: str) -> int:
    if not text.isdecimal() or int(text) >= 2**32:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 to 2**32 - 1")
    return int(text)


def add_domain_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--target", required=True, help=f"the new domain's {TEXT_HELP}", **TEXTS)
    parser.add_argument("--categories", required=True, help=CATEGORIES_HELP)
    parser.add_argument("--source-text", help="raw reviews of the source domain", **TEXTS)
    parser.add_argument("--source-categories", metavar="CATEGORIES", help="of the source domain")

"""Flags that several subcommands share."""

import argparse
from collections.abc import Callable, Sequence
from typing import Any

from dilbert_hf.errors import SettingError
from dilbert_hf.extraction import BACKENDS
from dilbert_hf.recipes.catalog import DEFAULT_RECIPE, RECIPES

CATEGORIES_HELP = "a categories file (YAML, or plain names), or a comma-separated list"
LABELED_HELP = "labelled reviews: a file, or a named data set such as laptops or restaurants"
TEXT_HELP = "raw reviews: files, folders, - for standard input, or named data sets"
TEXTS: dict[str, Any] = {"nargs": "+", "action": "extend", "metavar": "TEXT"}


def add_command(
    commands: Any, name: str, summary: str, run: Callable[[argparse.Namespace], None]
) -> argparse.ArgumentParser:
    parser = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
    parser.set_defaults(run=run)
    return parser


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
    parser.add_argument(
        "--mentions",
        choices=("judged", "every"),
        help="the terms that carry an opinion (the default), or all; for a tagger from `general`",
    )
    parser.add_argument("--device", help="such as cpu or cuda:1 (default: the best there is)")


def add_recipe_flags(parser: argparse.ArgumentParser, default: str = DEFAULT_RECIPE) -> None:
    parser.add_argument("--recipe", choices=RECIPES, default=default, help="default: %(default)s")
    parser.add_argument("--model", metavar="ID", help="Hub id or folder (default: the recipe's)")
    parser.add_argument("--seed", type=seed, default=0, metavar="N", help="default: 0")


def add_hub_flags(parser: Any) -> None:
    parser.add_argument("--private", action="store_true", help="the repository is to be private")
    parser.add_argument("--revision", metavar="BRANCH", help="push to this branch, made if new")


def add_set_flag(parser: argparse.ArgumentParser, example: str = "cmlm.alpha=0.15") -> None:
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="PART.NAME=VALUE",
        help=f"change a setting or a stock training argument, such as {example}",
    )


def assignments(given: Sequence[str]) -> dict[str, str]:
    """The values of `--set` by name, in the order in which each was last given."""
    values: dict[str, str] = {}
    for assignment in given:
        name, is_assignment, value = assignment.partition("=")
        if not is_assignment:
            raise SettingError(f"--set {assignment}: expected PART.NAME=VALUE")
        values.pop(name, None)
        values[name] = value
    return values


def add_product_flags(parser: argparse.ArgumentParser) -> None:
    names: dict[str, Any] = {"nargs": "+", "action": "extend", "default": [], "metavar": "NAME"}
    parser.add_argument("--product", help="more names of the product itself", **names)
    parser.add_argument("--not-product", help="words that are wrongly taken for them", **names)


def positive_int(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def seed(text: str) -> int:
    if not text.isdecimal() or int(text) >= 2**32:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 to 2**32 - 1")
    return int(text)


def add_language_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--language", metavar="CODE", help="of the reviews, such as es or en,fr (default: detected)"
    )


def add_domain_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--target", required=True, help=f"the new domain's {TEXT_HELP}", **TEXTS)
    parser.add_argument("--categories", help=f"{CATEGORIES_HELP} (default: proposed)")
    parser.add_argument("--source-text", help="raw reviews of the source domain", **TEXTS)
    parser.add_argument("--source-categories", metavar="CATEGORIES", help="of the source domain")

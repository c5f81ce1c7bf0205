"""`dilbert general`"""

import argparse
from typing import Any

from dilbert_hf.cli import options, training
from dilbert_hf.recipes.catalog import DEFAULT_RECIPE, ON_GENERAL


def register(commands: Any) -> None:
    summary = "Train the general tagger that `adapt` starts from, and print its folder."
    parser = options.add_command(commands, "general", summary, run)
    parser.add_argument(
        "--recipe", choices=ON_GENERAL, default=DEFAULT_RECIPE, help="default: %(default)s"
    )
    parser.add_argument("--model", metavar="ID", help="Hub id or folder (default: the recipe's)")
    options.add_set_flag(parser)
    parser.add_argument("--push-to-hub", metavar="REPO_ID", help="upload the result")
    options.add_hub_flags(parser)


def run(args: argparse.Namespace) -> None:
    from dilbert_hf.workflows.general import general_tagger
    from dilbert_hf.workflows.runs import Sharing

    training.keep_freed_memory()
    sharing = Sharing(repo_id=args.push_to_hub, private=args.private, revision=args.revision)
    result = general_tagger(args.recipe, args.model, options.assignments(args.set), sharing)
    training.describe_run(result, folder_is_the_result=True)

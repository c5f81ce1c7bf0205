"""`dilbert adapt`"""

import argparse
import logging
import shlex
from typing import Any

from dilbert_hf.cli import options, reading, training
from dilbert_hf.data.inputs import Input

logger = logging.getLogger(__name__)

_SOURCE_HELP = (
    "labelled reviews of other domains: files, named data sets such as laptops, or `general`, "
    "a mixture of many domains (default: general)"
)


def register(commands: Any) -> None:
    summary = "Train an aspect tagger for a domain without labels. It is left in DIR/model."
    parser = options.add_command(commands, "adapt", summary, run)
    parser.add_argument("--source", nargs="+", metavar="LABELED", help=_SOURCE_HELP)
    options.add_domain_flags(parser)
    training.add_output_flag(parser)
    options.add_recipe_flags(parser)
    options.add_set_flag(parser)
    options.add_language_flag(parser)
    training.add_eval_flag(parser)
    options.add_product_flags(parser)
    training.add_sharing_flags(parser)
    reading.add_reading_flags(parser, of="--target", others=("source", "source-text", "eval"))


def run(args: argparse.Namespace) -> None:
    from dilbert_hf.workflows.adapting import adapt

    training.keep_freed_memory()
    result = adapt(
        Input(args.target, reading.read_options(args)),
        args.categories,
        args.output,
        source=reading.input_of(args, "source"),
        model=args.model,
        recipe=args.recipe,
        settings=options.assignments(args.set),
        seed=args.seed,
        language=args.language,
        source_text=reading.input_of(args, "source-text"),
        source_categories=args.source_categories,
        eval=reading.input_of(args, "eval"),
        product=args.product,
        not_product=args.not_product,
        source_name=args.source_name,
        target_name=args.target_name,
        push_to_hub=args.push_to_hub,
        private=args.private,
        revision=args.revision,
    )
    training.describe_run(result)
    column = ["--text-column", args.text_column] if args.text_column else []
    command = ["dilbert", "extract", str(result.model), args.target[0], *column]
    logger.info("Next: %s --output aspects.jsonl", shlex.join(command))

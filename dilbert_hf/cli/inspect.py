"""`dilbert inspect`"""

import argparse
from typing import Any

from dilbert_hf.cli import options, reading
from dilbert_hf.data.categories import read_categories
from dilbert_hf.data.inputs import Input


def register(commands: Any) -> None:
    summary = "Before any training, see what the categories pick out of the text."
    parser = options.add_command(commands, "inspect", summary, run)
    options.add_domain_flags(parser)
    options.add_recipe_flags(parser)
    options.add_set_flag(parser)
    options.add_product_flags(parser)
    parser.add_argument(
        "--examples", type=options.positive_int, default=5, metavar="N", help="maskings to show"
    )
    reading.add_reading_flags(parser, of="--target", others=("source-text",))


def run(args: argparse.Namespace) -> None:
    from dilbert_hf.lexicon.products import NameCorrections
    from dilbert_hf.recipes.overrides import choose_recipe

    recipe = choose_recipe(args.recipe, args.model, options.assignments(args.set))
    categories = read_categories(args.categories)
    source_categories = read_categories(args.source_categories) if args.source_categories else []

    from dilbert_hf.workflows.inspecting import Inspection

    inspection = Inspection(
        recipe,
        Input(args.target, reading.read_options(args)),
        categories,
        reading.input_of(args, "source-text"),
        source_categories,
        NameCorrections.of(args.product, args.not_product),
        args.examples,
        args.seed,
    )
    print("\n".join(inspection.lines()))

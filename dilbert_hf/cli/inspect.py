"""`dilbert inspect`"""

import argparse
from typing import Any

from dilbert_hf.cli import options, reading
from dilbert_hf.data.categories import read_categories, read_scheme
from dilbert_hf.data.inputs import Input
from dilbert_hf.errors import DilbertError


def register(commands: Any) -> None:
    summary = "See what lands in each category, before training or with a tagger."
    parser = options.add_command(commands, "inspect", summary, run)
    options.add_domain_flags(parser)
    parser.add_argument(
        "--tagger", metavar="MODEL", help="show what this tagger finds, and no more"
    )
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
    scheme = None if args.categories is None else read_scheme(args.categories)
    target = Input(args.target, reading.read_options(args))
    source_categories = read_categories(args.source_categories) if args.source_categories else []

    from dilbert_hf.workflows.inspecting import Inspection, inspect_tagger

    if args.tagger:
        if args.product or args.not_product:
            raise DilbertError(
                "a tagger's product names are fixed; pin the term in the file instead"
            )
        print("\n".join(inspect_tagger(args.tagger, target, scheme, args.seed)))
        return
    inspection = Inspection(
        recipe,
        target,
        scheme,
        reading.input_of(args, "source-text"),
        source_categories,
        NameCorrections.of(args.product, args.not_product),
        args.examples,
        args.seed,
    )
    print("\n".join(inspection.lines()))

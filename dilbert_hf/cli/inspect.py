"""`dilbert inspect`"""

import argparse
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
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
    parser.add_argument(
        "--examples", type=options.positive_int, default=5, metavar="N", help="maskings to show"
    )
    reading.add_reading_flags(parser, of="--target", others=("source-text",))


def run(args: argparse.Namespace) -> None:
    recipe = options.chosen_recipe(args)
    categories = read_categories(args.categories)
    source_categories = read_categories(args.source_categories) if args.source_categories else []

    from dilbert_hf.similarity.table import CategorySimilarity
    from dilbert_hf.training.adapt import gather_text
    from dilbert_hf.training.inspection import describe
    from dilbert_hf.training.run_folder import RunFolder
    from dilbert_hf.training.stages import Domain, run_similarity

    with TemporaryDirectory() as scratch, RunFolder.claim(Path(scratch)) as folder:
        texts = Input(args.target, reading.read_options(args)).texts()
        target = Domain(gather_text(folder, " ".join(args.target), texts), categories)
        domains = [replace(target, categories=[*source_categories, *categories])]
        if args.source_text:
            texts = Input(args.source_text, reading.read_options(args, "source-text")).texts()
            domains.insert(0, Domain(gather_text(folder, " ".join(args.source_text), texts)))
        table = CategorySimilarity.load(run_similarity(folder, domains, recipe.similarity))
        print("\n".join(describe(recipe, table, target, args.examples, args.seed, folder.data)))

"""`dilbert adapt`"""

import argparse
import logging
from typing import Any

from dilbert_hf.cli import options, reading, training
from dilbert_hf.data.categories import read_categories
from dilbert_hf.data.inputs import Input
from dilbert_hf.data.named import dataset_name

logger = logging.getLogger(__name__)


def register(commands: Any) -> None:
    summary = "Train an aspect tagger for a domain without labels. It is left in DIR/model."
    parser = options.add_command(commands, "adapt", summary, run)
    parser.add_argument("--source", required=True, metavar="LABELED", help=options.LABELED_HELP)
    options.add_domain_flags(parser)
    training.add_output_flag(parser)
    options.add_recipe_flags(parser)
    options.add_set_flag(parser)
    training.add_tagger_flags(parser)
    training.add_sharing_flags(parser)
    reading.add_reading_flags(parser, of="--target", others=("source", "source-text", "eval"))


def run(args: argparse.Namespace) -> None:
    recipe = options.chosen_recipe(args)
    categories = read_categories(args.categories)
    source_names = args.source_categories or dataset_name(args.source)
    source_categories = read_categories(source_names) if source_names else []
    labeled, held_out = (
        Input(args.source, reading.read_options(args, "source")).labeled("train"),
        (scored.labeled("test") if (scored := reading.input_of(args, "eval")) else []),
    )
    training.check_sharing(args)
    if (args.source_text or args.source_categories) and not (recipe.cmlm or recipe.cpp):
        logger.warning("Without CMLM or CPP, --source-text and --source-categories are not used.")
    source_texts = (
        Input(args.source_text, reading.read_options(args, "source-text")).texts()
        if args.source_text
        else (r.text for r in labeled)
    )
    target_texts = Input(args.target, reading.read_options(args)).texts()

    from dilbert_hf.training.adapt import adapt, gather_text
    from dilbert_hf.training.run_folder import RunFolder
    from dilbert_hf.training.stages import Domain

    with RunFolder.claim(args.output, **training.names_for_card(args)) as folder:
        target_corpus = gather_text(folder, " ".join(args.target), target_texts, held_out)
        source_name = " ".join(args.source_text or [args.source])
        source_corpus = gather_text(
            folder, source_name, source_texts, held_out, required=bool(args.source_text)
        )
        source, target = Domain(source_corpus, source_categories), Domain(target_corpus, categories)
        tagger = adapt(folder, recipe, labeled, source, target, args.product, args.seed)
        training.finish(args, tagger, held_out)

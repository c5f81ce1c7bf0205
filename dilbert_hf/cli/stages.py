"""`dilbert similarity`, `cmlm`, `cpp` and `finetune`: one stage, with every setting as a flag."""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dilbert_hf.cli import options, reading, training
from dilbert_hf.data.categories import read_categories
from dilbert_hf.data.inputs import Input
from dilbert_hf.data.records import Review
from dilbert_hf.errors import DilbertError
from dilbert_hf.training.overrides import add_flags, flags_from_yaml, with_flags
from dilbert_hf.training.recipes import RECIPES

if TYPE_CHECKING:
    from dilbert_hf.data.corpus import Corpus
    from dilbert_hf.similarity.table import CategorySimilarity
    from dilbert_hf.training.run_folder import RunFolder

_STOCK_FLAGS = "Any flag of transformers' TrainingArguments is taken too, such as --learning_rate."


def register(commands: Any) -> None:
    parser = _add_stage(commands, "similarity", "Score words against categories.", _similarity)
    parser.add_argument("--text", required=True, help=options.TEXT_HELP, **options.TEXTS)
    parser.add_argument("--categories", required=True, help=options.CATEGORIES_HELP)
    parser.add_argument("--recipe", choices=RECIPES, default="paper", help="default: paper")

    parser = _add_stage(commands, "cmlm", "Train a masked LM on category-like words.", _cmlm)
    parser.add_argument("--text", required=True, help=options.TEXT_HELP, **options.TEXTS)
    _add_training_flags(parser)

    parser = _add_stage(commands, "cpp", "Train category proxy prediction.", _cpp)
    parser.add_argument("--text", required=True, help=options.TEXT_HELP, **options.TEXTS)
    _add_training_flags(parser)

    parser = _add_stage(commands, "finetune", "Train the tagger on source labels.", _finetune)
    parser.add_argument("--source", required=True, metavar="LABELED", help=options.LABELED_HELP)
    parser.add_argument(
        "--target", help="raw reviews, if the target ratio is above 0", **options.TEXTS
    )
    training.add_tagger_flags(parser)
    _add_training_flags(parser)


def _add_stage(
    commands: Any, name: str, summary: str, run: Callable[[argparse.Namespace], None]
) -> argparse.ArgumentParser:
    folder = "model" if name == "finetune" else name
    parser = options.add_command(commands, name, f"{summary} Writes DIR/{folder}.", run)
    parser.set_defaults(stage=name, extra_flags=[])
    training.add_output_flag(parser)
    parser.add_argument("--config", metavar="YAML", help="settings as 'name: value'; flags win")
    group = parser.add_argument_group("settings (default: the recipe's)")
    add_flags(group, type(getattr(RECIPES["paper"], name)), skip=("text", "scoring"))
    others = ("source", "eval") if name == "finetune" else ()
    reading.add_reading_flags(parser, of="raw reviews", others=others)
    return parser


def _add_training_flags(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _STOCK_FLAGS
    parser.add_argument("--similarity", metavar="TABLE", help="DIR/similarity of an earlier run")
    parser.add_argument("--categories", help="use these of the table's categories (default: all)")
    options.add_recipe_flags(parser, default="paper")
    training.add_sharing_flags(parser)


def _settings(args: argparse.Namespace) -> Any:
    settings = getattr(RECIPES[args.recipe], args.stage) or getattr(RECIPES["paper"], args.stage)
    if args.config:
        settings = with_flags(settings, flags_from_yaml(args.config), args.config)
    given = {s.name: getattr(args, s.name) for s in fields(settings) if hasattr(args, s.name)}
    given.pop("text", None)  # here that flag names the files
    return replace(with_flags(settings, args.extra_flags, f"dilbert {args.stage}"), **given)


def _table(folder: "RunFolder", args: argparse.Namespace) -> "CategorySimilarity":
    from dilbert_hf.training.adapt import load_table

    if not args.similarity:
        raise DilbertError(f"{args.stage} needs --similarity, which `dilbert similarity` writes")
    table = load_table(folder, Path(args.similarity))
    return table.select(read_categories(args.categories)) if args.categories else table


def _corpus(
    folder: "RunFolder", args: argparse.Namespace, files: list[str], held_out: Sequence[Review] = ()
) -> "Corpus":
    from dilbert_hf.training.adapt import gather_text

    texts = Input(files, reading.read_options(args)).texts()
    return gather_text(folder, " ".join(files), texts, held_out)


def _model(args: argparse.Namespace) -> str:
    return args.model or RECIPES[args.recipe].model


def _similarity(args: argparse.Namespace) -> None:
    settings, categories = _settings(args), read_categories(args.categories)

    from dilbert_hf.training.run_folder import RunFolder
    from dilbert_hf.training.stages import Domain, run_similarity

    with RunFolder.claim(args.output) as folder:
        run_similarity(folder, [Domain(_corpus(folder, args, args.text), categories)], settings)


def _cmlm(args: argparse.Namespace) -> None:
    settings = _settings(args)
    training.check_sharing(args)

    from dilbert_hf.training.run_folder import RunFolder
    from dilbert_hf.training.stages import Domain, run_cmlm

    with RunFolder.claim(args.output, **training.names_for_card(args)) as folder:
        table = _table(folder, args) if settings.strategy == "category" else None
        domains = [Domain(_corpus(folder, args, args.text))]
        training.finish(args, run_cmlm(folder, _model(args), domains, table, settings, args.seed))


def _cpp(args: argparse.Namespace) -> None:
    settings = _settings(args)
    training.check_sharing(args)

    from dilbert_hf.training.run_folder import RunFolder
    from dilbert_hf.training.stages import run_cpp

    with RunFolder.claim(args.output, **training.names_for_card(args)) as folder:
        table, corpus = _table(folder, args), _corpus(folder, args, args.text)
        training.finish(args, run_cpp(folder, _model(args), corpus, table, settings, args.seed))


def _finetune(args: argparse.Namespace) -> None:
    settings = _settings(args)
    if bool(settings.target_ratio) != bool(args.target) or (args.product and not args.target):
        raise DilbertError("--target, --product and a --target-ratio above 0 go together")
    categories = read_categories(args.categories) if args.categories else []
    labeled = Input(args.source, reading.read_options(args, "source")).labeled("train")
    held_out = scored.labeled("test") if (scored := reading.input_of(args, "eval")) else []
    training.check_sharing(args)

    from dilbert_hf.training.run_folder import RunFolder
    from dilbert_hf.training.stages import run_finetune
    from dilbert_hf.training.tagger_data import UnlabeledTarget

    with RunFolder.claim(args.output, **training.names_for_card(args)) as folder:
        table = _table(folder, args) if args.target or args.similarity else None
        target = None
        if table and args.target:
            corpus = _corpus(folder, args, args.target, held_out)
            target = UnlabeledTarget(corpus, table, args.product)
        names = table.categories if table else categories
        tagger = run_finetune(folder, _model(args), labeled, names, settings, args.seed, target)
        training.finish(args, tagger, held_out)

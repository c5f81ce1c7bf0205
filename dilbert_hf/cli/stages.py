"""`dilbert similarity`, `cmlm`, `cpp` and `finetune`: one stage, with every setting as a flag."""

import argparse
import logging
from collections.abc import Callable
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, Literal, get_args, get_origin, get_type_hints

from dilbert_hf.cli import options, reading, training
from dilbert_hf.data.categories import read_categories
from dilbert_hf.data.inputs import Input
from dilbert_hf.errors import SettingError
from dilbert_hf.recipes.catalog import RECIPES
from dilbert_hf.recipes.settings import LexiconSettings, Recipe

logger = logging.getLogger(__name__)

_STOCK_FLAGS = "Any flag of transformers' TrainingArguments is taken too, such as --learning_rate."
_NOT_FLAGS = ("trainer", "text", "scoring")  # the last two choose between two domains


def register(commands: Any) -> None:
    parser = _add_stage(commands, "similarity", "Score words against categories.", _similarity)
    parser.add_argument("--text", required=True, help=options.TEXT_HELP, **options.TEXTS)
    parser.add_argument("--categories", required=True, help=options.CATEGORIES_HELP)
    parser.add_argument("--recipe", choices=RECIPES, default="paper", help="default: paper")
    parser.set_defaults(model=None)

    parser = _add_stage(commands, "cmlm", "Train a masked LM on category-like words.", _pretrain)
    parser.add_argument("--text", required=True, help=options.TEXT_HELP, **options.TEXTS)
    _add_training_flags(parser)

    parser = _add_stage(commands, "cpp", "Train category proxy prediction.", _pretrain)
    parser.add_argument("--text", required=True, help=options.TEXT_HELP, **options.TEXTS)
    _add_training_flags(parser)

    parser = _add_stage(commands, "finetune", "Train the tagger on source labels.", _finetune)
    parser.add_argument("--source", required=True, metavar="LABELED", help=options.LABELED_HELP)
    parser.add_argument(
        "--target", help="raw reviews, if the target ratio is above 0", **options.TEXTS
    )
    _add_setting_flags(parser.add_argument_group("adapting from the lexicon"), LexiconSettings)
    training.add_eval_flag(parser)
    options.add_product_flags(parser)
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
    _add_setting_flags(group, type(getattr(RECIPES["paper"], name)))
    others = ("source", "eval") if name == "finetune" else ()
    reading.add_reading_flags(parser, of="raw reviews", others=others)
    return parser


def _add_training_flags(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _STOCK_FLAGS
    parser.add_argument(
        "--similarity", type=Path, metavar="TABLE", help="DIR/similarity of an earlier run"
    )
    parser.add_argument("--categories", help="use these of the table's categories (default: all)")
    options.add_recipe_flags(parser, default="paper")
    training.add_sharing_flags(parser)


def _add_setting_flags(group: Any, settings_class: type) -> None:
    """A flag that is given leaves its text under the name `.setting`."""
    kinds = get_type_hints(settings_class)
    for setting in fields(settings_class):
        if setting.name in _NOT_FLAGS:
            continue
        kind, names = kinds[setting.name], [setting.name, setting.metadata.get("former_name")]
        details: dict[str, Any] = {"metavar": "VALUE"}
        if kind is bool:
            details = {"nargs": "?", "const": True, "metavar": "BOOL"}
        elif get_origin(kind) is Literal:
            details = {"choices": get_args(kind)}
        flags = (f"--{x}" for name in filter(None, names) for x in (name.replace("_", "-"), name))
        group.add_argument(
            *dict.fromkeys(flags),
            dest=f".{setting.name}",
            default=argparse.SUPPRESS,
            help=setting.metadata["help"],
            **details,
        )


def _stock_arguments(flags: list[str]) -> dict[str, Any]:
    from transformers import HfArgumentParser, TrainingArguments

    parser = HfArgumentParser([TrainingArguments], allow_abbrev=False, exit_on_error=False)
    unset = object()  # argparse gives no default to an attribute that is already there
    values = argparse.Namespace(**{setting.name: unset for setting in fields(TrainingArguments)})
    try:
        _, unknown = parser.parse_known_args(flags, values)
    except argparse.ArgumentError as error:
        raise SettingError(str(error)) from None
    if unknown:
        raise SettingError(f"unrecognized arguments: {' '.join(unknown)}")
    return {name: value for name, value in vars(values).items() if value is not unset}


def _recipe(args: argparse.Namespace) -> Recipe:
    from dilbert_hf.recipes.overrides import choose_recipe, read_settings, with_settings

    def with_values(recipe: Recipe, values: dict[str, Any]) -> Recipe:
        return with_settings(recipe, {f"{args.stage}.{name}": x for name, x in values.items()})

    switch = {args.stage: "on"} if args.stage in ("cmlm", "cpp") else {}
    recipe = choose_recipe(args.recipe, args.model, switch)
    if args.stage == "finetune" and args.model:
        from dilbert_hf.training.continuing import EarlierTagger

        if earlier := EarlierTagger.of(args.model):
            recipe = replace(recipe, finetune=earlier.settings(recipe.finetune))
    if args.config:
        values = read_settings(args.config)
        try:
            recipe = with_values(recipe, values)
        except SettingError as error:
            raise SettingError(f"{args.config}: {error}") from None
    own = {name[1:]: value for name, value in vars(args).items() if name.startswith(".")}
    return with_values(
        recipe, (_stock_arguments(args.extra_flags) if args.extra_flags else {}) | own
    )


def _job(args: argparse.Namespace) -> Any:
    recipe, categories = _recipe(args), read_categories(args.categories) if args.categories else []

    from dilbert_hf.workflows.runs import Sharing
    from dilbert_hf.workflows.stages import Job

    training.keep_freed_memory()
    hub = args.push_to_hub, args.private, args.revision
    sharing = Sharing(args.source_name, args.target_name, *hub)
    return Job(recipe, args.output, args.seed, sharing, args.similarity, categories)


def _similarity(args: argparse.Namespace) -> None:
    settings, categories = _recipe(args).similarity, read_categories(args.categories)

    from dilbert_hf.workflows.stages import similarity

    text = Input(args.text, reading.read_options(args))
    logger.info("Saved in %s.", similarity(text, categories, settings, args.output))


def _pretrain(args: argparse.Namespace) -> None:
    job, text = _job(args), Input(args.text, reading.read_options(args))

    from dilbert_hf.workflows import stages

    training.describe_run(getattr(stages, args.stage)(job, text, getattr(job.recipe, args.stage)))


def _finetune(args: argparse.Namespace) -> None:
    job = _job(args)

    from dilbert_hf.lexicon.products import NameCorrections
    from dilbert_hf.workflows.stages import finetune

    source = Input(args.source, reading.read_options(args, "source"))
    text = Input(args.target, reading.read_options(args)) if args.target else None
    names = NameCorrections.of(args.product, args.not_product)
    training.describe_run(finetune(job, source, text, reading.input_of(args, "eval"), names))

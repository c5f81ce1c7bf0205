"""`dilbert similarity`, `cmlm`, `cpp` and `finetune`: one stage, with every setting as a flag."""

import argparse
import inspect
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args, get_origin, get_type_hints

from dilbert_hf.data.inputs import Input
from dilbert_hf.errors import SettingError
from dilbert_hf.packaged import model_named
from dilbert_hf.recipes.catalog import RECIPES, WITHOUT_GENERAL
from dilbert_hf.recipes.overrides import choose_recipe, read_settings, with_settings
from dilbert_hf.recipes.settings import LexiconSettings, Recipe

if TYPE_CHECKING:
    from dilbert_hf.workflows.runs import Run
    from dilbert_hf.workflows.stages import Job

_STOCK_FLAGS = "Any flag of transformers' TrainingArguments is taken too, such as --learning_rate."
_NOT_FLAGS = ("trainer", "text", "scoring")  # the last two choose between two domains
_OF_THE_LEXICON = {setting.name for setting in fields(LexiconSettings)}


def similarity(text: Input, categories: str, **options: Any) -> None:
    _job("similarity", categories=categories, **options).similarity(text)


def cmlm(text: Input, **options: Any) -> "Run":
    return _job("cmlm", **options).cmlm(text)


def cpp(text: Input, **options: Any) -> "Run":
    return _job("cpp", **options).cpp(text)


def finetune(
    source: Input,
    target: Input | None = None,
    eval: Input | None = None,
    product: Iterable[str] = (),
    not_product: Iterable[str] = (),
    **options: Any,
) -> "Run":
    from dilbert_hf.lexicon.products import NameCorrections

    names = NameCorrections.of(product, not_product)
    return _job("finetune", **options).finetune(source, target, eval, names)


def _job(
    _stage: str,
    output: Path,
    recipe: str = "paper",
    config: str | None = None,
    model: str | None = None,
    seed: int = 0,
    similarity: Path | None = None,
    categories: str | None = None,
    _flags: Sequence[str] = (),
    **options: Any,
) -> "Job":
    """`options` are those of `Sharing`, and the stage's settings with a dot before each name."""
    own = {name[1:]: options.pop(name) for name in list(options) if name.startswith(".")}
    chosen = _recipe(_stage, recipe, model)
    if config:
        values = read_settings(config)
        try:
            chosen = _with_values(chosen, _stage, values)
        except SettingError as error:
            raise SettingError(f"{config}: {error}") from None
    chosen = _with_values(chosen, _stage, (_stock_arguments(_flags) if _flags else {}) | own)

    from dilbert_hf.workflows.runs import Sharing
    from dilbert_hf.workflows.stages import Job

    return Job(chosen, output, Sharing(**options), seed, similarity, categories)


def further_parameters(stage: str) -> list[inspect.Parameter]:
    """Those that a stage's function hands on."""
    from dilbert_hf.workflows.runs import Sharing

    common = inspect.signature(_job).parameters
    if stage == "similarity":
        return [common[name] for name in ("output", "recipe", "config")]
    return [*common.values(), *inspect.signature(Sharing).parameters.values()]


def add_setting_flags(parser: argparse.ArgumentParser, stage: str) -> None:
    parser.epilog = None if stage == "similarity" else _STOCK_FLAGS
    group = parser.add_argument_group("settings (default: the recipe's)")
    parts = [type(getattr(RECIPES["paper"], stage)), *[LexiconSettings] * (stage == "finetune")]
    for part in parts:
        kinds = get_type_hints(part)
        for setting in (x for x in fields(part) if x.name not in _NOT_FLAGS):
            name, details = setting.name, dict[str, Any](metavar="VALUE")
            if kinds[name] is bool:
                details = {"nargs": "?", "const": True, "metavar": "BOOL"}
            elif get_origin(kinds[name]) is Literal:
                details = {"choices": get_args(kinds[name])}
            flags = dict.fromkeys([f"--{name.replace('_', '-')}", f"--{name}"])
            group.add_argument(*flags, dest=f".{name}", help=setting.metadata["help"], **details)


def _recipe(stage: str, name: str, model: str | None) -> Recipe:
    """A single stage has no general mixture."""
    switch = {stage: "on"} if stage in ("cmlm", "cpp") else {}
    model = model and model_named(model)
    recipe = choose_recipe(WITHOUT_GENERAL.get(name, name), model, switch)
    if stage == "finetune" and model:
        from dilbert_hf.training.earlier_tagger import EarlierTagger

        if earlier := EarlierTagger.of(model):
            return replace(recipe, finetune=earlier.settings(recipe.finetune))
    return recipe


def _with_values(recipe: Recipe, stage: str, values: Mapping[str, Any]) -> Recipe:
    def part(name: str) -> str:
        is_lexicons = stage == "finetune" and name.replace("-", "_") in _OF_THE_LEXICON
        return "lexicon" if is_lexicons else stage

    return with_settings(recipe, {f"{part(name)}.{name}": value for name, value in values.items()})


def _stock_arguments(flags: Sequence[str]) -> dict[str, Any]:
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

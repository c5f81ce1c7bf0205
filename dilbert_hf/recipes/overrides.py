"""Changing a recipe by names such as `finetune.max_steps`. An unknown name is an error."""

import json
import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import fields, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar, get_args, get_type_hints

import yaml
from pydantic import TypeAdapter, ValidationError

from dilbert_hf.errors import SettingError
from dilbert_hf.recipes.catalog import RECIPES, across_languages
from dilbert_hf.recipes.settings import (
    CmlmSettings,
    CppSettings,
    Recipe,
    Settings,
    StageSettings,
)
from dilbert_hf.text.languages import is_foreign

_Part = TypeVar("_Part", bound=Settings)

_NO_PARTS = ("name", "model", "languages", "packaged")
_PARTS = [part.name for part in fields(Recipe) if part.name not in _NO_PARTS]
_SWITCHED = {"cmlm": CmlmSettings, "cpp": CppSettings}
_NO_VALIDATION = "stages hold no data out; score a checkpoint with `dilbert evaluate`"
_REFUSED_PREFIXES = {
    ("output_dir", "seed", "data_seed"): "use --output and --seed",
    ("push_to_hub", "hub_"): "use --push-to-hub REPO_ID or `dilbert push`",
    ("resume_from_checkpoint",): "run the same command again to resume",
    ("eval_strategy", "eval_on_start", "do_eval", "load_best_model_at_end"): _NO_VALIDATION,
    ("remove_unused_columns", "label_smoothing_factor"): "the stages' losses depend on it",
}


def choose_recipe(
    name: str,
    model: str | os.PathLike[str] | None = None,
    settings: Mapping[str, Any] | None = None,
    languages: Sequence[str] = (),
) -> Recipe:
    if name not in RECIPES:
        raise SettingError(f"no recipe {name!r}; there are {', '.join(RECIPES)}")
    recipe = across_languages(RECIPES[name], languages) if is_foreign(languages) else RECIPES[name]
    changed = replace(with_settings(recipe, settings or {}), model=os.fspath(model or recipe.model))
    is_same = (changed.model, changed.general) == (recipe.model, recipe.general)
    return changed if is_same and not changed.pretrains else replace(changed, packaged=None)


def with_settings(recipe: Recipe, settings: Mapping[str, Any]) -> Recipe:
    """Apply `{"cmlm.alpha": 0.15, "cpp": "off"}`. A value may be text, as on a command line."""
    for name in sorted(settings, key=lambda name: name not in _SWITCHED):
        try:
            change = _switched if name in _SWITCHED else _changed
            recipe = replace(recipe, **change(recipe, name, settings[name]))
        except SettingError as error:
            raise SettingError(f"{name}={settings[name]}: {error}") from None
    return recipe


def with_own_settings(part: str, settings: _Part, changes: Mapping[str, Any]) -> _Part:
    """As `with_settings`, for a part that belongs to no recipe."""
    for full_name, value in changes.items():
        try:
            if not full_name.startswith(f"{part}."):
                raise SettingError(f"expected {part}.NAME")
            settings = _with_value(settings, full_name.partition(".")[2].replace("-", "_"), value)
        except SettingError as error:
            raise SettingError(f"{full_name}={value}: {error}") from None
    return settings


def read_settings(path: str) -> dict[str, Any]:
    try:
        values = yaml.safe_load(Path(path).read_bytes()) or {}
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise SettingError(f"{path}, line {line}: bad YAML: {error.problem}") from None
    except yaml.YAMLError:
        raise SettingError(f"{path}: is not text in UTF-8 or UTF-16") from None
    if not isinstance(values, dict):
        raise SettingError(f"{path}: expected lines of the form 'name: value'")
    return {str(name): value for name, value in values.items()}


def _switched(recipe: Recipe, stage: str, value: Any) -> dict[str, Any]:
    is_on = _converted(value, bool)
    return {stage: (getattr(recipe, stage) or _SWITCHED[stage]()) if is_on else None}


def _changed(recipe: Recipe, full_name: str, value: Any) -> dict[str, Any]:
    part, _, name = full_name.replace("-", "_").partition(".")
    if part not in _PARTS or not name:
        raise SettingError(f"expected PART.NAME, where PART is one of {', '.join(_PARTS)}")
    settings: Settings | None = getattr(recipe, part)
    if settings is None:
        advice = f"set {part}=on" if part in _SWITCHED else "it goes with the source `general`"
        raise SettingError(f"the recipe lacks {part}; {advice}")
    return {part: _with_value(settings, name, value)}


def _with_value(settings: _Part, name: str, value: Any) -> _Part:
    own = get_type_hints(type(settings))
    own.pop("trainer", None)
    if name in own:
        return replace(settings, **{name: _converted(value, own[name])})
    if not isinstance(settings, StageSettings):
        raise _unknown(name, own)
    trainer = {**settings.trainer, name: _training_argument(name, value, own)}
    if name == "num_train_epochs":
        trainer.pop("max_steps", None)  # which would win over it
    return replace(settings, trainer=trainer)


def _training_argument(name: str, value: Any, own_names: Collection[str]) -> Any:
    from transformers import TrainingArguments

    stock = {setting.name: setting.type for setting in fields(TrainingArguments) if setting.init}
    if name not in stock:
        raise _unknown(name, [*own_names, *stock])
    if value is False and name.endswith("_strategy"):  # YAML reads `no` as false
        value = "no"
    value = _converted(value, stock[name])
    for prefixes, advice in _REFUSED_PREFIXES.items():
        if name.startswith(prefixes) and value is not False and value != "no":
            raise SettingError(f"cannot be set here: {advice}")
    # transformers changes a mapping in place, and takes it as JSON too.
    return json.dumps(value) if isinstance(value, dict) else value


def _converted(value: Any, kind: Any) -> Any:
    kinds = get_args(kind)
    if type(None) in kinds and str not in kinds and str(value).lower() == "none":
        return None
    try:
        given = os.fspath(value) if isinstance(value, os.PathLike) else value
        return TypeAdapter(kind).validate_python(given)
    except ValidationError as error:
        raise SettingError(error.errors()[0]["msg"].replace("Input", "it", 1)) from None


def _unknown(name: str, known: Collection[str]) -> SettingError:
    guesses = get_close_matches(name, known, n=1)
    return SettingError("no such setting" + "".join(f"; did you mean {x}?" for x in guesses))

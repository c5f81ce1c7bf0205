"""Changing a recipe's settings from flags, `--set` and YAML. Unknown names are errors."""

import argparse
import json
import typing
from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from typing import Any, NoReturn, TypeVar

import yaml

from dilbert_hf.data.files import open_input
from dilbert_hf.errors import DilbertError
from dilbert_hf.training.recipes import (
    CmlmSettings,
    CppSettings,
    Recipe,
    SimilaritySettings,
    StageSettings,
)

Settings = TypeVar("Settings", bound=StageSettings | SimilaritySettings)

STAGES = ("similarity", "cmlm", "cpp", "finetune")

_SWITCHES: dict[str, dict[str, Any]] = {
    "cmlm=on": {"cmlm": CmlmSettings()},
    "cmlm=off": {"cmlm": None},
    "cpp=on": {"cpp": CppSettings()},
    "cpp=off": {"cpp": None},
}
_NO_VALIDATION = "stages hold no data out; score a checkpoint with `dilbert evaluate`"
_REFUSED_PREFIXES = {
    ("output_dir", "seed", "data_seed"): "use --output and --seed",
    ("push_to_hub", "hub_"): "use --push-to-hub REPO_ID or `dilbert push`",
    ("resume_from_checkpoint",): "run the same command again to resume",
    ("eval_strategy", "eval_on_start", "do_eval", "load_best_model_at_end"): _NO_VALIDATION,
    ("remove_unused_columns", "label_smoothing_factor"): "the stages' losses depend on it",
}


def add_flags(parser: Any, settings_class: type, skip: Sequence[str] = ()) -> None:
    """A flag for each of a stage's own settings. One that is not given leaves no attribute."""
    hints = typing.get_type_hints(settings_class)
    for setting in fields(settings_class):
        if setting.name not in ("trainer", *skip):
            spellings = dict.fromkeys([f"--{setting.name.replace('_', '-')}", f"--{setting.name}"])
            parser.add_argument(
                *spellings,
                default=argparse.SUPPRESS,
                help=setting.metadata.get("help"),
                **_conversion(hints[setting.name]),
            )


def with_flags(settings: Settings, flags: Sequence[str], origin: str) -> Settings:
    """Flags name the stage's own settings or, for a training stage, stock `TrainingArguments`."""

    def refuse(message: str) -> NoReturn:
        raise DilbertError(f"{origin}: {message}")

    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.error = refuse  # type: ignore[method-assign]
    add_flags(parser, type(settings))
    own, rest = parser.parse_known_args(flags)
    changes = vars(own)
    if rest:
        if not isinstance(settings, StageSettings):
            refuse(f"unknown setting {rest[0]}")
        given, trainer = _training_arguments(rest, refuse), dict(settings.trainer)
        if "num_train_epochs" in given:
            trainer.pop("max_steps", None)  # which would win over it
        changes["trainer"] = {**trainer, **given}
    try:
        return replace(settings, **changes)
    except DilbertError as error:
        refuse(str(error))


def with_assignments(recipe: Recipe, assignments: Sequence[str]) -> Recipe:
    """Apply assignments such as `cmlm.alpha=0.15`, `finetune.max_steps=50` and `cpp=off`."""
    for assignment in assignments:
        if assignment in _SWITCHES:
            recipe = replace(recipe, **_SWITCHES[assignment])
            continue
        stage, _, setting = assignment.partition(".")
        if stage not in STAGES or "=" not in setting:
            raise DilbertError(
                f"--set {assignment}: expected STAGE.NAME=VALUE, a stage of {STAGES}"
            )
        if (settings := getattr(recipe, stage)) is None:
            raise DilbertError(f"--set {assignment}: the recipe lacks {stage}; --set {stage}=on")
        changed: dict[str, Any] = {stage: with_flags(settings, [f"--{setting}"], "--set")}
        recipe = replace(recipe, **changed)
    return recipe


def flags_from_yaml(path: str) -> list[str]:
    """A YAML mapping as flags. Going through the flag parser makes `5e-5` a number."""
    with open_input(path) as file:
        try:
            values = yaml.safe_load("".join(file.blocks())) or {}
        except yaml.YAMLError as error:
            line = getattr(getattr(error, "problem_mark", None), "line", 0) + 1
            raise file.error(line, f"bad YAML: {getattr(error, 'problem', 'unreadable')}") from None
    if not isinstance(values, dict):
        raise DilbertError(f"{path}: expected lines of the form 'name: value'")
    flags = []
    for name, value in values.items():
        if isinstance(value, list):
            flags += [f"--{name}", *map(str, value)]
        elif value is False and str(name).endswith("_strategy"):  # YAML reads `no` as false
            flags.append(f"--{name}=no")
        else:
            flags.append(f"--{name}={json.dumps(value) if isinstance(value, dict) else value}")
    return flags


def _training_arguments(flags: Sequence[str], refuse: Callable[[str], NoReturn]) -> dict[str, Any]:
    from transformers import HfArgumentParser, TrainingArguments

    parser: Any = HfArgumentParser([TrainingArguments], add_help=False, allow_abbrev=False)
    parser.error = refuse
    unset = object()  # argparse gives no default to an attribute that is already there
    values = argparse.Namespace(**{setting.name: unset for setting in fields(TrainingArguments)})
    parser.parse_args(flags, values)
    given = {name: value for name, value in vars(values).items() if value is not unset}
    for prefixes, advice in _REFUSED_PREFIXES.items():
        for name, value in given.items():
            if name.startswith(prefixes) and value is not False and value != "no":
                refuse(f"{name} cannot be set here: {advice}")
    return given


def _conversion(hint: Any) -> dict[str, Any]:
    if typing.get_origin(hint) is typing.Literal:
        return {"choices": typing.get_args(hint)}
    if hint is bool:
        return {"type": boolean, "nargs": "?", "const": True, "metavar": "BOOL"}
    kind, *optional = typing.get_args(hint) or [hint]

    def convert(text: str) -> Any:
        return None if optional and text.lower() == "none" else kind(text)

    convert.__name__ = kind.__name__  # argparse puts this in its error message
    return {"type": convert, "metavar": kind.__name__.upper()}


def boolean(text: str) -> bool:
    return ("false", "true").index(text.lower()) == 1

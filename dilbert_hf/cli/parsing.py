"""A command's flags from its function's signature, and its arguments from those flags."""

import argparse
import inspect
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any

from dilbert_hf.cli.commands import Command
from dilbert_hf.cli.flags import FLAGS, Flag
from dilbert_hf.data.formats.common import ReadOptions
from dilbert_hf.data.inputs import Input
from dilbert_hf.data.reading import READERS
from dilbert_hf.errors import SettingError

_READING: dict[str, Flag] = {
    "format": {"choices": READERS},
    "text_column": {"metavar": "NAME", "action": "append", "help": "once for each column"},
    "id_column": {"metavar": "NAME"},
    "encoding": FLAGS["encoding"],
    "sheet": FLAGS["sheet"],
    "split": {"metavar": "NAME", "help": "of a data set"},
}


def function_of(command: Command) -> Callable[..., Any]:
    module, name = command.function.split(":")
    return getattr(import_module(f"dilbert_hf.{module}"), name)


def add_flags(parser: argparse.ArgumentParser, command: Command) -> None:
    """A flag that is left out is not passed, so the function's own default holds."""
    parameters = list(inspect.signature(function_of(command)).parameters.values())
    if command.stage:
        from dilbert_hf.cli import stages

        parameters += stages.further_parameters(command.stage)
        stages.add_setting_flags(parser, command.stage)
    for place, parameter in enumerate(parameters):
        if parameter.kind != parameter.VAR_KEYWORD and not parameter.name.startswith("_"):
            flag = FLAGS[parameter.name] | command.flags.get(parameter.name, {})
            _add(parser, parameter, flag, is_positional=place < command.positional)
    if command.show == "scores":
        parser.add_argument("--json", action="store_true", help="print JSON, with scores 0 to 1")
    if command.inputs:
        _add_reading_flags(parser, command)


def arguments_of(values: dict[str, Any], command: Command) -> dict[str, Any]:
    """Each input goes with its own reading flags, and `--set` becomes a dictionary."""
    arguments = dict(values)
    for place, name in enumerate(command.inputs):
        prefix = f"{name}_" if place else ""
        given = {flag: arguments.pop(f"{prefix}{flag}", None) for flag in _READING}
        sheet, split = given.pop("sheet"), given.pop("split")
        kept = () if place else arguments.pop("keep_columns", ())
        options = ReadOptions(
            **given, part=sheet or split, keep_columns=kept, flag_prefix=prefix.replace("_", "-")
        )
        if name in arguments:
            arguments[name] = Input(arguments[name], options)
    if "settings" in arguments:
        arguments["settings"] = assignments(arguments["settings"])
    return arguments


def assignments(given: Sequence[str]) -> dict[str, str]:
    """The values of `--set` by name, in the order in which each was last given."""
    values: dict[str, str] = {}
    for assignment in given:
        name, is_assignment, value = assignment.partition("=")
        if not is_assignment:
            raise SettingError(f"--set {assignment}: expected PART.NAME=VALUE")
        values.pop(name, None)
        values[name] = value
    return values


def _add(parser: Any, parameter: inspect.Parameter, flag: Flag, is_positional: bool) -> None:
    is_required = parameter.default is parameter.empty
    if not is_required and parameter.default:
        flag["help"] += f" (default: {parameter.default})"
    if is_positional:
        parser.add_argument(parameter.name, **flag | ({} if is_required else {"nargs": "?"}))
    else:
        names = flag.pop("names", [_spelt(parameter.name)])
        parser.add_argument(*names, dest=parameter.name, **{"required": is_required, **flag})


def _add_reading_flags(parser: argparse.ArgumentParser, command: Command) -> None:
    main, *others = command.inputs
    examples = ", ".join(_spelt(f"{other}_format") for other in others)
    group: Any = parser.add_argument_group(
        f"reading `{main}` (found without these where unambiguous)",
        f"For other inputs, put their name first: {examples} and so on." if others else None,
    )
    for name, flag in _READING.items():
        group.add_argument(_spelt(name), **flag)
        for other in others:
            group.add_argument(_spelt(f"{other}_{name}"), **flag | {"help": argparse.SUPPRESS})
    if command.keeps_columns:
        meaning = "copy these columns to the output"
        group.add_argument("--keep-columns", **FLAGS["product"] | {"help": meaning})


def _spelt(name: str) -> str:
    return f"--{name.replace('_', '-')}"

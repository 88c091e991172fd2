"""Turns a function of a `RunConfig` into a command with an option for each common setting."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from ..schemas.config import load_config
from ..schemas.data_options import DataOptions
from . import data_options

Command = Callable[..., None]


def _option(kind: type, text: str, panel: str | None, *names: str) -> Any:
    return Annotated[kind | None, typer.Option(*names, help=text, rich_help_panel=panel)]


DATA = {
    name: getattr(data_options, name.title().replace("_", ""))
    for name in DataOptions.model_fields
    if name != "data"
}
MODEL = {
    "goal": _option(
        str, "encode (default), hash, detect, denoise, generate or visualize.", "Model"
    ),
    "model": _option(str, "Presets, such as sparse,denoising.", "Model"),
    "code_size": _option(int, "Numbers in a code.", "Model"),
    "bits": _option(int, "Bits in a hash.", "Model"),
    "clean": _option(bool, "The training data holds no anomalies.", "Model", "--clean"),
    "false_alarm_rate": _option(float, "The share of normal rows to flag (0.01).", "Model"),
    "epochs": _option(int, "Passes over the rows. Else it stops by itself.", "Model"),
    "time_budget": _option(float, "The most seconds to train for.", "Model"),
    "seed": _option(int, "Fixes the weights and noise, never the split.", "Model"),
}
WORKSPACE = {
    "workspace": _option(Path, "The workspace (diabolo-workspace).", None, "--workspace", "-w"),
}
PUSH = {
    "name": _option(str, "The served model's name (model).", None),
    "force": _option(bool, "Push a model that the gate refused.", None, "--force"),
}
_SOURCES = {
    "data": Annotated[str | None, typer.Argument(help="A file, a folder or a glob.")],
    "config_file": _option(Path, "A YAML file of settings. Options win over it.", None, "--config"),
    "assignments": _option(list[str], "Any setting, as key=value. May be repeated.", None, "--set"),
}


def with_settings(options: dict[str, Any]) -> Callable[[Command], Command]:
    """The function's first parameter receives the config. Its others stay options of its own."""

    def decorate(function: Command) -> Command:
        @functools.wraps(function)
        def command(config_file: Path | None, assignments: list[str] | None, **given: Any) -> None:
            settings = {name: given.pop(name) for name in ("data", *options)}
            function(load_config(config_file, assignments or [], settings), **given)

        added = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=option)
            for name, option in (_SOURCES | options).items()
        ]
        own = list(inspect.signature(function).parameters.values())[1:]
        parameters = [*added, *(p.replace(kind=p.KEYWORD_ONLY) for p in own)]
        command.__annotations__ = {p.name: p.annotation for p in parameters}
        vars(command)["__signature__"] = inspect.Signature(parameters)
        return command

    return decorate

"""Turns a function of a `RunConfig` into a command with an option for each common setting."""

import functools
import inspect
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from ..schemas.config import RunConfig, load_config
from ..schemas.errors import InputError
from ..schemas.places import in_store
from .doubts import offering_a_command
from .outputs import refuse_if_among
from .settings_options import option

Command = Callable[..., None]


_SOURCES = {
    "data": Annotated[str | None, typer.Argument(help="A file, a folder or a glob.")],
    "config_file": option(Path, "--config", "FILE", "Settings in YAML. Options win over them."),
    "assignments": option(list[str], "--set", "KEY=VALUE", "Any setting. May be repeated."),
}


def with_settings(options: dict[str, Any], context: Any = None) -> Callable[[Command], Command]:
    """The function's first parameter receives the config. Its others stay options of its own."""

    def decorate(function: Command) -> Command:
        @functools.wraps(function)
        def command(config_file: Path | None, assignments: list[str] | None, **given: Any) -> None:
            settings = {name: given.pop(name) for name in ("data", *options)}
            config = load_config(config_file, assignments or [], settings, context)
            if output := given.get("output"):
                refuse_if_among(output, _inputs(config, config_file))
            with offering_a_command(config, settings):
                function(config, **given)

        own = list(inspect.signature(function).parameters.values())[1:]
        declare(command, [*as_parameters(_SOURCES | options), *own])
        return command

    return decorate


def as_parameters(options: dict[str, Any]) -> list[inspect.Parameter]:
    return [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        for name, kind in options.items()
    ]


def declare(command: Command, parameters: list[inspect.Parameter]) -> None:
    """Typer finds a command's options in its signature."""
    command.__annotations__ = {p.name: p.annotation for p in parameters}
    vars(command)["__signature__"] = inspect.Signature(
        [p.replace(kind=p.KEYWORD_ONLY) for p in parameters]
    )


def _inputs(config: RunConfig, config_file: Path | None) -> Iterator[Path]:
    """The files with rows, not an earlier output beside them. They may be on a cluster alone."""
    from ..readers.sources.inputs import first_hints
    from ..readers.sources.sharding import whole

    yield from filter(None, [config_file])
    for data in filter(None, [config.data, config.test]):
        with suppress(InputError):
            yield from () if in_store(data) else whole(data, first_hints(config)).paths

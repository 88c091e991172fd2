"""Turns a function of a `RunConfig` into a command that takes DATA, `--config` and `--set`."""

import functools
import shlex
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from ..schemas.config import RunConfig, load_config
from ..schemas.errors import AmbiguousInputError, InputError
from ..schemas.queries import without_password
from .options import Assignments
from .settings_options import Command, Option, with_options

_DATA = typer.Argument(metavar="data", help="A file, a folder or a glob.")
_FILE = typer.Option("--config", metavar="FILE", help="Settings in YAML. Options win over them.")
_SOURCES = {
    "data": Option(Annotated[str | None, _DATA]),
    "config_file": Option(Annotated[Path | None, _FILE]),
    "assignments": Option(Assignments),
}


def with_settings(options: dict[str, Option], context: Any = None) -> Callable[[Command], Command]:
    """Replaces a command's parameter `config` by the given options and the sources of settings.

    `context` is passed on to the settings' validators.
    """

    def decorate(function: Command) -> Command:
        @functools.wraps(function)
        def command(config: dict[str, Any], **arguments: Any) -> None:
            given, config_file = config, config.pop("config_file", None)
            loaded = load_config(config_file, given.pop("assignments", []), given, context)
            if output := arguments.get("output"):
                from ..readers.writing.overwriting import check_run_output

                check_run_output(output, loaded, config_file)
            try:
                function(config=loaded, **arguments)
            except AmbiguousInputError as error:
                if not error.settings:
                    raise
                line = _command_with(error.settings, loaded, given)
                raise InputError(f"{error}\nIf that suits, this goes on:\n  {line}") from None

        return with_options("config", dict, _SOURCES | options)(command)

    return decorate


def _command_with(settings: Mapping[str, Any], config: RunConfig, given: Mapping[str, Any]) -> str:
    """This command line with `settings` added. `given` holds the options that it already has."""
    words = ["diabolo", *map(without_password, sys.argv[1:])]
    for name, value in settings.items():
        if isinstance(value, list):
            # An option replaces the config file's list, but adds to its own earlier use.
            value = ",".join([*(() if given.get(name) else getattr(config, name)), *value])
        words += [f"--{name.replace('_', '-')}", *([] if value is True else [str(value)])]
    return shlex.join(words)

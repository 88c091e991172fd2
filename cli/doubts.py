"""The whole command that would go on, after a doubt about the data."""

import shlex
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from ..schemas.config import RunConfig
from ..schemas.errors import DoubtError, InputError
from ..schemas.queries import without_password


@contextmanager
def offering_a_command(config: RunConfig, options: Mapping[str, Any]) -> Iterator[None]:
    """`options` are those of the command line, as against a config file's settings."""
    try:
        yield
    except DoubtError as error:
        if not error.settings:
            raise
        words = ["diabolo", *map(without_password, sys.argv[1:])]
        for name, value in error.settings.items():
            if isinstance(value, list):
                # An option replaces the file's list, but adds to its own earlier use.
                value = ",".join([*(() if options.get(name) else getattr(config, name)), *value])
            words += [f"--{name.replace('_', '-')}", *([] if value is True else [str(value)])]
        raise InputError(f"{error}\nIf that suits, this goes on:\n  {shlex.join(words)}") from None

"""Settings as YAML text, within limits. No tag is obeyed, so reading them runs nothing."""

from itertools import count
from pathlib import Path
from typing import Any

import yaml

from .errors import InputError

MAX_BYTES = 2**20
MAX_DEPTH = 20
MAX_VALUES = 200_000
"""Counted with YAML aliases expanded, since a few lines of them can stand for billions."""


def read_settings(path: Path) -> dict[str, Any]:
    """The settings in a YAML file, not yet checked."""
    try:
        with path.open("rb") as file:
            text = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read the config file {path}: {error.strerror}.") from None
    if len(text) > MAX_BYTES:
        raise InputError(f"{path} is over 1 MB, the limit for a config file. Is it the data?")
    settings = parse_settings(text, str(path)) or {}
    if not isinstance(settings, dict):
        raise InputError(f"{path} must hold settings as `key: value` lines.")
    return settings


def parse_settings(text: str | bytes, source: str) -> Any:
    """Parses YAML into dicts, lists and strings. `source` names it in errors.

    Scalars stay text until their setting's type is known, or a column named `no` would be False.
    """
    too_deep = InputError(f"{source} nests more than {MAX_DEPTH} levels deep.")
    values = count(1)

    def plain(value: Any, level: int) -> Any:
        if level > MAX_DEPTH:
            raise too_deep
        if next(values) > MAX_VALUES:
            raise InputError(f"{source} holds more than {MAX_VALUES:,} values.")
        if isinstance(value, dict):
            given = {key: item for key, item in value.items() if item not in ("", "~", "null")}
            return {key.replace("-", "_"): plain(item, level + 1) for key, item in given.items()}
        return [plain(item, level + 1) for item in value] if isinstance(value, list) else value

    try:
        return plain(yaml.load(text, yaml.BaseLoader), 0)
    except RecursionError:
        raise too_deep from None
    except yaml.YAMLError as error:
        raise InputError(f"{source} is not valid YAML: {error}") from None

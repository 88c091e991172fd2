"""The default workspace and model name, and the checks of names and addresses."""

import re
from pathlib import Path

from .errors import InputError

DEFAULT_WORKSPACE = "diabolo-workspace"
DEFAULT_NAME = "model"
STORES = ("s3://", "gs://")


def in_store(where: str | Path) -> bool:
    """Whether the address is in an object store, as against a local path."""
    return str(where).startswith(STORES)


def checked_name(name: str) -> str:
    """Returns a model's name if it is one plain folder name, which cannot leave the workspace."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}", name):
        raise InputError(
            f"{name!r} cannot name a model. Use up to 100 letters, digits, '_', '-' and '.', "
            "starting with a letter or digit."
        )
    return name

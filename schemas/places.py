"""What may name a model, and the addresses that a setting may give."""

import re
from pathlib import Path

from .errors import InputError

DEFAULT_WORKSPACE = "diabolo-workspace"
DEFAULT_NAME = "model"
STORES = ("s3://", "gs://")


def in_store(where: str | Path) -> bool:
    return str(where).startswith(STORES)


def checked_name(name: str) -> str:
    """A model's name is one folder, so that it cannot lead out of the workspace."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}", name):
        raise InputError(
            f"{name!r} cannot name a model. Use up to 100 letters, digits, '_', '-' and '.', "
            "starting with a letter or digit."
        )
    return name

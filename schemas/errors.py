"""Errors that a person can act on. The command prints their message and no traceback."""

from typing import Any


class DiaboloError(Exception):
    """The message names the cause and what to do about it."""

    exit_status = 1


class InputError(DiaboloError, ValueError):
    """Bad data or options. The message names the file, row, column or setting."""

    exit_status = 2


class DoubtError(InputError):
    """The data can be read in more than one way. `settings` would choose one."""

    def __init__(self, message: str, settings: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.settings = settings or {}


class DivergedError(DiaboloError):
    """Training reached a value that is not finite. The message names the term."""


class RefusedError(DiaboloError):
    """The gate refused the model, and nothing was pushed."""

    exit_status = 3

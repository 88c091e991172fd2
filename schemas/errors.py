"""Errors that a person can act on. The command prints their message and no traceback."""

from typing import Any


class DiaboloError(Exception):
    """The base of diabolo's errors. Its message names the cause and what to do about it.

    Attributes:
        exit_status: The status with which the command ends. It is 1 unless a subclass says so.
    """

    exit_status = 1


class InputError(DiaboloError, ValueError):
    """Bad data or settings. The message names the file, row, column or setting. Exit status 2."""

    exit_status = 2


class AmbiguousInputError(InputError):
    """The data can be read in more than one way, and a setting must choose.

    Attributes:
        settings: Settings that would choose one way, such as `{"date_order": "day-first"}`. It
            is empty if there is no likely choice.
    """

    def __init__(self, message: str, settings: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.settings = settings or {}


class DivergedError(DiaboloError):
    """Training reached a value that is not finite. The message names the term of the loss."""


class RefusedError(DiaboloError):
    """The gate refused the model, and nothing was pushed. Exit status 3."""

    exit_status = 3

"""Turns whatever ends a run into an error that says why, and what to do."""

import contextlib
import errno
import logging
import os
from collections.abc import Iterator
from pathlib import Path

from ...schemas.errors import DiaboloError

log = logging.getLogger(__name__)

DISK_FULL_MESSAGES = (os.strerror(errno.ENOSPC), os.strerror(errno.EDQUOT), "disk is full")
"""TensorFlow, Arrow and SQLite each raise an error of their own, with no number in it."""


@contextlib.contextmanager
def explain_failures(log_file: Path) -> Iterator[None]:
    """Finds our own error under Beam's wrapping, and points to the log for any other."""
    try:
        yield
    except Exception as error:
        log.exception("The run failed.")
        causes = list(_causes(error))
        for cause in reversed(causes):
            if isinstance(cause, KeyboardInterrupt | DiaboloError):
                raise cause from None
        if any(text in str(cause) for cause in causes for text in DISK_FULL_MESSAGES):
            raise DiaboloError(
                "The disk is full. What is served is untouched. Make room, perhaps with "
                "`diabolo clean`, and the same command carries on."
            ) from error
        summary = f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0]}"
        raise DiaboloError(f"The run failed with {summary}\nDetails: {log_file}") from error


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)

"""What the commands that run a model share: a quiet TensorFlow, a row count and drift warnings."""

import os
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..compat.start_up import UNUSED_IN_INFERENCE, lean_imports
from .console import messages, plain

SECONDS_PER_LINE = 5


@contextmanager
def lean_tensorflow() -> Iterator[None]:
    """Within it, TensorFlow logs nothing and does not import the libraries that it can spare."""
    from ..pipeline.local.process_state import logged_to

    # Using a model writes nothing to its workspace, so there is no log to keep.
    with lean_imports(*UNUSED_IN_INFERENCE), logged_to(Path(os.devnull)):
        yield


@contextmanager
def row_counter() -> Iterator[Callable[[Iterable[Any]], Iterator[Any]]]:
    """Yields a function that passes batches through, and shows how many rows it has seen."""
    with messages.status("Starting") as status:

        def counted(batches: Iterable[Any]) -> Iterator[Any]:
            done = 0
            for batch in batches:
                yield batch
                done += len(batch)
                status.update(f"{done:,} rows")

        yield counted


@contextmanager
def progress_line(quiet_seconds: float = SECONDS_PER_LINE) -> Iterator[Callable[[str], None]]:
    """Yields a function that shows how far a job has come, in place of what it showed before.

    A file or a pipe cannot be redrawn, so it gets a new line every few seconds, once
    `quiet_seconds` have passed.
    """
    due = time.monotonic() + quiet_seconds

    def show(words: str) -> None:
        nonlocal due
        status.update(words)
        if not messages.is_terminal and time.monotonic() >= due:
            due = time.monotonic() + SECONDS_PER_LINE
            messages.print(words)

    with messages.status("Starting") as status:
        yield show


@contextmanager
def reporting_drift() -> Iterator[dict[str, str]]:
    """On exit, warns of rows left unjudged, and once of the drifted columns, which it yields."""
    from ..readers.drift import DriftWarning
    from ..readers.series.windows import GapWarning
    from ..serving.monitoring.answers import WarmUpWarning

    drifted: dict[str, str] = {}
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", DriftWarning)
        yield drifted
    for warning in caught:
        if isinstance(warning.message, DriftWarning):
            drifted |= warning.message.moved
        elif isinstance(warning.message, GapWarning | WarmUpWarning):
            messages.print(plain(f"Warning: {warning.message}"), style="yellow")
    if drifted:
        messages.print(f"Warning: {DriftWarning(drifted)}", style="yellow")

"""What the commands that use a model share."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from ..components.start_up import lean_imports
from .console import messages

UNUSED_MODULES = ("keras.src.optimizers", "googleapiclient")
"""TensorFlow tries to import these, which doubles its time to start. A SavedModel needs neither."""

Output = Annotated[
    Path,
    typer.Option("--output", "-o", help="A .csv, .parquet or .npy file.", show_default=False),
]
VersionNumber = Annotated[
    int | None, typer.Option("--version", help="The model's version, if not the newest.")
]


@contextmanager
def lean_tensorflow() -> Iterator[None]:
    """TensorFlow, without its chatter and without the libraries that it would import unasked."""
    from ..pipeline.local.log_capture import logged_to

    # Using a model writes nothing to its workspace, so there is no log to keep.
    with lean_imports(*UNUSED_MODULES), logged_to(Path(os.devnull)):
        yield


@contextmanager
def progress() -> Iterator[Callable[[Iterable[Any]], Iterator[Any]]]:
    """Shows a count of the rows in the batches that pass through the function it gives."""
    with messages.status("Starting") as status:

        def counted(batches: Iterable[Any]) -> Iterator[Any]:
            done = 0
            for batch in batches:
                yield batch
                done += len(batch)
                status.update(f"{done:,} rows")

        yield counted


@contextmanager
def noting_drift() -> Iterator[dict[str, str]]:
    """Says which columns have moved since training. What it gives is filled in at the end."""
    from ..readers.drift import DriftWarning

    moved: dict[str, str] = {}
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", DriftWarning)
        yield moved
    for warning in caught:
        if isinstance(warning.message, DriftWarning):
            moved |= warning.message.moved
    if moved:
        messages.print(f"Warning: {DriftWarning(moved)}", style="yellow")

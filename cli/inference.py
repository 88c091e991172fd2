"""What the commands that use a model share."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from ..schemas.errors import InputError
from .console import messages

Output = Annotated[
    Path,
    typer.Option("--output", "-o", help="A .csv, .parquet or .npy file.", show_default=False),
]
VersionNumber = Annotated[
    int | None, typer.Option("--version", help="The model's version, if not the newest.")
]


def without_chatter() -> AbstractContextManager[None]:
    """Using a model writes nothing to its workspace, so there is no log to keep this in."""
    from ..pipeline.chatter import logged_to

    return logged_to(Path(os.devnull))


@contextmanager
def progress() -> Iterator[Callable[[Iterable[Any]], Iterator[Any]]]:
    """Shows a count of the rows in the batches that pass through the function it gives."""
    with without_chatter(), messages.status("Starting") as status:

        def counted(batches: Iterable[Any]) -> Iterator[Any]:
            done = 0
            for batch in batches:
                yield batch
                done += len(batch)
                status.update(f"{done:,} rows")

        yield counted


def refuse_overwriting(data: str, output: Path) -> None:
    from .. import readers

    inputs = readers.input_files(data)
    if not output.exists():
        return
    for file in inputs:
        if file.samefile(output) or output.resolve() in file.resolve().parents:
            raise InputError(
                f"Writing {output} would overwrite the input {file}. Choose another -o."
            )

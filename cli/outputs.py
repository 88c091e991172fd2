"""Keeps `-o` from destroying what a command reads."""

from collections.abc import Iterable
from pathlib import Path

from ..schemas.errors import InputError
from ..schemas.places import in_store
from ..schemas.queries import is_query
from ..storage.workspace import Workspace


def refuse_overwriting(output: Path, workspace: Path, data: str | None = None) -> None:
    """The command reads the workspace's models and indexes, as well as `data`."""
    inputs = _files_of(data) if data and not in_store(data) else []
    for folder in (Workspace(workspace).serving, Workspace(workspace).indexes):
        if output.resolve().is_relative_to(folder.resolve()):
            raise InputError(f"{output} is among the workspace's own files. Choose another -o.")
    refuse_if_among(output, inputs)


def refuse_if_among(output: Path, inputs: Iterable[Path]) -> None:
    if not output.exists():
        return
    from ..readers.sources.archives import enclosing

    for file in (enclosing(file) or file for file in inputs):
        if file.samefile(output) or output.resolve() in file.resolve().parents:
            raise InputError(
                f"Writing {output} would overwrite the input {file}. Choose another -o."
            )


def _files_of(data: str) -> list[Path]:
    from .. import readers

    if not is_query(data):
        return readers.input_files(data)
    from ..readers.sources.databases import database_file

    return [file for file in [database_file(data)] if file and file.exists()]

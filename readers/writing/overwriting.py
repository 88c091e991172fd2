"""Refuses an output path that would destroy what the same command reads."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ...schemas.addresses import in_store
from ...schemas.config import RunConfig
from ...schemas.errors import InputError
from ...schemas.queries import is_query
from ...storage.workspace import Workspace
from ..batching.inputs import data_files
from ..sources.archives import enclosing
from ..sources.listing import input_files


def check_inference_output(output: Path, workspace: Path, data: str | None = None) -> None:
    """For a command that reads `data` and the workspace's models and indexes."""
    inputs = _files_of(data) if data and not in_store(data) else []
    for folder in (Workspace(workspace).serving, Workspace(workspace).indexes):
        if output.resolve().is_relative_to(folder.resolve()):
            raise InputError(f"{output} is among the workspace's own files. Choose another -o.")
    _check_not_among(output, inputs)


def check_run_output(output: Path, config: RunConfig, config_file: Path | None) -> None:
    """For a command that writes a run's manifest.

    Only files with rows count as inputs, so that an earlier manifest beside them can be replaced.
    """
    if not output.exists():
        return
    inputs = [config_file] if config_file else []
    for data in filter(None, [config.data, config.test]):
        with suppress(InputError):  # The data may be on the cluster alone.
            inputs += () if in_store(data) else data_files(data, config)
    _check_not_among(output, inputs)


def _check_not_among(output: Path, inputs: Iterable[Path]) -> None:
    if not output.exists():
        return
    for file in (enclosing(file) or file for file in inputs):
        if file.samefile(output) or output.resolve() in file.resolve().parents:
            raise InputError(
                f"Writing {output} would overwrite the input {file}. Choose another -o."
            )


def _files_of(data: str) -> list[Path]:
    if not is_query(data):
        return input_files(data)
    from ..sources.databases import database_file

    return [file for file in [database_file(data)] if file and file.exists()]

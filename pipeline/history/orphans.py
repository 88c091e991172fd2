"""Artifacts that outlived their record, as when a damaged metadata store was removed."""

from pathlib import Path

from ...storage.workspace import Workspace
from .cleaning import INTERMEDIATE
from .metadata import last_execution

COMPONENTS = {*INTERMEDIATE, "Tuner", "Pusher", "Reporter"}


def set_aside(workspace: Workspace, run_id: str) -> None:
    """TFX names a folder by its execution's number, and would write new shards among the old."""
    last = last_execution(workspace)
    for folder in list(workspace.artifacts.glob("*/*/[0-9]*")):
        if _is_an_output(folder) and int(folder.name) > last:
            new = workspace.orphans / run_id / folder.relative_to(workspace.artifacts)
            new.parent.mkdir(parents=True, exist_ok=True)
            folder.rename(new)


def _is_an_output(folder: Path) -> bool:
    """With `-w .`, `artifacts` may hold the user's own folders too."""
    return folder.parents[1].name in COMPONENTS and folder.name.isdecimal()

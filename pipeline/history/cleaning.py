"""Deletes the artifacts that a later run can make again, and moves those that lost their record.

Only folders that ML Metadata attributes to a step are candidates. They are found from the
workspace, not from the recorded paths, which in a copied workspace lead to the original.
"""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...schemas.base import Schema
from ...storage.workspace import Workspace
from ..callbacks import RunCallback, waiting
from .metadata import ComponentRun, all_runs, custom_property, last_execution, open_store

INTERMEDIATE = {
    "ExampleGen": ["examples"],
    "StatisticsGen": ["statistics"],
    "SchemaGen": ["schema"],
    "ExampleValidator": ["anomalies"],
    "Transform": ["transform_graph", "transformed"],
    "Baseline": ["pca"],
    "Trainer": ["model"],
    "Evaluator": ["report_samples", "exhibit", "model"],  # Up to 0.3.0, the first was `exhibit`.
}
"""By component, the outputs that go. Verdicts, reports and TensorBoard logs stay."""


class Cleaned(Schema):
    """The folders that `clean` deleted, or would delete, and their size."""

    folders: tuple[Path, ...]
    bytes: int


def clean(
    workspace: Workspace, dry_run: bool = False, callback: RunCallback | None = None
) -> Cleaned:
    """Deletes the intermediate artifacts and checkpoints of all runs. `dry_run` only lists them."""
    store = open_store(workspace)
    with workspace.locked(waiting(callback)):
        steps = [step for _, steps in all_runs(workspace) for step in steps.items()]
        candidates = {folder for step in steps for folder in _folders(workspace, *step)}
        folders = sorted(f for f in candidates if f.is_dir() and not f.is_symlink())
        cleaned = Cleaned(folders=tuple(folders), bytes=sum(map(_size, folders)))
        if not dry_run:
            # First, so that the cache cannot offer a folder that an interruption left half empty.
            store.put_artifacts(_as_deleted(steps))
            for folder in folders:
                shutil.rmtree(folder)
    return cleaned


def move_orphans(workspace: Workspace, run_id: str) -> None:
    """Moves away the artifacts that outlived their record, as when ML Metadata was deleted.

    TFX names a folder by its execution's id, and would write new shards among the old ones.
    """
    last = last_execution(workspace)
    # With `-w .`, `artifacts` may hold the user's own folders too.
    for component in (*INTERMEDIATE, "Tuner", "Pusher", "Reporter"):
        for folder in list(workspace.artifacts.glob(f"{component}/*/*")):
            if folder.name.isdecimal() and int(folder.name) > last:
                new = workspace.orphans / run_id / folder.relative_to(workspace.artifacts)
                new.parent.mkdir(parents=True, exist_ok=True)
                folder.rename(new)


def _folders(workspace: Workspace, component: str, step: ComponentRun) -> Iterator[Path]:
    """Named by the execution, since one that was killed has recorded no outputs."""
    for channel in INTERMEDIATE.get(component, ()):
        yield workspace.artifacts / component / channel / str(step.execution.id)
    if checkpoints := custom_property(step.execution, "checkpoints"):
        yield workspace.checkpoints / Path(checkpoints).name


def _as_deleted(steps: list[tuple[str, ComponentRun]]) -> list[Any]:
    artifacts = {
        artifact.id: artifact
        for component, step in steps
        for channel, artifact in step.outputs.items()
        if channel in INTERMEDIATE.get(component, ())
    }
    for artifact in artifacts.values():
        artifact.state = artifact.DELETED
    return list(artifacts.values())


def _size(folder: Path) -> int:
    return sum(path.lstat().st_size for path in folder.rglob("*") if not path.is_dir())

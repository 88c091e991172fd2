"""Serving an earlier model again. TF Serving serves the highest number, so it gets a new one."""

from pathlib import Path

from ...schemas.base import Schema
from ...schemas.errors import InputError
from ...schemas.results.verdict import PUSH_FILE
from ...serving.integrity import damage, serves
from ...storage.locations import downloaded
from ...storage.publishing import publish, settled_versions
from ...storage.versions import find_version, read_manifest
from ...storage.workspace import Workspace
from ..callbacks import Watcher, waiting

ROLLBACK_FILE = "assets.extra/rollback.json"


class Rollback(Schema):
    """Kept in the version that it made."""

    version: int
    restores: int
    """The version that a run pushed this model as."""
    replaces: int


def rollback(
    workspace: Workspace, name: str, to: int | None = None, watcher: Watcher | None = None
) -> Rollback:
    """Without `to`, each call goes one model further back."""
    find_version(workspace, name, to)
    with workspace.locked(waiting(watcher)):
        settled_versions(workspace.model_base(name))
        served = find_version(workspace, name)
        source = _before(served) if to is None else find_version(workspace, name, to)
        if fault := damage(source):
            raise InputError(f"Version {to} is damaged: {fault}. Choose another with --to.")
        if _same_model(source, served):
            raise InputError(f"Version {served.name} already serves the model of version {to}.")
        number = int(served.name)
        record = Rollback(version=number + 1, restores=origin(source), replaces=number)
        with downloaded(source) as folder:
            publish(folder, served.parent, lambda staged: _mark(staged, record))
    return record


def origin(folder: Path) -> int:
    """The number under which a run pushed this version's model."""
    record = folder / ROLLBACK_FILE
    if record.exists():
        return Rollback.model_validate_json(record.read_bytes()).restores
    return int(folder.name)


def _before(served: Path) -> Path:
    first = origin(served)
    for number, folder in reversed(settled_versions(served.parent).items()):
        if number < first and not damage(folder) and not _same_model(folder, served):
            return folder
    raise InputError(
        f"{served.parent.name!r} has no model older than the one in version {served.name}. "
        "`diabolo runs` lists the versions, and --to serves any of them."
    )


def _same_model(whole: Path, served: Path) -> bool:
    return serves(served, read_manifest(whole).digest)


def _mark(staged: Path, record: Rollback) -> None:
    # With its recipe, a rerun of that recipe would be held against the version just withdrawn.
    (staged / PUSH_FILE).unlink(missing_ok=True)
    (staged / ROLLBACK_FILE).write_text(record.model_dump_json())

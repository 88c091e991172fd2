"""Serves an earlier model again. TF Serving serves the highest number, so it gets a new one."""

from pathlib import Path

from ...schemas.base import Schema
from ...schemas.errors import InputError
from ...schemas.results.verdict import PUSH_FILE
from ...serving.integrity import find_damage, is_intact_copy
from ...storage.locations import downloaded
from ...storage.publishing import publish, recover_versions
from ...storage.versions import find_version, read_manifest
from ...storage.workspace import Workspace
from ..callbacks import RunCallback, waiting

ROLLBACK_FILE = "assets.extra/rollback.json"


class Rollback(Schema):
    """What a rollback did. It is stored in the version that it made."""

    version: int
    restores: int
    """The version that a run pushed this model as."""
    replaces: int


def rollback(
    workspace: Workspace, name: str, to: int | None = None, callback: RunCallback | None = None
) -> Rollback:
    """Publishes version `to` again as the newest. Without `to`, each call goes one model back."""
    find_version(workspace, name, to)
    with workspace.locked(waiting(callback)):
        recover_versions(workspace.model_base(name))
        served = find_version(workspace, name)
        source = _previous_model(served) if to is None else find_version(workspace, name, to)
        if fault := find_damage(source):
            raise InputError(f"Version {to} is damaged: {fault}. Choose another with --to.")
        if is_intact_copy(served, read_manifest(source).digest):
            raise InputError(f"Version {served.name} already serves the model of version {to}.")
        number = int(served.name)
        record = Rollback(version=number + 1, restores=original_version(source), replaces=number)
        with downloaded(source) as folder:
            publish(folder, served.parent, lambda staged: _write_record(staged, record))
    return record


def original_version(folder: Path) -> int:
    """The number under which a run pushed this version's model."""
    record = folder / ROLLBACK_FILE
    if record.exists():
        return Rollback.model_validate_json(record.read_bytes()).restores
    return int(folder.name)


def _previous_model(served: Path) -> Path:
    first = original_version(served)
    for number, folder in reversed(recover_versions(served.parent).items()):
        if number >= first or find_damage(folder):
            continue
        if not is_intact_copy(served, read_manifest(folder).digest):
            return folder
    raise InputError(
        f"{served.parent.name!r} has no model older than the one in version {served.name}. "
        "`diabolo runs` lists the versions, and --to serves any of them."
    )


def _write_record(staged: Path, record: Rollback) -> None:
    # With its recipe, a rerun of that recipe would be held against the version just withdrawn.
    (staged / PUSH_FILE).unlink(missing_ok=True)
    (staged / ROLLBACK_FILE).write_text(record.model_dump_json())

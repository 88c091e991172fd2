"""Finds a model's pushed versions, and reads what each records of itself."""

import re
from pathlib import Path

from ..schemas.errors import InputError
from ..schemas.manifest import MANIFEST_FILE, Manifest
from ..schemas.results.verdict import PUSH_FILE, Push
from .locations import store_errors_explained
from .workspace import Workspace


def list_versions(base: Path) -> dict[int, Path]:
    """A model's version folders, lowest first. Like TF Serving, it ignores other names."""
    with store_errors_explained(base):
        numbered = [path for path in base.glob("*") if re.fullmatch("[0-9]+", path.name)]
    return dict(sorted({int(path.name): path for path in numbered}.items()))


def model_names(workspace: Workspace) -> list[str]:
    """The names that have at least one version."""
    return sorted(base.name for base in workspace.serving.glob("[!.]*") if list_versions(base))


def find_version(workspace: Workspace, name: str, version: int | None = None) -> Path:
    """The folder of the given version, or of the newest."""
    found = list_versions(workspace.model_base(name))
    if not found:
        others = ", ".join(model_names(workspace))
        advice = (
            f"Choose among {others} with --name." if others else "Train one with `diabolo run`."
        )
        raise InputError(f"The workspace {workspace.root} has no model named {name!r}. {advice}")
    if version is not None and version not in found:
        raise InputError(
            f"The model {name!r} has no version {version}. It has {', '.join(map(str, found))}."
        )
    return found[max(found) if version is None else version]


def read_manifest(folder: Path) -> Manifest:
    """The manifest of the SavedModel in `folder`. Raises `InputError` if it cannot be read."""
    try:
        return Manifest.parse((folder / MANIFEST_FILE).read_bytes())
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"The model in {folder} is damaged: its manifest cannot be read ({error}). "
            "Use another version, or train again."
        ) from error


def read_push(folder: Path) -> Push:
    """The record of how a version was pushed. One that a rollback made has a blank record."""
    try:
        return Push.model_validate_json((folder / PUSH_FILE).read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return Push(recipe="", forced=False)

"""A pushed version, run in this process."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ..schemas.places import DEFAULT_NAME, DEFAULT_WORKSPACE
from ..storage.versions import find_version, read_manifest
from ..storage.workspace import Workspace
from .integrity import verify_checksums
from .limits import RUN_ROWS
from .model import Model, Outcome
from .pinned import Version
from .tensors import Tensors

if TYPE_CHECKING:
    from .saved_model import SavedModel


class LocalVersion(Version):
    """Loads TensorFlow at the first request, so that bad input is refused without the wait."""

    def __init__(self, folder: Path, *, verified: bool = False) -> None:
        """`verified` says that this command has already checked the folder's checksums."""
        if not verified:
            verify_checksums(folder)
        super().__init__(folder.parent.name, int(folder.name), read_manifest(folder), RUN_ROWS)
        self.folder = folder

    @cached_property
    def saved_model(self) -> SavedModel:
        from .saved_model import SavedModel

        return SavedModel(self.folder)

    def close(self) -> None:
        if "saved_model" in vars(self):
            self.saved_model.close()

    def _predict_each(self, signature: str, requests: list[Tensors]) -> list[Tensors]:
        _ = self.saved_model  # Here, or each thread would load a copy.
        return super()._predict_each(signature, requests)

    def _predict(self, signature: str, inputs: Tensors) -> Tensors:
        return self.saved_model.predict(signature, inputs)


class LocalModel(Model):
    def __init__(self, version: LocalVersion) -> None:
        self._version = version

    def on_one_version(self, job: Callable[[Version], Outcome]) -> Outcome:
        return job(self._version)

    def close(self) -> None:
        self._version.close()


def load(
    workspace: str | Path = DEFAULT_WORKSPACE, name: str = DEFAULT_NAME, version: int | None = None
) -> Model:
    """The given version of a workspace's model, or its newest. Later pushes do not change it."""
    pushed = LocalVersion(find_version(Workspace(Path(workspace)), name, version))
    _ = pushed.saved_model  # Now, while its folder is known to be there.
    return LocalModel(pushed)

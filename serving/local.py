"""A pushed model that runs in this process."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

from ..schemas.addresses import DEFAULT_NAME, DEFAULT_WORKSPACE
from ..storage.versions import find_version, read_manifest
from ..storage.workspace import Workspace
from .integrity import verify_checksums
from .model import Model, T
from .model_version import ModelVersion
from .tensors import Tensors


class LocalVersion(ModelVersion):
    """The version in `folder`, whose checksums are verified unless `verify` is false.

    It loads TensorFlow at the first request, so that bad input is refused without that wait.
    """

    def __init__(self, folder: Path, verify: bool = True) -> None:
        if verify:
            verify_checksums(folder)
        super().__init__(folder.parent.name, int(folder.name), read_manifest(folder))
        self.folder = folder

    @classmethod
    def find(
        cls, workspace: str | Path, name: str, number: int | None = None, verify: bool = True
    ) -> "LocalVersion":
        """The given version of a workspace's model, or its newest."""
        return cls(find_version(Workspace(Path(workspace)), name, number), verify)

    @cached_property
    def saved_model(self) -> Any:
        """The loaded `SavedModel`."""
        from .saved_model import SavedModel

        return SavedModel(self.folder)

    def close(self) -> None:
        """Frees the `SavedModel`, if it was loaded."""
        if "saved_model" in vars(self):
            self.saved_model.close()

    def _requester(self) -> Callable[[str, Tensors], Tensors]:
        return self.saved_model.predict


class LocalModel(Model):
    """A `Model` that stays on one `LocalVersion`."""

    def __init__(self, version: LocalVersion) -> None:
        self._version = version

    def with_version(self, job: Callable[[ModelVersion], T]) -> T:
        return job(self._version)

    def close(self) -> None:
        self._version.close()


def load(
    workspace: str | Path = DEFAULT_WORKSPACE, name: str = DEFAULT_NAME, version: int | None = None
) -> Model:
    """Loads a pushed model into this process. This imports TensorFlow.

    Args:
        workspace: The workspace of the run that pushed it.
        name: The model's name.
        version: The version's number. By default, the newest.

    Returns:
        A `Model`. It stays on the version that it loaded, whatever is pushed later.

    Raises:
        InputError: There is no such model or version, or its files are damaged.

    Example:
        model = diabolo.serving.load("diabolo-workspace")
        codes = model.encode(table)
    """
    found = LocalVersion.find(workspace, name, version)
    _ = found.saved_model  # Load it now, while its folder is known to be there.
    return LocalModel(found)

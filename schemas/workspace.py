"""Where things lie in a workspace."""

import re
from dataclasses import dataclass
from pathlib import Path

from .errors import InputError

DEFAULT_WORKSPACE = "diabolo-workspace"
DEFAULT_NAME = "model"


def checked_name(name: str) -> str:
    """A model's name is one folder, so that it cannot lead out of the workspace."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}", name):
        raise InputError(
            f"{name!r} cannot name a model. Use up to 100 letters, digits, '_', '-' and '.', "
            "starting with a letter or digit."
        )
    return name


def versions(base: Path) -> dict[int, Path]:
    """A model's version folders, lowest first. Like TF Serving, it passes over other names."""
    found = {int(path.name): path for path in base.glob("*") if re.fullmatch("[0-9]+", path.name)}
    return dict(sorted(found.items()))


@dataclass(frozen=True)
class Workspace:
    root: Path

    @property
    def serving(self) -> Path:
        return self.root / "serving"

    @property
    def artifacts(self) -> Path:
        return self.root / "artifacts"

    @property
    def metadata(self) -> Path:
        return self.root / "metadata.sqlite"

    @property
    def logs(self) -> Path:
        return self.root / "logs"

    @property
    def checkpoints(self) -> Path:
        return self.root / "checkpoints"

    @property
    def inputs(self) -> Path:
        """Data that came from memory, not from a file."""
        return self.root / "inputs"

    @property
    def lock(self) -> Path:
        return self.root / "run.lock"

    def model_base(self, name: str) -> Path:
        """The folder that TF Serving calls the model's base path."""
        return self.serving / checked_name(name)

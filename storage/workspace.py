"""Where things lie in a workspace."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from ..schemas.config import RunConfig
from ..schemas.errors import InputError
from ..schemas.places import checked_name
from .locations import location, reaching

FORMAT_VERSION = 1


def versions(base: Path) -> dict[int, Path]:
    """A model's version folders, lowest first. Like TF Serving, it passes over other names."""
    with reaching(base):
        numbered = [path for path in base.glob("*") if re.fullmatch("[0-9]+", path.name)]
    return dict(sorted({int(path.name): path for path in numbered}.items()))


@dataclass(frozen=True)
class Workspace:
    root: Path
    push_to: str | None = None
    """Holds the models' folders, if the workspace does not."""

    def __post_init__(self) -> None:
        """Nothing may read or write a workspace that a later diabolo has laid out."""
        if not os.path.isfile(self.format):
            return
        stored = self.format.read_text(errors="replace").strip()
        if stored.isdecimal() and int(stored) > FORMAT_VERSION:
            raise InputError(
                f"The workspace {self.root} has format {stored}, and this diabolo reads up to "
                f"{FORMAT_VERSION}. Upgrade diabolo."
            )

    @property
    def format(self) -> Path:
        """Holds the format's number. A workspace without it has format 1."""
        return self.root / "workspace-format"

    @property
    def serving(self) -> Path:
        return location(self.push_to) if self.push_to else self.root / "serving"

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
    def indexes(self) -> Path:
        return self.root / "indexes"

    @property
    def orphans(self) -> Path:
        """Artifacts whose record in ML Metadata was lost."""
        return self.root / "orphans"

    @property
    def lock(self) -> Path:
        return self.root / "run.lock"

    def artifact(self, uri: str) -> Path:
        """An artifact's folder here, though the workspace has moved since `uri` was recorded."""
        return self.artifacts.joinpath(*Path(uri).parts[-3:])

    def model_base(self, name: str) -> Path:
        """The folder that TF Serving calls the model's base path."""
        return self.serving / checked_name(name)


def model_base(config: RunConfig) -> Path:
    """The folder that holds the versions which a run's settings name."""
    return Workspace(config.workspace, config.push_to).model_base(config.name)

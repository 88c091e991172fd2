"""A workspace: where things lie in it, and the lock that lets one command change it at a time."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ..schemas.addresses import checked_name
from ..schemas.errors import InputError
from .locations import location

if TYPE_CHECKING:  # The client needs this module, and has no YAML parser for the settings.
    from ..schemas.config import RunConfig

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Workspace:
    """The folder that holds a user's artifacts, history, logs and served models."""

    root: Path
    push_to: str | None = None
    """Holds the models' folders, if the workspace does not."""

    def __post_init__(self) -> None:
        """Refuses a workspace that a later diabolo has laid out."""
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

    @contextmanager
    def locked(self, waiting: AbstractContextManager[None]) -> Iterator[None]:
        """Creates the workspace and holds its lock, so that each run meets what the last pushed.

        `waiting` is entered for as long as another process holds the lock.
        """
        import filelock

        lock = filelock.FileLock(self.lock)
        with ExitStack() as held:
            with self.writing():
                self.root.mkdir(parents=True, exist_ok=True)
                try:
                    held.enter_context(lock.acquire(blocking=False))
                except filelock.Timeout:
                    with waiting:
                        held.enter_context(lock.acquire())
                if not self.format.exists():
                    self.format.write_text(f"{FORMAT_VERSION}\n")
            yield

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Turns an `OSError` in the block into an `InputError` that names the workspace."""
        try:
            yield
        except OSError as error:
            raise InputError(
                f"Cannot write to the workspace {self.root}: {error.strerror}. "
                "Choose another with -w."
            ) from None


def model_base(config: "RunConfig") -> Path:
    """The folder that holds the versions which a run's settings name."""
    return Workspace(config.workspace, config.push_to).model_base(config.name)

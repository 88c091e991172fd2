"""The state of training, saved so that an interrupted run can resume."""

import contextlib
import json
import logging
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from .run import TrainingRun

log = logging.getLogger(__name__)

CHECKPOINT_FILE = "checkpoint.npz"


@dataclass
class Checkpoint:
    """The history and the best weights so far. `save` adds the current weights and optimizer."""

    history: list[dict[str, float]] = field(default_factory=list)
    best_loss: float = np.inf
    best_check: int = 0
    best_values: list[np.ndarray] = field(default_factory=list)
    seconds: float = 0

    def keep_as_best(self, loss: float, variables: Sequence[Any]) -> None:
        """Copies the variables' current values."""
        self.best_loss, self.best_check = loss, len(self.history)
        self.best_values = [variable.numpy() for variable in variables]

    def save(self, folder: Path, key: str, run: TrainingRun) -> None:
        """The file appears whole, so a kill or a full disk leaves the one before.

        Training needs no disk, and goes on if there is no room.
        """
        figures = {name: value for name, value in vars(self).items() if name != "best_values"}
        header = {"key": key, "step": run.step, "position": run.feed.position, "record": figures}
        arrays = [variable.numpy() for variable in run.step_runner.state] + self.best_values
        partial = folder / f"partial-{CHECKPOINT_FILE}"
        try:
            folder.mkdir(parents=True, exist_ok=True)
            np.savez(partial, *arrays, header=json.dumps(header))
            partial.replace(folder / CHECKPOINT_FILE)
        except OSError as error:
            log.warning("No checkpoint was written to %s: %s", folder, error)
            with contextlib.suppress(OSError):
                partial.unlink()

    @classmethod
    def resume(cls, folder: Path, key: str, run: TrainingRun) -> "Checkpoint | None":
        """Puts the run where the checkpoint left it, if that is whole and has the same key."""
        if not (folder / CHECKPOINT_FILE).exists():
            return None
        state = run.step_runner.state
        try:
            header, arrays = _read(folder / CHECKPOINT_FILE)
            if header["key"] != key:
                return None
            checkpoint = cls(**header["record"], best_values=arrays[len(state) :])
            step, (visit, place) = header["step"], header["position"]
            best = run.objective.variables if checkpoint.best_loss < np.inf else []
            if [array.shape for array in arrays] != [tuple(v.shape) for v in (*state, *best)]:
                raise ValueError("its arrays do not fit the model")
        except Exception as error:  # A damaged archive raises a dozen kinds.
            log.warning(
                "The checkpoint in %s is damaged, so training starts anew: %r", folder, error
            )
            return None
        for variable, value in zip(state, arrays, strict=False):
            variable.assign(value)
        run.step, run.feed.position = step, (visit, place)
        run.deadline -= checkpoint.seconds
        return checkpoint


def _read(path: Path) -> tuple[dict[str, Any], list[np.ndarray]]:
    with zipfile.ZipFile(path) as archive:
        if name := archive.testzip():
            raise ValueError(f"{name} fails its checksum")
    with np.load(path, allow_pickle=False) as saved:
        arrays = [saved[f"arr_{number}"] for number in range(len(saved) - 1)]
        return json.loads(str(saved["header"])), arrays

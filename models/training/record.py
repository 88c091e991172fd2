"""What a run has reached, and its checkpoint."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from .run import Run

CHECKPOINT = "checkpoint.npz"


@dataclass
class Record:
    history: list[dict[str, float]] = field(default_factory=list)
    best_loss: float = np.inf
    best_check: int = 0
    best_values: list[np.ndarray] = field(default_factory=list)
    seconds: float = 0

    def keep_as_best(self, loss: float, variables: Sequence[Any]) -> None:
        self.best_loss, self.best_check = loss, len(self.history)
        self.best_values = [variable.numpy() for variable in variables]

    def save(self, folder: Path, key: str, run: Run) -> None:
        """The file appears whole, so an interruption leaves the one before."""
        figures = {name: value for name, value in vars(self).items() if name != "best_values"}
        header = {"key": key, "step": run.step, "position": run.feed.position, "record": figures}
        arrays = [variable.numpy() for variable in run.descent.state] + self.best_values
        folder.mkdir(parents=True, exist_ok=True)
        partial = folder / f"partial-{CHECKPOINT}"
        np.savez(partial, *arrays, header=json.dumps(header))
        partial.replace(folder / CHECKPOINT)

    @classmethod
    def resume(cls, folder: Path, key: str, run: Run) -> "Record | None":
        """Puts the run where the checkpoint left it, if that was made under the same key."""
        if not (folder / CHECKPOINT).exists():
            return None
        with np.load(folder / CHECKPOINT) as saved:
            header = json.loads(str(saved["header"]))
            if header["key"] != key:
                return None
            arrays = [saved[f"arr_{number}"] for number in range(len(saved) - 1)]
        for variable, value in zip(run.descent.state, arrays, strict=False):
            variable.assign(value)
        record = cls(**header["record"], best_values=arrays[len(run.descent.state) :])
        run.step, run.feed.position = header["step"], tuple(header["position"])
        run.deadline -= record.seconds
        return record

"""The typed rows that readers yield and that a model takes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class Batch:
    """Rows in the input's order. Every array has one entry per row, sequence or window."""

    tensors: dict[str, np.ndarray]
    """As `Dataset.tensors` describes them. Strings are object arrays of `str`. An image from a
    file is an object array of PNG or JPEG `bytes` (upright, opaque, 8 bits; b"" if missing).
    Sequences are padded with NaN, to the feature's most steps."""
    keys: dict[str, np.ndarray] = field(default_factory=dict)
    """The columns that name each row in results: its id, or a window's first and last row."""
    labels: np.ndarray | None = None
    """An object array of `str`, with "" for missing."""
    splits: np.ndarray | None = None
    """Each row's index into `SPLITS`, or -1 if it is unused, when reading to train."""
    groups: np.ndarray | None = None
    """The value of `--group`, which decides the split in place of the features."""
    clusters: np.ndarray | None = None
    """A number that rows share where they are not independent, for the gate to resample by."""

    def __len__(self) -> int:
        return len(next(iter(self.tensors.values())))

    def take(self, rows: np.ndarray) -> "Batch":
        """The rows at these indices, or those that this mask keeps."""
        return _combined([self], lambda arrays: arrays[0][rows])

    @staticmethod
    def joined(batches: Sequence["Batch"]) -> "Batch":
        """The batches end to end. An optional field is kept only if every batch has it."""
        return _combined(batches, np.concatenate)


def _combined(batches: Sequence[Batch], combine: Callable[[list], np.ndarray]) -> Batch:
    fields = {}
    for name, first in vars(batches[0]).items():
        parts = [getattr(batch, name) for batch in batches]
        if isinstance(first, dict):
            fields[name] = {key: combine([part[key] for part in parts]) for key in first}
        elif all(part is not None for part in parts):
            fields[name] = combine(parts)
    return Batch(**fields)

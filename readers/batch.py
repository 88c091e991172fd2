"""What readers yield."""

from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class Batch:
    """Rows in the input's order. Every array has one entry per row, sequence or window."""

    tensors: dict[str, np.ndarray]
    """As `Dataset.tensors` describes them. Strings are object arrays of `str`. An image from a
    file is an object array of PNG or JPEG `bytes` (upright, opaque, 8 bits; b"" if missing).
    Sequences are padded with NaN, to the feature's most steps or fewer."""
    keys: dict[str, np.ndarray] = field(default_factory=dict)
    """The columns that name each row in results: its id, or a window's first and last row."""
    labels: np.ndarray | None = None
    """An object array of `str`, with "" for missing."""
    splits: np.ndarray | None = None
    """Each row's index into `SPLITS`, when reading to train."""

    def __len__(self) -> int:
        return len(next(iter(self.tensors.values())))

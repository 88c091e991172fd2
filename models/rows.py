"""Transformed rows, as training and the measures take them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np


class Chunk(NamedTuple):
    """Rows that are in memory together."""

    x: np.ndarray
    """float32 [rows, width], laid out as `schemas.blocks` says."""
    labels: np.ndarray
    """int32 [rows]: a class number, or -1 where there is none. With `--normal`, 0 is normal."""


@dataclass(frozen=True)
class Rows:
    """A split, as chunks that each fit in memory. Data that fits whole is one chunk.

    Each chunk mixes rows from across the split, in no particular order.
    """

    count: int
    loaders: Sequence[Callable[[], Chunk]]

    @classmethod
    def of(cls, x: np.ndarray, labels: np.ndarray | None = None) -> "Rows":
        """Wraps rows [rows, width] that are in memory, with their class numbers if any."""
        chunk = Chunk(x, np.full(len(x), -1, np.int32) if labels is None else labels)
        return cls(len(x), [lambda: chunk])

    def sample(self, count: int) -> Chunk:
        """Up to `count` rows of the first chunk, the same ones each time."""
        x, labels = self.loaders[0]()
        chosen = np.random.default_rng(0).permutation(len(x))[:count]
        return Chunk(x[chosen], labels[chosen])

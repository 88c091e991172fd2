"""Three signs that a row is strange, each with the columns that gave it."""

from typing import Any, NamedTuple

import numpy as np
from keras import ops

from .fitted import Fitted, in_batches
from .neighbours import Neighbours

BULK = 0.9
"""The share of the training rows, the most ordinary, that say how large an error is usual."""
LEAST_VARIANCE = 1e-2
"""Keeps the rounding errors of a perfect reconstruction from being magnified."""


class Rebuilt(NamedTuple):
    """Rows beside the autoencoder's account of them."""

    complete: Any
    """The row, with each missing cell as the autoencoder fills it."""
    residual: Any
    observed: Any


class Evidence(Fitted):
    """The reconstruction error, the distance to the neighbours, and the offset from them.

    The offset is whitened, so that a small step in a direction that normal rows never take counts
    for as much as a large one in a common direction.
    """

    def __init__(self, neighbours: Neighbours, training: Rebuilt) -> None:
        super().__init__()
        distances, offsets = in_batches(neighbours, training.complete)
        bulk = distances <= np.quantile(distances, BULK)
        variances = np.square(training.residual[bulk]).mean(axis=0)
        spreads, turn = np.linalg.eigh(offsets[bulk].T @ offsets[bulk] / bulk.sum())
        softened = spreads.clip(0) + max(0.1 * spreads.mean(), LEAST_VARIANCE**2)
        self.neighbours = neighbours
        self.precisions = self.keep(1 / (variances + max(variances.mean(), LEAST_VARIANCE)))
        self.whitening = self.keep(turn / np.sqrt(softened) @ turn.T)

    def call(self, rows: Rebuilt) -> tuple[Any, list[Any]]:
        """The size of each sign [n, 3], and for each its columns' shares [n, width]."""
        errors = ops.square(rows.residual) * self.precisions
        distance, offset = self.neighbours(rows.complete)
        whitened = ops.matmul(offset, self.whitening)
        sizes = [_root_sum(errors), distance, _root_sum(ops.square(whitened))]
        steps = [ops.square(self.neighbours.by_column(step)) for step in (offset, whitened)]
        shares = [_shares(squares, rows.observed) for squares in (errors, *steps)]
        return ops.stack(sizes, axis=1), shares


def _root_sum(squares: Any) -> Any:
    return ops.sqrt(ops.sum(squares, axis=1))


def _shares(squares: Any, observed: Any) -> Any:
    squares = ops.where(observed, squares + 1e-12, 0)
    return ops.divide_no_nan(squares, ops.sum(squares, axis=1, keepdims=True))

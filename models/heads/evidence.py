"""Three signs that a row is strange, each with the columns that gave it."""

from typing import Any, NamedTuple

import numpy as np
from keras import ops

from ..baselines import fit_pca
from ..rows import Rows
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
    member_errors: Any
    """[n, members] for an ensemble, standardised, and else [n, 0]."""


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
        width, directions = neighbours.axes.shape
        usual = fit_pca(Rows.of(offsets[bulk]), directions)
        softening = max(0.1 * usual.total_variance / width, LEAST_VARIANCE**2)
        self.neighbours = neighbours
        self.precisions = self.keep(1 / (variances + max(variances.mean(), LEAST_VARIANCE)))
        self.usual_directions = self.keep(usual.components)
        self.gain = float(max(usual.other_variance, usual.variances[-1] / 2) + softening) ** -0.5
        self.extra_gains = self.keep((usual.variances + softening) ** -0.5 - self.gain)

    def call(self, rows: Rebuilt) -> tuple[Any, list[Any]]:
        """The size of each sign [n, 3], and for each its columns' shares [n, width]."""
        errors = ops.square(rows.residual) * self.precisions
        distance, offset = self.neighbours(rows.complete)
        along = ops.matmul(offset, ops.transpose(self.usual_directions)) * self.extra_gains
        whitened = ops.square(self.gain * offset + ops.matmul(along, self.usual_directions))
        misfit = _median(rows.member_errors) if rows.member_errors.shape[1] else _root_sum(errors)
        sizes = ops.stack([misfit, distance, _root_sum(whitened)], axis=1)
        by_column = (errors, ops.square(offset), whitened)
        return sizes, [_shares(squares, rows.observed) for squares in by_column]


def _median(member_errors: Any) -> Any:
    """RandNet's score (Chen et al. 2017), bent to be positive and to grow as a distance does."""
    ordered, members = ops.sort(member_errors, axis=1), member_errors.shape[1]
    return ops.sqrt(ops.softplus((ordered[:, (members - 1) // 2] + ordered[:, members // 2]) / 2))


def _root_sum(squares: Any) -> Any:
    return ops.sqrt(ops.sum(squares, axis=1))


def _shares(squares: Any, observed: Any) -> Any:
    squares = ops.where(observed, squares + 1e-12, 0)
    return ops.divide_no_nan(squares, ops.sum(squares, axis=1, keepdims=True))

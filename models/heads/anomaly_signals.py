"""The signals that a row is anomalous, each with the columns that caused it."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from keras import ops

from ..baselines import Pca, fit_pca
from ..rows import Rows
from .fitted_layer import FittedLayer, in_batches
from .reference_points import NearestNeighbours

MAX_EXACT_WIDTH = 256
DIRECTIONS = 32
"""Those that are told apart in wider rows."""
MIN_VARIANCE = 1e-4

NEAREST = 3
BULK = 0.9
"""The share of the training rows, the most ordinary, that give the typical size of an error."""
MAX_ROWS = 2048
MIN_ERROR = 1e-2
"""Keeps the rounding errors of a perfect reconstruction from being magnified."""
MAX_MAIN_DIRECTIONS = 16
PRIOR_WEIGHT = 2
"""A column's typical variance counts this many times as much as the neighbours' own."""
DEGREES_OF_FREEDOM = 10
"""Degrees of freedom of Student's t, under which no one column outweighs all the others."""


def principal_axes(x: np.ndarray) -> Pca:
    """PCA of `x` [n, width]: whole if that is narrow, and else its leading components."""
    return fit_pca(Rows.of(x), x.shape[1] if x.shape[1] <= MAX_EXACT_WIDTH else DIRECTIONS)


class Whitening(FittedLayer):
    """Divides each direction by its spread. The result is still laid out by column."""

    def __init__(self, pca: Pca, regularization: float) -> None:
        """`regularization` is added to each direction's variance, as a share of their mean."""
        super().__init__()
        added = regularization * pca.total_variance / len(pca.mean) + MIN_VARIANCE
        self.directions = self.add_constant(pca.components)
        self.gain = float(max(pca.other_variance, pca.variances[-1] / 2) + added) ** -0.5
        self.extra_gains = self.add_constant((pca.variances + added) ** -0.5 - self.gain)

    def call(self, steps: Any) -> Any:
        # As one matrix. With more axes, TensorFlow would make a tiny product for each row.
        flat = ops.reshape(steps, (-1, steps.shape[-1]))
        along = ops.matmul(flat, ops.transpose(self.directions)) * self.extra_gains
        whitened = self.gain * flat + ops.matmul(along, self.directions)
        return ops.reshape(whitened, (-1, *steps.shape[1:]))


class Reconstructed(NamedTuple):
    """Rows [n, width] with their residuals, and a mask of the cells that are not missing."""

    complete: Any
    """The row, with each missing cell as the autoencoder fills it."""
    residual: Any
    observed: Any
    member_errors: Any
    """[n, members] for an ensemble, standardised, and else [n, 0]."""


class Signal(NamedTuple):
    """One measure of how anomalous each row is."""

    size: Any
    """[n]. It grows as a distance does."""
    causes: Any
    """[n, width], in proportion to each column's part in it."""


class Signals(FittedLayer):
    """Computes the signals from a row's residual and its differences from its neighbours.

    The offset is the mean of those differences.

    | signal | is                                                                       |
    | ------ | ------------------------------------------------------------------------ |
    | error  | the reconstruction error                                                 |
    | misfit | the same, with each column scaled by its typical error                   |
    | near   | the mean distance to the nearest neighbours                              |
    | wide   | the mean distance to all the neighbours                                  |
    | rare   | the nearest differences, whitened by those of the training rows          |
    | local  | the offset, with each column scaled by its variance among the neighbours |
    | along  | the offset in the directions that hold half the variance                 |
    | across | the offset, whitened by the data                                         |
    """

    def __init__(self, neighbours: NearestNeighbours, training: Reconstructed) -> None:
        super().__init__()
        training = Reconstructed(*(part[:MAX_ROWS] for part in training))
        nearest, offsets = in_batches(partial(_mean_differences, neighbours), *training)
        lengths = np.linalg.norm(offsets, axis=1)
        bulk = lengths <= np.quantile(lengths, BULK)

        errors = np.square(training.residual[bulk]).mean(axis=0)
        self.precisions = self.add_constant(1 / (errors + max(errors.mean(), MIN_ERROR)))
        variances = np.square(offsets[bulk]).mean(axis=0)
        self.typical_variances = self.add_constant(
            variances + 0.1 * variances.mean() + MIN_VARIANCE
        )
        self.by_differences = Whitening(principal_axes(nearest[bulk]), regularization=0.5)
        data = principal_axes(np.asarray(neighbours.points)[:MAX_ROWS])
        self.by_data = Whitening(data, regularization=0.2)
        main = 1 + np.searchsorted(data.variances.cumsum(), data.total_variance / 2)
        self.main_directions = self.add_constant(
            data.components[: np.clip(main, 2, MAX_MAIN_DIRECTIONS)]
        )

    def call(self, rows: Reconstructed, differences: Any, penalty: Any) -> dict[str, Signal]:
        """`differences` and `penalty` are what `NearestNeighbours` gives for the rows."""
        differences = _where_observed(differences, rows)
        offset, lengths = ops.mean(differences, axis=1), _root_sum(ops.square(differences))
        plain, across = ops.square(offset), ops.square(self.by_data(offset))
        rare = ops.square(self.by_differences(differences[:, :NEAREST]))
        along = ops.square(ops.matmul(offset, ops.transpose(self.main_directions)))
        errors = ops.square(rows.residual)
        return {
            "error": Signal(_root_sum(errors), errors),
            "misfit": self._misfit(rows),
            "near": Signal(ops.mean(lengths[:, :NEAREST], axis=1), plain),
            "wide": Signal(ops.mean(lengths, axis=1) + penalty, plain),
            "rare": Signal(ops.mean(_root_sum(rare), axis=1), ops.mean(rare, axis=1)),
            "local": self._local(differences, offset),
            "along": Signal(_root_sum(along), plain),
            "across": Signal(_root_sum(across), across),
        }

    def _misfit(self, rows: Reconstructed) -> Signal:
        errors = ops.square(rows.residual) * self.precisions
        is_ensemble = rows.member_errors.shape[1] > 0
        return Signal(_median(rows.member_errors) if is_ensemble else _root_sum(errors), errors)

    def _local(self, differences: Any, offset: Any) -> Signal:
        own = ops.mean(ops.square(differences - offset[:, None]), axis=1)
        variances = (own + PRIOR_WEIGHT * self.typical_variances) / (1 + PRIOR_WEIGHT)
        surprises = DEGREES_OF_FREEDOM * ops.log1p(
            ops.square(offset) / (DEGREES_OF_FREEDOM * variances)
        )
        return Signal(_root_sum(surprises), surprises)


def _where_observed(differences: Any, rows: Reconstructed) -> Any:
    return differences * ops.cast(rows.observed, "float32")[:, None]


def _mean_differences(neighbours: NearestNeighbours, *batch: Any) -> tuple[Any, Any]:
    rows = Reconstructed(*batch)
    differences = _where_observed(neighbours(rows.complete)[0], rows)
    return ops.mean(differences[:, :NEAREST], axis=1), ops.mean(differences, axis=1)


def _median(member_errors: Any) -> Any:
    """RandNet's score (Chen et al. 2017), bent to be positive and to grow as a distance does."""
    ordered, members = ops.sort(member_errors, axis=1), member_errors.shape[1]
    return ops.sqrt(ops.softplus((ordered[:, (members - 1) // 2] + ordered[:, members // 2]) / 2))


def _root_sum(squares: Any) -> Any:
    return ops.sqrt(ops.sum(squares, axis=-1))

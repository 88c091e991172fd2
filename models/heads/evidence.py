"""The signs that a row is strange, each with the columns that gave it."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from keras import ops

from .fitted import Fitted, in_batches
from .neighbours import Neighbours
from .whitening import LEAST_VARIANCE, Whitening, directions_of

NEAREST = 3
BULK = 0.9
"""The share of the training rows, the most ordinary, that say how large an error is usual."""
MOST_ROWS = 2048
LEAST_ERROR = 1e-2
"""Keeps the rounding errors of a perfect reconstruction from being magnified."""
MOST_MAIN_DIRECTIONS = 16
USUAL_WEIGHT = 2
"""A column's usual variance counts this many times as much as the neighbours' own."""
FREEDOM = 10
"""Degrees of freedom of Student's t, under which no one column outweighs all the others."""


class Rebuilt(NamedTuple):
    """Rows beside the autoencoder's account of them."""

    complete: Any
    """The row, with each missing cell as the autoencoder fills it."""
    residual: Any
    observed: Any
    member_errors: Any
    """[n, members] for an ensemble, standardised, and else [n, 0]."""


class Sign(NamedTuple):
    size: Any
    """[n]. It grows as a distance does."""
    causes: Any
    """[n, width], in proportion to each column's part in it."""


class Evidence(Fitted):
    """A gap is a row less one of its neighbours, and the offset is the mean of its gaps.

    | sign   | is                                                                             |
    | ------ | ------------------------------------------------------------------------------ |
    | error  | the reconstruction error                                                       |
    | misfit | the same, with each column measured by its usual error                         |
    | near   | the length of the nearest gaps                                                 |
    | wide   | the length of all the gaps                                                     |
    | rare   | the nearest gaps, whitened by those of the training rows                       |
    | local  | the offset, with each column measured by how it varies among these neighbours  |
    | along  | the offset in the directions that hold half the variance, where noise is least |
    | across | the offset, whitened by the data                                               |
    """

    def __init__(self, neighbours: Neighbours, training: Rebuilt) -> None:
        super().__init__()
        training = Rebuilt(*(part[:MOST_ROWS] for part in training))
        nearest, offsets = in_batches(partial(_mean_gaps, neighbours), *training)
        lengths = np.linalg.norm(offsets, axis=1)
        bulk = lengths <= np.quantile(lengths, BULK)

        errors = np.square(training.residual[bulk]).mean(axis=0)
        self.precisions = self.keep(1 / (errors + max(errors.mean(), LEAST_ERROR)))
        variances = np.square(offsets[bulk]).mean(axis=0)
        self.usual_variances = self.keep(variances + 0.1 * variances.mean() + LEAST_VARIANCE)
        self.by_gaps = Whitening(directions_of(nearest[bulk]), softening=0.5)
        data = directions_of(np.asarray(neighbours.points)[:MOST_ROWS])
        self.by_data = Whitening(data, softening=0.2)
        main = 1 + np.searchsorted(data.variances.cumsum(), data.total_variance / 2)
        self.main_directions = self.keep(data.components[: np.clip(main, 2, MOST_MAIN_DIRECTIONS)])

    def call(self, rows: Rebuilt, gaps: Any, toll: Any) -> dict[str, Sign]:
        """`gaps` and `toll` are what `Neighbours` gives for the rows."""
        gaps = _where_observed(gaps, rows)
        offset, lengths = ops.mean(gaps, axis=1), _root_sum(ops.square(gaps))
        plain, across = ops.square(offset), ops.square(self.by_data(offset))
        rare = ops.square(self.by_gaps(gaps[:, :NEAREST]))
        along = ops.square(ops.matmul(offset, ops.transpose(self.main_directions)))
        errors = ops.square(rows.residual)
        return {
            "error": Sign(_root_sum(errors), errors),
            "misfit": self._misfit(rows),
            "near": Sign(ops.mean(lengths[:, :NEAREST], axis=1), plain),
            "wide": Sign(ops.mean(lengths, axis=1) + toll, plain),
            "rare": Sign(ops.mean(_root_sum(rare), axis=1), ops.mean(rare, axis=1)),
            "local": self._local(gaps, offset),
            "along": Sign(_root_sum(along), plain),
            "across": Sign(_root_sum(across), across),
        }

    def _misfit(self, rows: Rebuilt) -> Sign:
        errors = ops.square(rows.residual) * self.precisions
        is_ensemble = rows.member_errors.shape[1] > 0
        return Sign(_median(rows.member_errors) if is_ensemble else _root_sum(errors), errors)

    def _local(self, gaps: Any, offset: Any) -> Sign:
        own = ops.mean(ops.square(gaps - offset[:, None]), axis=1)
        variances = (own + USUAL_WEIGHT * self.usual_variances) / (1 + USUAL_WEIGHT)
        surprises = FREEDOM * ops.log1p(ops.square(offset) / (FREEDOM * variances))
        return Sign(_root_sum(surprises), surprises)


def _where_observed(gaps: Any, rows: Rebuilt) -> Any:
    return gaps * ops.cast(rows.observed, "float32")[:, None]


def _mean_gaps(neighbours: Neighbours, *batch: Any) -> tuple[Any, Any]:
    rows = Rebuilt(*batch)
    gaps = _where_observed(neighbours(rows.complete)[0], rows)
    return ops.mean(gaps[:, :NEAREST], axis=1), ops.mean(gaps, axis=1)


def _median(member_errors: Any) -> Any:
    """RandNet's score (Chen et al. 2017), bent to be positive and to grow as a distance does."""
    ordered, members = ops.sort(member_errors, axis=1), member_errors.shape[1]
    return ops.sqrt(ops.softplus((ordered[:, (members - 1) // 2] + ordered[:, members // 2]) / 2))


def _root_sum(squares: Any) -> Any:
    return ops.sqrt(ops.sum(squares, axis=-1))

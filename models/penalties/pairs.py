"""Penalties over all pairs of a batch's rows."""

from keras import ops

from ..backends import Tensor
from ..core.step import Step
from ..core.tensors import EPSILON, squared_norm
from .base import Penalty

ROUNDING = 1e-5
"""The share of two rows' squared lengths under which float32 cannot tell them apart."""


class Stress(Penalty):
    """The mean of `(|x_i - x_j| - |h_i - h_j|)^2`, over `|x_i - x_j|` in Sammon's form (1969)."""

    share = 3

    def value(self, step: Step) -> Tensor:
        wanted = row_distances(step)
        errors = ops.square(wanted - pairwise_distances(step.code - ops.mean(step.code, axis=0)))
        if self.settings.sammon:
            errors = errors * ops.cast(wanted > 0, "float32") / ops.maximum(wanted, EPSILON)
        return ops.mean(errors)


class Relations(Penalty):
    """The mean of `(t(x_i . x_j) - t(r_i . r_j))^2`, where `t` zeroes weak similarities.

    The weight is `a / (1 - a)` in the terms of Meng et al. (2017).
    """

    share = 1

    def value(self, step: Step) -> Tensor:
        wanted, got = map(self._similarities, (step.target, step.reconstruction * step.observed))
        return ops.mean(ops.square(wanted - got))

    def _similarities(self, x: Tensor) -> Tensor:
        products = ops.matmul(x, ops.transpose(x))
        if self.settings.threshold is None:
            return products
        return products * ops.cast(products >= self.settings.threshold, "float32")


def observed_means(step: Step) -> Tensor:
    """[width]: each column's mean over the batch's observed cells, or 0 where it has none."""
    return ops.sum(step.target, axis=0) / ops.maximum(ops.sum(step.observed, axis=0), 1)


def row_distances(step: Step) -> Tensor:
    """[rows, rows]: the distances between the batch's rows, with each gap at its column's mean."""
    return pairwise_distances((step.target - observed_means(step)) * step.observed)


def pairwise_distances(x: Tensor) -> Tensor:
    """Euclidean, [rows, rows]. Equal rows are exactly 0 apart, with a gradient of 0."""
    lengths = squared_norm(x)[:, None] + squared_norm(x)
    squared = lengths - 2 * ops.matmul(x, ops.transpose(x))
    apart = squared > ROUNDING * lengths
    return ops.sqrt(ops.where(apart, squared, 1.0)) * ops.cast(apart, "float32")

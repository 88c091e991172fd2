"""Regression of a row's missing cells on its other cells, through PCA."""

import numpy as np
from keras import ops

from ..backends import Tensor
from ..core.tensors import BuiltLayer
from .pca import Pca

ITERATIONS = 8
RIDGE = 1e-3
"""The least variance of any direction, as a share of the columns' mean variance."""
ROWS_PER_COMPONENT = 10
"""With as many components as rows, a part of a training row would give back the rest."""


class Regression(BuiltLayer):
    """The mean of the missing cells given the others, under probabilistic PCA.

    With precision `P`, missing cells `m` and observed cells `o`, it solves `P_mm x_m = -P_mo x_o`.
    Each row has other holes, so it takes conjugate gradients, which need no square matrix.
    """

    def __init__(self, pca: Pca) -> None:
        super().__init__()
        width = len(pca.mean)
        pca = pca.first(max(pca.rows // ROWS_PER_COMPONENT, 1))
        noise = max(pca.other_variance, RIDGE * pca.total_variance / width, 1e-12)
        # `noise * P` is the identity, less `factors.T @ factors`.
        factors = pca.components * np.sqrt(1 - noise / pca.variances.clip(noise))[:, None]
        self.mean = self.add_constant(pca.mean)
        self.factors = self.add_constant(factors)
        self.diagonal = self.add_constant((1 - np.square(factors).sum(axis=0)).clip(1e-6))

    def impute(self, x: Tensor) -> Tensor:
        """Takes rows [rows, width], and gives them with every NaN filled."""
        missing = ops.isnan(x)

        def times_precision(offsets: Tensor) -> Tensor:
            explained = ops.matmul(ops.matmul(offsets, ops.transpose(self.factors)), self.factors)
            return ops.where(missing, offsets - explained, 0.0)

        def dot(a: Tensor, b: Tensor) -> Tensor:
            return ops.sum(a * b, axis=1, keepdims=True)

        def step(_: Tensor, state: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
            offsets, residual, direction = state
            product, before = times_precision(direction), dot(residual, residual / self.diagonal)
            length = before / (dot(direction, product) + 1e-20)
            residual -= length * product
            scaled = residual / self.diagonal
            kept = dot(residual, scaled) / (before + 1e-20)
            return offsets + length * direction, residual, scaled + kept * direction

        offsets = ops.where(missing, 0.0, x - self.mean)
        residual = -times_precision(offsets)
        start = offsets, residual, residual / self.diagonal
        return ops.where(missing, ops.fori_loop(0, ITERATIONS, step, start)[0] + self.mean, x)

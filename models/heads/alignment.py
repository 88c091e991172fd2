"""A retrained model's codes, in the coordinates of the version that it follows."""

from typing import Any

import numpy as np
from keras import ops

from ..core.tensors import BuiltLayer

MIN_VARIANCE = 1e-6
"""As a share of the greatest. It keeps the map invertible where a unit is idle."""


class Alignment(BuiltLayer):
    """An affine map from new codes to old ones, and its inverse."""

    def __init__(self, codes: np.ndarray, old_codes: np.ndarray) -> None:
        super().__init__()
        matrix, offset = _affine_map(codes, old_codes)
        self.matrix, self.offset = self.add_constant(matrix), self.add_constant(offset)
        self.inverse = self.add_constant(np.linalg.inv(matrix.astype(np.float64)))

    def call(self, code: Any) -> Any:
        return ops.matmul(code, self.matrix) + self.offset

    def undo(self, code: Any) -> Any:
        return ops.matmul(code - self.offset, self.inverse)


def _affine_map(codes: np.ndarray, old_codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The matrix and offset that whiten the codes, turn them, and give them the old covariance.

    Both are [rows, code size], of the same rows. The turn is the one of least squares (orthogonal
    Procrustes). A plain regression would fit a little better, but shrinks the codes at every
    retraining, and may have no inverse for `decode`.
    """
    centre, old_centre = (c.mean(axis=0, dtype=np.float64) for c in (codes, old_codes))
    new, old = codes - centre, old_codes - old_centre
    whiten, colour = _covariance_power(new, -0.5), _covariance_power(old, 0.5)
    left, _, right = np.linalg.svd(whiten @ new.T @ old @ colour)
    matrix = whiten @ left @ right @ colour
    return matrix.astype(np.float32), (old_centre - centre @ matrix).astype(np.float32)


def _covariance_power(centred: np.ndarray, power: float) -> np.ndarray:
    variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
    return axes * variances.clip(MIN_VARIANCE * variances.max() or 1) ** power @ axes.T

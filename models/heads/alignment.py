"""A retrained model's codes, in the coordinates of the version that it follows."""

from typing import Any

import numpy as np
from keras import ops

from .fitted import Fitted

LEAST_VARIANCE = 1e-6
"""As a share of the greatest. It keeps the map invertible where a unit is idle."""


class Alignment(Fitted):
    """The affine map that whitens the codes, turns them, and gives them the old ones' covariance.

    The turn is the one of least squares (orthogonal Procrustes). A plain regression would fit a
    little better, but shrinks the codes at every retraining, and may have no inverse for `decode`.
    """

    def __init__(self, codes: np.ndarray, old_codes: np.ndarray) -> None:
        """Both are [rows, code size], of the same rows."""
        super().__init__()
        new, old = (c - c.mean(axis=0, dtype=np.float64) for c in (codes, old_codes))
        whiten, colour = _covariance_power(new, -0.5), _covariance_power(old, 0.5)
        left, _, right = np.linalg.svd(whiten @ new.T @ old @ colour)
        matrix = whiten @ left @ right @ colour
        self.centre, self.old_centre = self.keep(codes.mean(0)), self.keep(old_codes.mean(0))
        self.matrix, self.inverse = self.keep(matrix), self.keep(np.linalg.inv(matrix))

    def call(self, code: Any) -> Any:
        return ops.matmul(code - self.centre, self.matrix) + self.old_centre

    def undo(self, code: Any) -> Any:
        return ops.matmul(code - self.old_centre, self.inverse) + self.centre


def _covariance_power(centred: np.ndarray, power: float) -> np.ndarray:
    variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
    return axes * variances.clip(LEAST_VARIANCE * variances.max() or 1) ** power @ axes.T

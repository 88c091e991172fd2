"""Making a small step in an unusual direction count for as much as a large one in a usual one."""

from typing import Any

import numpy as np
from keras import ops

from ..baselines import Pca, fit_pca
from ..rows import Rows
from .fitted import Fitted

WIDEST_EXACT = 256
DIRECTIONS = 32
"""Those that are told apart in wider rows."""
LEAST_VARIANCE = 1e-4


def directions_of(x: np.ndarray) -> Pca:
    return fit_pca(Rows.of(x), x.shape[1] if x.shape[1] <= WIDEST_EXACT else DIRECTIONS)


class Whitening(Fitted):
    """Divides each direction by its spread. The result is still laid out by column."""

    def __init__(self, usual: Pca, softening: float) -> None:
        """`softening` is added to each direction's variance, as a share of their mean."""
        super().__init__()
        added = softening * usual.total_variance / len(usual.mean) + LEAST_VARIANCE
        self.directions = self.keep(usual.components)
        self.gain = float(max(usual.other_variance, usual.variances[-1] / 2) + added) ** -0.5
        self.extra_gains = self.keep((usual.variances + added) ** -0.5 - self.gain)

    def call(self, steps: Any) -> Any:
        # As one matrix. With more axes, TensorFlow would make a tiny product for each row.
        flat = ops.reshape(steps, (-1, steps.shape[-1]))
        along = ops.matmul(flat, ops.transpose(self.directions)) * self.extra_gains
        whitened = self.gain * flat + ops.matmul(along, self.directions)
        return ops.reshape(whitened, (-1, *steps.shape[1:]))

"""ZCA whitening, so that a small step in a rare direction counts as a large one in a common one."""

from typing import Any

import numpy as np
from keras import ops

from ..baselines import Pca, fit_pca
from ..rows import Rows
from .fitted import FittedLayer

MAX_EXACT_WIDTH = 256
DIRECTIONS = 32
"""Those that are told apart in wider rows."""
MIN_VARIANCE = 1e-4


def principal_axes(x: np.ndarray) -> Pca:
    """PCA of `x` [n, width]: whole if that is narrow, and else its leading components."""
    return fit_pca(Rows.of(x), x.shape[1] if x.shape[1] <= MAX_EXACT_WIDTH else DIRECTIONS)


class Whitening(FittedLayer):
    """Divides each direction by its spread. The result is still laid out by column."""

    def __init__(self, usual: Pca, regularization: float) -> None:
        """`regularization` is added to each direction's variance, as a share of their mean."""
        super().__init__()
        added = regularization * usual.total_variance / len(usual.mean) + MIN_VARIANCE
        self.directions = self.add_constant(usual.components)
        self.gain = float(max(usual.other_variance, usual.variances[-1] / 2) + added) ** -0.5
        self.extra_gains = self.add_constant((usual.variances + added) ** -0.5 - self.gain)

    def call(self, steps: Any) -> Any:
        # As one matrix. With more axes, TensorFlow would make a tiny product for each row.
        flat = ops.reshape(steps, (-1, steps.shape[-1]))
        along = ops.matmul(flat, ops.transpose(self.directions)) * self.extra_gains
        whitened = self.gain * flat + ops.matmul(along, self.directions)
        return ops.reshape(whitened, (-1, *steps.shape[1:]))

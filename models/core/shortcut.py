"""The linear path beside the body, which makes a new model equal to PCA."""

import math

import numpy as np
from keras import ops

from ..backends import Tensor
from .start import Start
from .tensors import Part, statistic

WIDEST_UNSCALED = 64
"""The body sees rows with the total variance of at most this many standardised columns."""


class Shortcut(Part):
    """Its directions are fixed. Training may only turn each one up or down in the decoder."""

    def __init__(self, width: int, code_size: int) -> None:
        super().__init__()
        self.mean = statistic(self, "mean", (width,))
        self.spread = statistic(self, "spread", start=1)
        self.directions = statistic(self, "directions", (width, code_size))
        self.scales = statistic(self, "scales", (code_size,), start=1)
        self.fade = self.add_weight(shape=(code_size,), initializer="zeros", name="fade")

    def start(self, start: Start, directions: np.ndarray) -> None:
        width = len(directions)
        self.mean.assign(start.pca.mean)
        self.spread.assign(math.sqrt(start.variance * width / min(width, WIDEST_UNSCALED)))
        self.directions.assign(directions)
        self.scales.assign(start.spreads(directions))

    def standardised(self, x: Tensor) -> Tensor:
        return (x - self.mean) / self.spread

    def encode(self, standardised: Tensor) -> Tensor:
        return ops.matmul(standardised, self.directions) * (self.spread / self.scales)

    def decode(self, code: Tensor, correction: Tensor) -> Tensor:
        weighted = code * (self.scales * (1 - self.fade))
        linear = ops.matmul(weighted, ops.transpose(self.directions))
        return self.mean + linear + self.spread * correction

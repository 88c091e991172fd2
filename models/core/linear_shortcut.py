"""The linear path beside the body, which makes a new model equal to PCA."""

import math

import numpy as np
from keras import ops

from ..backends import Tensor
from .data_stats import DataStats
from .tensors import BuiltLayer

MAX_UNSCALED_WIDTH = 64
"""The body sees rows with the total variance of at most this many standardised columns."""


class Shortcut(BuiltLayer):
    """Its directions are fixed. Training may only turn each one up or down in the decoder."""

    def __init__(self, width: int, code_size: int) -> None:
        super().__init__()
        self.mean = self.add_statistic("mean", (width,))
        self.std = self.add_statistic("std", value=1)
        self.directions = self.add_statistic("directions", (width, code_size))
        self.scales = self.add_statistic("scales", (code_size,), value=1)
        self.fade = self.add_weight(shape=(code_size,), initializer="zeros", name="fade")

    def adapt(self, stats: DataStats, directions: np.ndarray) -> None:
        """`directions` is [width, code_size], from the code slot."""
        width = len(directions)
        self.mean.assign(stats.pca.mean)
        self.std.assign(math.sqrt(stats.variance * width / min(width, MAX_UNSCALED_WIDTH)))
        self.directions.assign(directions)
        self.scales.assign(stats.stds(directions))

    def standardise(self, x: Tensor) -> Tensor:
        """Centres and scales rows [rows, width], as the body and `encode` take them."""
        return (x - self.mean) / self.std

    def encode(self, standardised: Tensor) -> Tensor:
        """Returns [rows, code_size], where each unit has a standard deviation of 1."""
        return ops.matmul(standardised, self.directions) * (self.std / self.scales)

    def decode(self, code: Tensor, correction: Tensor) -> Tensor:
        """Returns PCA's rows [rows, width], plus the body's outputs in the rows' own scale."""
        weighted = code * (self.scales * (1 - self.fade))
        linear = ops.matmul(weighted, ops.transpose(self.directions))
        return self.mean + linear + self.std * correction

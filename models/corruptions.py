"""The corruption slot: noise on the input, in training alone (Vincent et al. 2010)."""

from typing import Any

import numpy as np
from keras import ops

from ..schemas.slots.settings import CorruptionSettings
from .backends import Tensor
from .core.data_stats import DataStats
from .core.noise import Noise
from .core.tensors import BuiltLayer


class Corruption(BuiltLayer):
    """Noise on the input. A subclass writes `corrupt`; this base class adds none.

    Args:
        settings: An instance of `settings_class`. `self.level` is its strength.
        width: How many cells a row has.
    """

    settings_class: type[CorruptionSettings] = CorruptionSettings
    """A subclass of `CorruptionSettings` adds the corruption's own settings and conflicts."""

    def __init__(self, settings: Any, width: int) -> None:
        super().__init__()
        self.settings, self.level, self.width = settings, settings.level, width
        self.setup()

    def setup(self) -> None:
        """Creates any weights."""

    def adapt(self, stats: DataStats) -> None:
        """Sets whatever depends on the data, once, before training."""

    def corrupt(self, x: Tensor, noise: Noise) -> Tensor:
        """Returns noisy rows [rows, width], drawn from `noise`. A NaN must stay NaN."""
        return x


class GaussianNoise(Corruption):
    """Adds noise with the standard deviation `level`."""

    def corrupt(self, x: Tensor, noise: Noise) -> Tensor:
        return x + self.level * noise.normal(self.width)


class Masking(Corruption):
    """Zeroes the same count of cells in each row.

    Sorting random numbers for each row would cost more than the network does. A row takes the
    cells whose rank under a random map `a * rank + b`, which is one to one, is below the count.
    """

    def setup(self) -> None:
        width = self.width
        self.ranks = np.random.default_rng(0).permutation(width).astype(np.int32)
        factors = np.arange(1, min(width, (2**31 - 1) // width - 1) + 1, dtype=np.int32)
        self.factors = factors[np.gcd(factors, width) == 1]

    def corrupt(self, x: Tensor, noise: Noise) -> Tensor:
        factor = ops.take(self.factors, noise.choice(len(self.factors)))[:, None]
        ranks = ops.mod(factor * self.ranks + noise.choice(self.width)[:, None], self.width)
        return x * ops.cast(ranks >= round(self.level * self.width), "float32")


class SaltAndPepper(Corruption):
    """Sets a share of the cells to their column's least or greatest value."""

    def setup(self) -> None:
        self.minimum = self.add_statistic("minimum", (self.width,), value=0)
        self.maximum = self.add_statistic("maximum", (self.width,), value=1)

    def adapt(self, stats: DataStats) -> None:
        x = np.where(np.isfinite(stats.sample.x), stats.sample.x, stats.pca.mean)
        self.minimum.assign(x.min(axis=0))
        self.maximum.assign(x.max(axis=0))

    def corrupt(self, x: Tensor, noise: Noise) -> Tensor:
        draws = noise.uniform(self.width)
        extremes = ops.where(draws < self.level / 2, self.minimum.value, self.maximum.value)
        return ops.where(ops.logical_and(draws < self.level, ops.isfinite(x)), extremes, x)

"""The corruption slot: noise on the input, in training alone (Vincent et al. 2010)."""

import numpy as np
from keras import ops

from ..schemas.slots.settings import CorruptionSettings
from .backends import Tensor
from .core.noise import Noise
from .core.start import Start
from .core.tensors import Part, statistic


class Corruption(Part):
    """None at all."""

    def __init__(self, settings: CorruptionSettings, width: int) -> None:
        super().__init__()
        self.level, self.width = settings.level, width

    def start(self, start: Start) -> None:
        """Sets whatever depends on the data."""

    def corrupt(self, x: Tensor, noise: Noise) -> Tensor:
        """A missing cell stays missing."""
        return x


class Gaussian(Corruption):
    def corrupt(self, x: Tensor, noise: Noise) -> Tensor:
        return x + self.level * noise.normal(self.width)


class Masking(Corruption):
    """Zeroes the same count of cells in each row.

    Sorting random numbers for each row would cost more than the network does. A row takes the
    cells whose rank under a random map `a * rank + b`, which is one to one, is below the count.
    """

    def __init__(self, settings: CorruptionSettings, width: int) -> None:
        super().__init__(settings, width)
        self.ranks = np.random.default_rng(0).permutation(width).astype(np.int32)
        factors = np.arange(1, min(width, (2**31 - 1) // width - 1) + 1, dtype=np.int32)
        self.factors = factors[np.gcd(factors, width) == 1]

    def corrupt(self, x: Tensor, noise: Noise) -> Tensor:
        factor = ops.take(self.factors, noise.choice(len(self.factors)))[:, None]
        ranks = ops.mod(factor * self.ranks + noise.choice(self.width)[:, None], self.width)
        return x * ops.cast(ranks >= round(self.level * self.width), "float32")


class SaltAndPepper(Corruption):
    """Sets a share of the cells to their column's least or greatest value."""

    def __init__(self, settings: CorruptionSettings, width: int) -> None:
        super().__init__(settings, width)
        self.least = statistic(self, "least", (width,), start=0)
        self.greatest = statistic(self, "greatest", (width,), start=1)

    def start(self, start: Start) -> None:
        x = np.where(np.isfinite(start.sample.x), start.sample.x, start.pca.mean)
        self.least.assign(x.min(axis=0))
        self.greatest.assign(x.max(axis=0))

    def corrupt(self, x: Tensor, noise: Noise) -> Tensor:
        draws = noise.uniform(self.width)
        extremes = ops.where(draws < self.level / 2, self.least, self.greatest)
        return ops.where(ops.logical_and(draws < self.level, ops.isfinite(x)), extremes, x)


CORRUPTIONS: dict[str, type[Corruption]] = {
    "none": Corruption,
    "gaussian": Gaussian,
    "masking": Masking,
    "salt_and_pepper": SaltAndPepper,
}

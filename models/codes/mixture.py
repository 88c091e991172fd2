"""A mixture of Gaussians over codes, fitted to where the encoder puts them (Ghosh et al. 2020)."""

from typing import Any

import numpy as np
from keras import ops

from ..backends import Tensor
from ..core.noise import Noise
from ..core.tensors import Part, squares, statistic


class Mixture(Part):
    """It is the standard normal until it is given other parts."""

    def __init__(self, components: int, size: int) -> None:
        super().__init__()
        self.components, self.size = components, size
        self.shares = statistic(self, "shares", (components,))
        self.means = statistic(self, "means", (components, size))
        self.roots = statistic(self, "roots", (components, size, size))
        self.inverse_roots = statistic(self, "inverse_roots", (components, size, size))
        self.log_heights = statistic(self, "log_heights", (components,))
        self.become(np.ones(1), np.zeros((1, size)), np.eye(size)[None])

    def become(self, shares: Any, means: Any, covariances: Any) -> None:
        """Where there are fewer parts than components, each is divided among several."""
        part = np.arange(self.components) % len(shares)
        shares = (shares / np.bincount(part))[part]
        roots = np.linalg.cholesky(covariances)[part].swapaxes(1, 2)
        self.shares.assign(shares)
        self.means.assign(means[part])
        self.roots.assign(roots)
        self.inverse_roots.assign(np.linalg.inv(roots))
        self.log_heights.assign(np.log(shares) - np.linalg.slogdet(roots)[1])

    def log_density(self, code: Tensor) -> Tensor:
        """[rows], without the constant `-size log(2 pi) / 2`."""
        standard = ops.matmul(code[None] - self.means[:, None], self.inverse_roots.value)
        return ops.logsumexp(self.log_heights[:, None] - squares(standard) / 2, axis=0)

    def draw(self, noise: Noise) -> Tensor:
        from_each = ops.matmul(noise.normal(self.size)[None], self.roots.value)
        passed = ops.cumsum(self.shares.value)[:-1] < noise.uniform(1)
        chosen = ops.one_hot(ops.sum(ops.cast(passed, "int32"), axis=1), self.components)
        return ops.sum(ops.transpose(chosen)[..., None] * (from_each + self.means[:, None]), axis=0)

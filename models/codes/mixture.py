"""A mixture of Gaussians over codes, fitted to where the encoder puts them (Ghosh et al. 2020)."""

from typing import Any

import numpy as np
from keras import ops

from ..backends import Tensor
from ..core.noise import Noise
from ..core.tensors import BuiltLayer, squared_norm


class Mixture(BuiltLayer):
    """It is the standard normal until `assign` gives it other components."""

    def __init__(self, components: int, size: int) -> None:
        super().__init__()
        self.components, self.size = components, size
        self.shares = self.add_statistic("shares", (components,))
        self.means = self.add_statistic("means", (components, size))
        self.cholesky = self.add_statistic("cholesky", (components, size, size))
        self.inverse_cholesky = self.add_statistic("inverse_cholesky", (components, size, size))
        self.log_peaks = self.add_statistic("log_peaks", (components,))
        self.assign(np.ones(1), np.zeros((1, size)), np.eye(size)[None])

    def assign(self, weights: Any, means: Any, covariances: Any) -> None:
        """Takes [n], [n, size] and [n, size, size]. Too few components are each split up."""
        source = np.arange(self.components) % len(weights)
        shares = (weights / np.bincount(source))[source]
        cholesky = np.linalg.cholesky(covariances)[source].swapaxes(1, 2)
        self.shares.assign(shares)
        self.means.assign(means[source])
        self.cholesky.assign(cholesky)
        self.inverse_cholesky.assign(np.linalg.inv(cholesky))
        self.log_peaks.assign(np.log(shares) - np.linalg.slogdet(cholesky)[1])

    def log_density(self, code: Tensor) -> Tensor:
        """[rows], without the constant `-size log(2 pi) / 2`."""
        standard = ops.matmul(code[None] - self.means[:, None], self.inverse_cholesky.value)
        return ops.logsumexp(self.log_peaks[:, None] - squared_norm(standard) / 2, axis=0)

    def sample(self, noise: Noise) -> Tensor:
        """Draws codes [rows, size]."""
        from_each = ops.matmul(noise.normal(self.size)[None], self.cholesky.value)
        passed = ops.cumsum(self.shares.value)[:-1] < noise.uniform(1)
        chosen = ops.one_hot(ops.sum(ops.cast(passed, "int32"), axis=1), self.components)
        return ops.sum(ops.transpose(chosen)[..., None] * (from_each + self.means[:, None]), axis=0)

"""A code of the relation between a row's two halves (Memisevic 2011)."""

import math
from collections.abc import Sequence

import numpy as np
from keras import ops

from .. import api
from ..api import Block, Reconstruct, Rows, Tensor

MAX_CELLS = 2**24
"""In the sample that the baseline is fitted on."""
MAX_REGRESSORS = 256


def regression_and_pca(training: Rows, blocks: Sequence[Block], size: int) -> Reconstruct:
    """Fits each half of a row by ridge regression on the other, and PCA to the residuals."""
    x = training.sample(max(MAX_CELLS // sum(block.width for block in blocks), 256)).x
    halves = np.split(np.arange(x.shape[1]), [x.shape[1] // 2])
    regressions = []
    for own, other in zip(halves, halves[::-1], strict=True):
        source = api.fit_pca(Rows.of(x[:, other]), MAX_REGRESSORS)
        inputs, mean = source.encode(x[:, other]), api.fit_pca(Rows.of(x[:, own]), 1).mean
        # Principal components are uncorrelated, so each has a regression to itself.
        ridge = np.square(inputs).sum(axis=0) + source.total_variance + 1e-12
        coefficients = inputs.T @ np.nan_to_num(x[:, own] - mean) / ridge[:, None]
        regressions.append((other, source, coefficients, mean))

    def predict(x: np.ndarray) -> np.ndarray:
        return np.hstack([pca.encode(x[:, cells]) @ a + b for cells, pca, a, b in regressions])

    rest = api.fit_pca(Rows.of(x - predict(x)), size)
    return lambda x: (guess := predict(x)) + rest.decode(rest.encode(x - guess))


class Gated(api.Body):
    """With filters `U` and `V` for the halves `a` and `b`, the code is `f(U a * V b)`.

    It decodes to gates `m`, by which each half is rebuilt from the other: `b` as `V' (m * U a)`,
    and `a` as `U' (m * V b)`. So the code need not hold what the halves show, only how they differ.
    """

    baseline = api.BodyBaseline("regression and PCA", regression_and_pca)

    def setup(self) -> None:
        width, settings = self.width, self.settings
        if width < 2:
            raise api.InputError("gated relates a row's two halves, and these rows have one value.")
        self.half = width // 2
        factors = settings.units or int(np.clip(2 * width, 32, 512))
        self.filters = [api.Dense(n, factors, tied=True) for n in (self.half, width - self.half)]
        self.mapping = api.Stack.dense(factors, settings, self.code_size, self.outputs)
        self.mean = self.add_statistic("mean", (width,))
        self.std = self.add_statistic("std", value=1)
        self.example = self.add_statistic("example", (1, width))

    def adapt(self, stats: api.DataStats) -> None:
        self.mean.assign(stats.pca.mean)
        self.std.assign(math.sqrt(stats.variance))
        # The filters do not respond to the mean row, so the farthest from it shows the most.
        means = api.cluster_means(api.filled(stats.sample.x))
        self.example.assign(means[[np.square(means - stats.pca.mean).sum(axis=1).argmax()]])

    def encode(self, x: Tensor, length: Tensor | None) -> Tensor:
        first, second = self._responses(x)
        return self.mapping.encode(first * second, None)

    def reconstruct(self, code: Tensor, x: Tensor, length: Tensor | None) -> Tensor:
        gates = self.mapping.decode(code, None)
        pairs = zip(self.filters, reversed(self._responses(x)), strict=True)
        halves = [own.decode(gates * of_the_other) for own, of_the_other in pairs]
        return self.mean + self.std * ops.concatenate(halves, axis=1)

    def decode(self, code: Tensor, length: Tensor | None) -> Tensor:
        """An analogy: the first half of a cluster's mean row, and what the code makes of it."""
        x = self.example + ops.zeros_like(code[:, :1])
        second = self.reconstruct(code, x, length)[:, self.half :]
        return ops.concatenate([x[:, : self.half], second], axis=1)

    def multiplications(self) -> int:
        return (
            3 * sum(half.count_params() for half in self.filters) + self.mapping.multiplications()
        )

    def _responses(self, x: Tensor) -> list[Tensor]:
        halves = ops.split((x - self.mean) / self.std, [self.half], axis=1)
        return [filters.encode(half) for filters, half in zip(self.filters, halves, strict=True)]

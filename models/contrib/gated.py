"""A code of the relation between a row's two halves (Memisevic 2011)."""

import math
from collections.abc import Sequence

import numpy as np
from keras import ops

from ...schemas.blocks import Block
from ...schemas.errors import InputError
from ...schemas.slots.settings import BodySettings
from ..backends import Tensor
from ..bodies.base import Body
from ..bodies.dense import Dense
from ..bodies.inner import inner_stack
from ..core.clusters import cluster_means
from ..core.start import Start
from ..core.tensors import statistic
from ..measures.distances import filled


class Gated(Body):
    """With filters `U` and `V` for the halves `a` and `b`, the code is `f(U a * V b)`.

    It decodes to gates `m`, by which each half is rebuilt from the other: `b` as `V' (m * U a)`,
    and `a` as `U' (m * V b)`. So the code need not hold what the halves show, only how they differ.
    """

    def __init__(
        self, blocks: Sequence[Block], settings: BodySettings, code_size: int, outputs: int
    ) -> None:
        super().__init__(blocks, settings, code_size, outputs)
        width = sum(block.width for block in blocks)
        if width < 2:
            raise InputError("gated relates a row's two halves, and these rows have one value.")
        self.half = width // 2
        factors = settings.units or int(np.clip(2 * width, 32, 512))
        self.filters = [
            Dense(cells, factors, ("linear", "linear"), tied=True)
            for cells in (self.half, width - self.half)
        ]
        self.mapping = inner_stack(factors, settings, code_size, outputs)
        self.mean = statistic(self, "mean", (width,))
        self.spread = statistic(self, "spread", start=1)
        self.example = statistic(self, "example", (1, width))

    def start(self, start: Start) -> None:
        self.mean.assign(start.pca.mean)
        self.spread.assign(math.sqrt(start.variance))
        # The filters do not respond to the mean row, so the farthest from it shows the most.
        means = cluster_means(filled(start.sample.x))
        self.example.assign(means[[np.square(means - start.pca.mean).sum(axis=1).argmax()]])

    def encode(self, x: Tensor, length: Tensor | None) -> Tensor:
        first, second = self._responses(x)
        return self.mapping.encode(first * second, None)

    def rebuild(self, code: Tensor, x: Tensor, length: Tensor | None) -> Tensor:
        gates = self.mapping.decode(code, None)
        pairs = zip(self.filters, reversed(self._responses(x)), strict=True)
        halves = [own.down(gates * of_the_other) for own, of_the_other in pairs]
        return self.mean + self.spread * ops.concatenate(halves, axis=1)

    def decode(self, code: Tensor, length: Tensor | None) -> Tensor:
        """An analogy: the first half of a cluster's mean row, and what the code makes of it."""
        x = self.example + ops.zeros_like(code[:, :1])
        second = self.rebuild(code, x, length)[:, self.half :]
        return ops.concatenate([x[:, : self.half], second], axis=1)

    def work(self) -> int:
        return 3 * sum(half.count_params() for half in self.filters) + self.mapping.work()

    def _responses(self, x: Tensor) -> list[Tensor]:
        halves = ops.split((x - self.mean) / self.spread, [self.half], axis=1)
        return [filters.up(half) for filters, half in zip(self.filters, halves, strict=True)]

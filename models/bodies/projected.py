"""Dense layers on the leading principal components: the default body of a hash."""

import math

import numpy as np
from keras import ops

from ..backends import Tensor
from ..core.data_stats import DataStats
from .base import Body, TrainingDefaults
from .stack import Stack

COMPONENTS = 64
"""The neighbour graph is made from as many."""


class Projected(Body):
    """It sees no more of a row than the neighbour graph does.

    Layers on the whole row would tell training rows apart by their noise, and so memorise the
    graph. These also take far fewer multiplications.
    """

    def setup(self) -> None:
        count = min(self.width, COMPONENTS)
        self.directions = self.add_statistic("directions", (self.width, count))
        self.stack = Stack.dense(count, self.settings, self.code_size, self.outputs)

    def adapt(self, stats: DataStats) -> None:
        count = self.directions.shape[1]
        leading = stats.pca.components[:count].T
        self.directions.assign(np.pad(leading, [(0, 0), (0, count - leading.shape[1])]))

    def encode(self, x: Tensor, length: Tensor | None) -> Tensor:
        return self.stack.encode(ops.matmul(x, self.directions), None)

    def decode(self, code: Tensor, length: Tensor | None) -> Tensor:
        return ops.matmul(self.stack.decode(code, None), ops.transpose(self.directions))

    def zero_init(self) -> None:
        self.stack.zero_init()

    def training_defaults(self, rows: int) -> TrainingDefaults:
        return super().training_defaults(rows)._replace(learning_rate=1e-2)

    def multiplications(self) -> int:
        return self.stack.multiplications() + math.prod(self.directions.shape)

"""Dense layers on the leading principal components: the default body of a hash."""

import math
from collections.abc import Sequence

import numpy as np
from keras import ops

from ...schemas.blocks import Block
from ...schemas.slots.settings import BodySettings
from ..backends import Tensor
from ..core.start import Start
from ..core.tensors import statistic
from .base import Body, Pace
from .stack import Stack

COMPONENTS = 64
"""The neighbour graph is made from as many."""


class Projected(Body):
    """It sees no more of a row than the neighbour graph does.

    Layers on the whole row would tell training rows apart by their noise, and so learn the graph
    by heart. These also take far fewer multiplications.
    """

    def __init__(
        self, blocks: Sequence[Block], settings: BodySettings, code_size: int, outputs: int
    ) -> None:
        super().__init__(blocks, settings, code_size, outputs)
        width = sum(block.width for block in blocks)
        block = Block(name="components", kind="numbers", shape=(min(width, COMPONENTS),))
        self.directions = statistic(self, "directions", (width, block.width))
        self.stack = Stack([block], settings, code_size, outputs)

    def start(self, start: Start) -> None:
        count = self.directions.shape[1]
        leading = start.pca.components[:count].T
        self.directions.assign(np.pad(leading, [(0, 0), (0, count - leading.shape[1])]))

    def encode(self, x: Tensor, length: Tensor | None) -> Tensor:
        return self.stack.encode(ops.matmul(x, self.directions), None)

    def decode(self, code: Tensor, length: Tensor | None) -> Tensor:
        return ops.matmul(self.stack.decode(code, None), ops.transpose(self.directions))

    def silence(self) -> None:
        self.stack.silence()

    def pace(self, rows: int) -> Pace:
        return Pace(learning_rate=1e-2)

    def work(self) -> int:
        return self.stack.work() + math.prod(self.directions.shape)

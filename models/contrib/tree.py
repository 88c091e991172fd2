"""Soft decision trees as the encoder and the decoder (Irsoy and Alpaydin 2016)."""

from collections.abc import Sequence

import keras
import numpy as np
from keras import ops

from ...schemas.blocks import Block
from ...schemas.slots.settings import BodySettings
from ..backends import Tensor
from ..bodies.base import Body, Pace
from ..core.replica import product
from ..core.tensors import Part

DEPTH = 6
LEARNING_RATE = 0.02
"""A row's gradient is shared among all the leaves, so each moves slowly at the usual rate."""


class SoftTree(Part):
    """Each node sends a row to both children, weighted by a sigmoid of the whole row.

    The output is the mean of the leaves' vectors, each weighted by the gates on its path.
    """

    def __init__(self, inputs: int, outputs: int, depth: int) -> None:
        super().__init__()
        self.depth, leaves = depth, 2**depth
        initializer = keras.initializers.LecunNormal()
        self.gate_kernel = self.add_weight((inputs, leaves - 1), initializer, name="gate_kernel")
        self.gate_bias = self.add_weight((leaves - 1,), "zeros", name="gate_bias")
        self.leaves = self.add_weight((leaves, outputs), initializer, name="leaves")

    def leaf_weights(self, x: Tensor) -> Tensor:
        """[rows, leaves], with a sum of 1 in each row. The nodes are numbered level by level."""
        gates = ops.sigmoid(product(ops.matmul, x, self.gate_kernel.value) + self.gate_bias)
        weights = ops.ones_like(gates[:, :1])
        for nodes in 2 ** np.arange(self.depth):
            left = weights * gates[:, nodes - 1 : 2 * nodes - 1]
            weights = ops.concatenate([left, weights - left], axis=1)
        return weights

    def answer(self, x: Tensor) -> Tensor:
        return product(ops.matmul, self.leaf_weights(x), self.leaves.value)


class Trees(Body):
    def __init__(
        self, blocks: Sequence[Block], settings: BodySettings, code_size: int, outputs: int
    ) -> None:
        super().__init__(blocks, settings, code_size, outputs)
        width, depth = sum(block.width for block in blocks), settings.depth or DEPTH
        self.encoder = SoftTree(width, outputs, depth)
        self.decoder = SoftTree(code_size, width, depth)

    def encode(self, x: Tensor, length: Tensor | None) -> Tensor:
        return self.encoder.answer(x)

    def decode(self, code: Tensor, length: Tensor | None) -> Tensor:
        return self.decoder.answer(code)

    def silence(self) -> None:
        for tree in (self.encoder, self.decoder):
            tree.leaves.assign(ops.zeros(tree.leaves.shape))

    def pace(self, rows: int) -> Pace:
        return Pace(learning_rate=LEARNING_RATE)

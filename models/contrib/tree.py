"""Soft decision trees as the encoder and the decoder (Irsoy and Alpaydin 2016)."""

import keras
import numpy as np
from keras import ops

from .. import api
from ..api import Tensor

DEPTH = 6
LEARNING_RATE = 0.02
"""A row's gradient is shared among all the leaves, so each moves slowly at the usual rate."""


class SoftTree(api.BuiltLayer):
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
        gates = ops.sigmoid(
            api.in_precision(ops.matmul, x, self.gate_kernel.value) + self.gate_bias
        )
        weights = ops.ones_like(gates[:, :1])
        for nodes in 2 ** np.arange(self.depth):
            left = weights * gates[:, nodes - 1 : 2 * nodes - 1]
            weights = ops.concatenate([left, weights - left], axis=1)
        return weights

    def apply(self, x: Tensor) -> Tensor:
        """Takes [rows, inputs] to [rows, outputs]."""
        return api.in_precision(ops.matmul, self.leaf_weights(x), self.leaves.value)


class Trees(api.Body):
    """One tree encodes, and another decodes."""

    def setup(self) -> None:
        depth = self.settings.depth or DEPTH
        self.encoder = SoftTree(self.width, self.outputs, depth)
        self.decoder = SoftTree(self.code_size, self.width, depth)

    def encode(self, x: Tensor, length: Tensor | None) -> Tensor:
        return self.encoder.apply(x)

    def decode(self, code: Tensor, length: Tensor | None) -> Tensor:
        return self.decoder.apply(code)

    def zero_init(self) -> None:
        for tree in (self.encoder, self.decoder):
            tree.leaves.assign(ops.zeros(tree.leaves.shape))

    def training_defaults(self, rows: int) -> api.TrainingDefaults:
        return super().training_defaults(rows)._replace(learning_rate=LEARNING_RATE)

"""A dense layer and its mirror image."""

from typing import Any

import keras
from keras import ops

from ..backends import Tensor
from ..core.replica import product
from ..core.tensors import activation
from .base import Stage


class Dense(Stage):
    """`up = f(x W + b)` and `down = g(h V + c)`. Tied, `V` is `W` transposed: one variable.

    `up` gives `extra` further numbers that `down` does not take.
    """

    def __init__(
        self, below: int, above: int, activations: tuple[str, str], tied: bool, extra: int = 0
    ) -> None:
        super().__init__()
        self.above = above
        self.up_activation, self.down_activation = map(activation, activations)
        self.up_kernel = self._kernel("up_kernel", below, above + extra)
        self.up_bias = self._bias("up_bias", above + extra)
        self.down_kernel = None if tied else self._kernel("down_kernel", above, below)
        self.down_bias = self._bias("down_bias", below)

    def up(self, below: Tensor) -> Tensor:
        return self.up_activation(product(ops.matmul, below, self.up_matrix()) + self.up_bias)

    def down(self, above: Tensor) -> Tensor:
        return self.down_activation(product(ops.matmul, above, self.down_matrix()) + self.down_bias)

    def up_matrix(self) -> Tensor:
        return self.up_kernel.value

    def down_matrix(self) -> Tensor:
        return self.transposed() if self.down_kernel is None else self.down_kernel.value

    def transposed(self) -> Tensor:
        return ops.swapaxes(self.up_matrix()[..., : self.above], -1, -2)

    def _kernel(self, name: str, inputs: int, outputs: int) -> Any:
        initializer = keras.initializers.LecunUniform()
        return self.add_weight(shape=(inputs, outputs), initializer=initializer, name=name)

    def _bias(self, name: str, size: int) -> Any:
        return self.add_weight(shape=(size,), initializer="zeros", name=name)

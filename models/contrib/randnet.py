"""An ensemble of randomly and sparsely connected autoencoders (Chen et al. 2017)."""

import math
from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from ...schemas.blocks import Block
from ...schemas.slots.settings import BodySettings
from ..backends import Tensor
from ..bodies.dense import Dense
from ..bodies.stack import Stack
from ..core.tensors import statistic


class Wired(Dense):
    """One dense layer for each member, each without its own random set of connections."""

    def __init__(
        self, below: int, above: int, activations: tuple[str, str], settings: BodySettings
    ) -> None:
        self._members = settings.members
        super().__init__(below, above, activations, settings.tied)
        self.wires = statistic(self, "wires", self.up_kernel.shape)
        self.wires.assign(
            ops.cast(keras.random.uniform(self.wires.shape) < settings.density, "float32")
        )

    def up_matrix(self) -> Tensor:
        return super().up_matrix() * self.wires

    def down_matrix(self) -> Tensor:
        return super().down_matrix() * ops.swapaxes(self.wires, 1, 2)

    def _kernel(self, name: str, inputs: int, outputs: int) -> Any:
        limit = math.sqrt(3 / inputs)
        initializer = keras.initializers.RandomUniform(-limit, limit)
        shape = (self._members, inputs, outputs)
        return self.add_weight(shape=shape, initializer=initializer, name=name)

    def _bias(self, name: str, size: int) -> Any:
        return self.add_weight(shape=(self._members, 1, size), initializer="zeros", name=name)


class RandNet(Stack):
    def __init__(
        self, blocks: Sequence[Block], settings: BodySettings, code_size: int, outputs: int
    ) -> None:
        super().__init__(blocks, settings, code_size, outputs)
        self.members = settings.members

    def _layer(self, below: int, above: int, activations: tuple[str, str], extra: int) -> Dense:
        return Wired(below, above, activations, self.settings)

    def encode(self, x: Tensor, length: Tensor | None) -> Tensor:
        return _joined(super().encode(self._by_member(x), length))

    def decode(self, code: Tensor, length: Tensor | None) -> Tensor:
        return _joined(super().decode(self._by_member(code), length))

    def _by_member(self, x: Tensor) -> Tensor:
        return ops.reshape(x, (self.members, ops.shape(x)[0] // self.members, x.shape[-1]))


def _joined(x: Tensor) -> Tensor:
    return ops.reshape(x, (-1, x.shape[-1]))

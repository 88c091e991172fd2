"""LSTMs for sequences of any length (Srivastava, Mansimov and Salakhutdinov 2015).

A tick is one update of the LSTM's state, and takes several steps of a long sequence at once. Each
tick costs time, and over hundreds of them an LSTM would learn little but the mean.
"""

import math
from functools import partial
from typing import Any

import keras
from keras import ops

from ..backends import Tensor
from ..core.tensors import BuiltLayer
from .base import Branch

MAX_TICKS = 12
UNITS = 64


class Unrolled(keras.layers.LSTM):
    """Keras's LSTM without a loop in the graph. It weighs the inputs of all ticks at once."""

    def __init__(self, inputs: int, units: int) -> None:
        super().__init__(units, return_sequences=True)
        self.build((None, None, inputs))

    def over(self, varying: Tensor, steady: Tensor | None = None) -> Tensor:
        """[rows, ticks, units]. A tick's inputs are `steady`, then its own part of `varying`."""
        cell: Any = self.cell
        kernel, offset = cell.kernel.value, cell.bias.value
        if steady is not None:
            offset = offset + ops.matmul(steady, kernel[: steady.shape[-1]])
            kernel = kernel[steady.shape[-1] :]
        states, carry = [], 0.0
        for inputs in ops.unstack(ops.matmul(ops.swapaxes(varying, 0, 1), kernel)):
            recurrent = ops.matmul(states[-1], cell.recurrent_kernel.value) if states else 0.0
            gates = ops.split(inputs + offset + recurrent, 4, axis=1)
            input_gate, forget_gate, cell_gate, output_gate = gates
            carry = ops.sigmoid(forget_gate) * carry + ops.sigmoid(input_gate) * ops.tanh(cell_gate)
            states.append(ops.sigmoid(output_gate) * ops.tanh(carry))
        return ops.stack(states, axis=1)


class LstmDecoder(BuiltLayer):
    """Turns features into `steps` steps. At each tick it is told where in the sequence it is."""

    def __init__(self, features: int, units: int, steps: int, channels: int) -> None:
        super().__init__()
        self.steps, self.channels = steps, channels
        self.stride = math.ceil(steps / MAX_TICKS)
        self.ticks = math.ceil(steps / self.stride)
        self.lstm = Unrolled(features + 2, units)
        self.cells = keras.layers.Dense(self.stride * channels)
        self.cells.build((None, units))

    def to_steps(self, states: Tensor) -> Tensor:
        """Takes states [rows, ticks, units] to [rows, steps, channels]."""
        steps = ops.reshape(self.cells(states), (-1, self.ticks * self.stride, self.channels))
        return steps[:, : self.steps]


class Lstm(Branch):
    """One LSTM encodes the sequence, a second decodes it from the end, and a third continues it."""

    kind = "lstm"
    suits_xla = False

    def setup(self) -> None:
        self.steps, self.channels = self.block.shape
        units, future = self.settings.units or UNITS, self.settings.future
        self.features = 2 * units
        decoder = partial(LstmDecoder, self.features, units, channels=self.channels)
        self.rebuilder = decoder(self.steps)
        self.stride, self.ticks = self.rebuilder.stride, self.rebuilder.ticks
        self.reader = Unrolled(self.stride * (self.channels + 1), units)
        self.predictor = decoder(future) if future else None

    def stem(self, x: Tensor, length: Tensor | None) -> Tensor:
        """The reader's state at the sequence's last tick, and its mean state until then."""
        length = ops.cast(length, "float32")
        ends = ops.expand_dims(length, 1)
        real = ops.cast(ops.arange(self.steps, dtype="float32") < ends, "float32")
        # The extra channel tells true zeros from the padding that shares their tick.
        marked = ops.concatenate([x * real[..., None], real[..., None]], axis=2)
        marked = ops.pad(marked, [(0, 0), (0, -self.steps % self.stride), (0, 0)])
        width = self.stride * (self.channels + 1)
        states = self.reader.over(ops.reshape(marked, (-1, self.ticks, width)))
        left = self._ticks_left(length)[..., None]
        last = ops.sum(ops.where(ops.equal(left, 0), states, 0), axis=1)
        mean = ops.sum(ops.where(left >= 0, states, 0), axis=1) / (left[:, 0] + 1)
        return ops.concatenate([last, mean], axis=1)

    def head(self, features: Tensor, length: Tensor | None) -> Tensor:
        length = ops.cast(length, "float32")
        left = ops.maximum(self._ticks_left(length), 0)
        share = left * self.stride / ops.maximum(length, 1)[:, None]
        positions = 4 * ops.stack([left / self.ticks, share], axis=2) - 2
        backwards = self.rebuilder.lstm.over(positions, features)
        in_order = ops.matmul(ops.one_hot(ops.cast(left, "int32"), self.ticks), backwards)
        return self.rebuilder.to_steps(in_order)

    def future(self, features: Tensor) -> Tensor:
        """Returns [rows, settings.future, channels]: the steps that follow the sequence."""
        assert self.predictor is not None
        positions = ops.zeros((1, self.predictor.ticks, 2))
        return self.predictor.to_steps(self.predictor.lstm.over(positions, features))

    def _ticks_left(self, length: Tensor) -> Tensor:
        """[rows, ticks]: how many ticks of its sequence follow each. It is negative in padding."""
        last = ops.maximum(ops.cast(length, "int32") - 1, 0) // self.stride
        return ops.cast(last[:, None] - ops.arange(self.ticks), "float32")

    def zero_init(self) -> None:
        for weight in self.rebuilder.cells.weights:
            weight.assign(ops.zeros(weight.shape))

    def multiplications(self) -> int:
        return self.ticks * self.count_params()

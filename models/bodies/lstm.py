"""LSTMs for sequences of any length (Srivastava, Mansimov and Salakhutdinov 2015).

A long sequence is taken several steps at a tick. An LSTM's time goes by its ticks, and over
hundreds of them it would learn little but the mean.
"""

import math
from typing import Any

import keras
from keras import ops

from ...schemas.blocks import Block
from ...schemas.slots.settings import BodySettings
from ..backends import Tensor
from ..core.tensors import Part
from .base import Branch

MOST_TICKS = 12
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
        states, memory = [], 0.0
        for drive in ops.unstack(ops.matmul(ops.swapaxes(varying, 0, 1), kernel)):
            recalled = ops.matmul(states[-1], cell.recurrent_kernel.value) if states else 0.0
            admit, keep, news, show = ops.split(drive + offset + recalled, 4, axis=1)
            memory = ops.sigmoid(keep) * memory + ops.sigmoid(admit) * ops.tanh(news)
            states.append(ops.sigmoid(show) * ops.tanh(memory))
        return ops.stack(states, axis=1)


def _stride(steps: int) -> int:
    return math.ceil(steps / MOST_TICKS)


class Writer(Part):
    """Turns features into `steps` steps. At each tick it is told where in the sequence it is."""

    def __init__(self, features: int, units: int, steps: int, channels: int) -> None:
        super().__init__()
        self.steps, self.channels, self.stride = steps, channels, _stride(steps)
        self.ticks = math.ceil(steps / self.stride)
        self.lstm = Unrolled(features + 2, units)
        self.cells = keras.layers.Dense(self.stride * channels)
        self.cells.build((None, units))

    def write(self, states: Tensor) -> Tensor:
        steps = ops.reshape(self.cells(states), (-1, self.ticks * self.stride, self.channels))
        return steps[:, : self.steps]


class Lstm(Branch):
    """One LSTM reads the sequence, a second rebuilds it from the end, and a third continues it."""

    kind = "lstm"

    def __init__(self, block: Block, settings: BodySettings) -> None:
        super().__init__(block, settings)
        self.steps, self.channels = block.shape
        units = settings.units or UNITS
        self.features = 2 * units
        self.rebuilder = Writer(self.features, units, self.steps, self.channels)
        self.stride, self.ticks = self.rebuilder.stride, self.rebuilder.ticks
        self.reader = Unrolled(self.stride * (self.channels + 1), units)
        self.predictor = (
            Writer(self.features, units, settings.future, self.channels)
            if settings.future
            else None
        )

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
        places = 4 * ops.stack([left / self.ticks, share], axis=2) - 2
        backwards = self.rebuilder.lstm.over(places, features)
        in_order = ops.matmul(ops.one_hot(ops.cast(left, "int32"), self.ticks), backwards)
        return self.rebuilder.write(in_order)

    def future(self, features: Tensor) -> Tensor:
        assert self.predictor is not None
        places = ops.zeros((1, self.predictor.ticks, 2))
        return self.predictor.write(self.predictor.lstm.over(places, features))

    def _ticks_left(self, length: Tensor) -> Tensor:
        """[rows, ticks]: how many ticks of its sequence follow each. It is negative in padding."""
        last = ops.maximum(ops.cast(length, "int32") - 1, 0) // self.stride
        return ops.cast(last[:, None] - ops.arange(self.ticks), "float32")

    def silence(self) -> None:
        for weight in self.rebuilder.cells.weights:
            weight.assign(ops.zeros(weight.shape))

    def work(self) -> int:
        return self.ticks * self.count_params()

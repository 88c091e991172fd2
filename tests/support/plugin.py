"""A body and a penalty whose layers act by their mode, written as examples/plugin.py is."""

import keras
from keras import layers, ops

from diabolo.models import BODIES, PENALTIES, Body, Penalty


def _network(inputs, outputs):
    middle = [layers.Dense(16), layers.BatchNormalization(momentum=0.8), layers.Dropout(0.1)]
    return keras.Sequential([keras.Input([inputs]), *middle, layers.Dense(outputs)])


@BODIES.register("normalised")
class Normalised(Body):
    def __init__(self, blocks, settings, code_size, outputs):
        super().__init__(blocks, settings, code_size, outputs)
        width = sum(block.width for block in blocks)
        self.up, self.down = _network(width, outputs), _network(code_size, width)

    def encode(self, x, length):
        return self.up(x)

    def decode(self, code, length):
        return self.down(code)


@PENALTIES.register("dropped")
class Dropped(Penalty):
    """Its value is the share of cells that its Dropout drops."""

    def fit_to(self, width):
        self.dropout, self.norm = layers.Dropout(0.5), layers.BatchNormalization()
        self.norm.build((None, width))

    def value(self, step):
        again = step.decode(step.encode(step.target))
        kept = self.dropout(ops.ones_like(self.norm(again)))
        return ops.mean(ops.cast(ops.equal(kept, 0), "float32"))

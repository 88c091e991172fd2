"""A body and a penalty whose layers act by their mode, written as examples/plugin.py is."""

import keras
from keras import layers, ops

from diabolo.models import BODIES, PENALTIES, Body, Penalty


def _network(inputs, outputs):
    middle = [layers.Dense(16), layers.BatchNormalization(momentum=0.8), layers.Dropout(0.1)]
    return keras.Sequential([keras.Input([inputs]), *middle, layers.Dense(outputs)])


@BODIES.register("normalised")
class Normalised(Body):
    def setup(self):
        self.encoder = _network(self.width, self.outputs)
        self.decoder = _network(self.code_size, self.width)

    def encode(self, x, length):
        return self.encoder(x)

    def decode(self, code, length):
        return self.decoder(code)


@PENALTIES.register("dropped")
class Dropped(Penalty):
    """Its value is the share of cells that its Dropout drops."""

    def setup(self, width):
        self.dropout, self.norm = layers.Dropout(0.5), layers.BatchNormalization()
        self.norm.build((None, width))

    def value(self, step):
        again = step.decode(step.encode(step.target))
        kept = self.dropout(ops.ones_like(self.norm(again)))
        return ops.mean(ops.cast(ops.equal(kept, 0), "float32"))

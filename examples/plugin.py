"""A penalty and a body of your own:

diabolo run DATA --set plugins=examples/plugin.py --set body=mlp --set penalties.overlap=true
"""

import keras
from keras import ops

from diabolo.models import BODIES, PENALTIES, Body, Penalty


@PENALTIES.register("overlap")
class Overlap(Penalty):
    def value(self, step):  # The mean squared correlation between the code's units.
        units = (step.code - ops.mean(step.code, axis=0)) / (ops.std(step.code, axis=0) + 1e-6)
        return ops.mean(ops.square(ops.mean(units[:, :, None] * units[:, None], axis=0)))


@BODIES.register("mlp")
class Mlp(Body):
    def __init__(self, blocks, settings, code_size, outputs):
        super().__init__(blocks, settings, code_size, outputs)
        width, dense = sum(block.width for block in blocks), keras.layers.Dense
        self.up = keras.Sequential([keras.Input([width]), dense(64, "gelu"), dense(outputs)])
        self.down = keras.Sequential([keras.Input([code_size]), dense(64, "gelu"), dense(width)])

    def encode(self, x, length): return self.up(x)  # fmt: skip

    def decode(self, code, length): return self.down(code)  # fmt: skip

"""A member of your own for each of the five slots. Select any of them through the settings:

diabolo run DATA --set plugins=examples/plugin.py --set body=mlp --set body.size=32 \\
    --set code=sphere --set corruption=uniform --set loss=huber --set penalties.overlap=true
"""

import keras
from keras import ops

from diabolo import models


class MlpSettings(models.BodySettings):
    size: int = 64

    def conflicts(self, slots):
        if self.tied:
            yield "An mlp cannot tie its weights. Leave out body.tied."


@models.BODIES.register("mlp")
class Mlp(models.Body):
    settings_class = MlpSettings

    def setup(self):
        self.encoder = self.network(self.width, self.outputs)
        self.decoder = self.network(self.code_size, self.width)

    def network(self, inputs, outputs):
        hidden = keras.layers.Dense(self.settings.size, "gelu")
        return keras.Sequential([keras.Input([inputs]), hidden, keras.layers.Dense(outputs)])

    def encode(self, x, length):
        return self.encoder(x)

    def decode(self, code, length):
        return self.decoder(code)


@models.CODES.register("sphere")
class Sphere(models.Code):
    def activate(self, raw):  # Each code has the length 1.
        return ops.normalize(raw)

    def standardise(self, code):  # The decoder takes numbers of about unit variance.
        return code * self.size**0.5


@models.CORRUPTIONS.register("uniform")
class UniformNoise(models.Corruption):
    def corrupt(self, x, noise):
        return x + self.level * (2 * noise.uniform(self.width) - 1)


@models.LOSSES.register("huber")
class Huber(models.Loss):
    def per_row(self, step):  # The residual is zero in each missing cell.
        size = ops.abs(step.residual)
        return ops.sum(ops.where(size < 1, size**2, 2 * size - 1), axis=-1)


@models.PENALTIES.register("overlap")
class Overlap(models.Penalty):
    def value(self, step):  # The mean squared correlation between the code's units.
        units = (step.code - ops.mean(step.code, axis=0)) / (ops.std(step.code, axis=0) + 1e-6)
        return ops.mean(ops.square(ops.mean(units[:, :, None] * units[:, None], axis=0)))

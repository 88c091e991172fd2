"""An ensemble of randomly and sparsely connected autoencoders (Chen et al. 2017)."""

import math
from typing import Any

import keras
import numpy as np
from keras import ops

from .. import api
from ..api import Tensor


# It is saved under the base class's name, which Keras knows before this module is imported.
@keras.saving.register_keras_serializable("diabolo", name="Autoencoder")
class Ensemble(api.Autoencoder):
    """Gives the body one copy of the batch for each member, and averages their outputs."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.members = self.body.settings.members
        self.error_means = self.add_statistic("member_means", (self.members,))
        self.error_stds = self.add_statistic("member_stds", (self.members,), value=1)

    def encode(self, x: Tensor) -> Tensor:
        return ops.mean(self.body.by_member(super().encode(self._tiled(x))), axis=0)

    def decoder_outputs(self, code: Tensor, length: Tensor | None = None) -> Tensor:
        return ops.mean(self.body.by_member(super().decoder_outputs(self._tiled(code))), axis=0)

    def reconstruct(self, x: Tensor) -> Tensor:
        return self.decode(self.encode(x))

    def step(
        self, batch: api.Batch, seeds: Tensor | None = None, training: bool = False
    ) -> api.Step:
        return super().step(keras.tree.map_structure(self._tiled, batch), seeds, training)

    def member_errors(self, x: Tensor) -> Tensor:
        """Returns [rows, members]: each member's own squared error, standardised."""
        x = self._tiled(x)
        outputs = self.reconstruction_loss.expected(super().decoder_outputs(super().encode(x)))
        residuals = self.body.by_member(ops.where(ops.isfinite(x), outputs - x, 0.0))
        return (ops.transpose(api.squared_norm(residuals)) - self.error_means) / self.error_stds

    def calibrate(self, x: np.ndarray) -> None:
        super().calibrate(x)
        errors = self.member_errors(x) * self.error_stds + self.error_means
        self.error_means.assign(ops.mean(errors, axis=0))
        self.error_stds.assign(ops.std(errors, axis=0) + 1e-12)

    def _tiled(self, x: Tensor) -> Tensor:
        return ops.concatenate([ops.convert_to_tensor(x)] * self.members)


class Wired(api.Dense):
    """One dense layer for each member, each with its own random mask of connections."""

    def __init__(
        self, inputs: int, units: int, activations: tuple[str, str], settings: Any
    ) -> None:
        self.members = settings.members
        super().__init__(inputs, units, activations, settings.tied)
        self.connections = self.add_statistic("connections", self.encoder_kernel.shape)
        is_kept = np.random.random(self.connections.shape) < settings.density
        self.connections.assign(ops.cast(is_kept, "float32"))

    def encoder_matrix(self) -> Tensor:
        return super().encoder_matrix() * self.connections

    def decoder_matrix(self) -> Tensor:
        return super().decoder_matrix() * ops.swapaxes(self.connections, 1, 2)

    def add_kernel(self, name: str, inputs: int, outputs: int) -> Any:
        limit = math.sqrt(3 / inputs)
        initializer = keras.initializers.RandomUniform(-limit, limit)
        return self.add_weight((self.members, inputs, outputs), initializer, name=name)

    def add_bias(self, name: str, size: int) -> Any:
        return self.add_weight((self.members, 1, size), "zeros", name=name)


class RandNet(api.Stack):
    """Takes and gives [members * rows, ...]: all rows for the first member, then for the next."""

    model_class = Ensemble
    asks_for_a_property = True

    def make_layer(
        self, inputs: int, units: int, activations: tuple[str, str], extra: int
    ) -> Wired:
        return Wired(inputs, units, activations, self.settings)

    def encode(self, x: Tensor, length: Tensor | None) -> Tensor:
        return ops.reshape(super().encode(self.by_member(x), length), (-1, self.outputs))

    def decode(self, code: Tensor, length: Tensor | None) -> Tensor:
        return ops.reshape(super().decode(self.by_member(code), length), (-1, self.width))

    def by_member(self, x: Tensor) -> Tensor:
        """Takes [members * rows, size] to [members, rows, size]."""
        members = self.settings.members
        return ops.reshape(x, (members, ops.shape(x)[0] // members, x.shape[-1]))

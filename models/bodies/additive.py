"""The binary autoencoder of Carreira-Perpiñán and Raziperchikolaei (2015): linear each way."""

import math
from typing import Any

import keras
import numpy as np
from keras import ops

from ..autoencoder import Autoencoder
from ..backends import Tensor
from ..baselines.pca import centred
from ..bit_search import Search, best_signs, stretch
from ..core.data_stats import DataStats
from ..core.tensors import EPSILON
from ..measures.distances import common_length
from .base import Body, TrainingDefaults

SEARCH_STEPS = 32
ERROR_FLOOR = 0.25
"""As a share of the mean error. It bounds the weight of a row that is rebuilt exactly."""


# It is saved under the base class's name, which Keras knows before this module is imported.
@keras.saving.register_keras_serializable("diabolo", name="Autoencoder")
class BinaryAutoencoder(Autoencoder):
    """Once `start_searching` is called, it improves on the encoder's bits for each row."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        bits = self.code.size
        self.coupling = self.add_statistic("coupling", (bits, bits))
        self.lengths = self.add_statistic("lengths", (bits,))
        self.curvature = self.add_statistic("curvature")
        self.is_spherical = self.add_statistic("is_spherical")
        self.pull = self.add_statistic("pull")
        self.search_steps = self.add_statistic("search_steps")

    def encode(self, x: Tensor) -> Tensor:
        """The search works in the decoder's units, about the rows' own origin."""
        body, inputs = self.body, self._body_inputs(ops.convert_to_tensor(x))
        origin = body.mean / (body.std * body.unit)
        search = Search(
            vectors=body.decoder_kernel.value,
            offset=body.decoder_bias + origin,
            coupling=self.coupling.value,
            lengths=self.lengths.value,
            curvature=self.curvature.value,
            is_spherical=self.is_spherical.value,
            pull=self.pull.value,
            steps=self.search_steps.value,
        )
        return (best_signs(inputs / body.unit + origin, body.encode(inputs, None), search) + 1) / 2

    def start_searching(self, x: np.ndarray, pull: float) -> None:
        """Turns the search on. Rows `x` [rows, width] set the scale of the encoder's outputs."""
        body = self.body
        std = ops.std(body.encode(self._body_inputs(x), None), axis=0) + EPSILON
        for variable in (body.encoder_kernel, body.encoder_bias):
            variable.assign(variable / std)
        self.pull.assign(pull)
        self.search_steps.assign(SEARCH_STEPS)

    def fit_decoder(self, x: np.ndarray, codes: np.ndarray) -> None:
        """Fits the decoder by least squares to rows [rows, width] and their bits [rows, bits]."""
        body, (rows, bits) = self.body, codes.shape
        mean, std = np.asarray(body.mean), float(body.std) * body.unit
        signs, targets = 2 * codes.astype(np.float32) - 1, (centred(x, mean) + mean) / std
        weights = np.ones(rows, np.float32)
        if float(self.search_steps):
            rebuilt = np.asarray(self.decoder_outputs(codes)) / std
            if float(self.is_spherical):
                targets *= _stretches(targets, rebuilt)[:, None]
            weights = _weights(targets - rebuilt)
        centre, target_centre = weights @ signs / rows, weights @ targets / rows
        weighted = (signs - centre).T * weights
        # The ridge matters only where the rows are so few that they could be learned by heart.
        ridge = min(bits, x.shape[1]) ** 2 / rows
        scatter = (weighted @ (signs - centre)).astype(np.float64) + ridge * np.eye(bits)
        vectors = np.linalg.solve(scatter, weighted @ targets).astype(np.float32)
        body.decoder_kernel.assign(vectors)
        body.decoder_bias.assign(target_centre - centre @ vectors - mean / std)

        gram = vectors @ vectors.T
        lengths = gram.diagonal()
        cosines = gram / np.sqrt(np.outer(lengths, lengths) + EPSILON**2)
        self.coupling.assign(gram - np.diag(lengths))
        self.lengths.assign(lengths)
        self.curvature.assign(np.linalg.eigvalsh(cosines)[-1])

    def _start_from(self, stats: DataStats, directions: np.ndarray) -> None:
        x = stats.sample.x
        self.body.encoder_kernel.assign(directions * float(self.body.std) / stats.stds(directions))
        self.is_spherical.assign(float(common_length(x) is not None))
        self.fit_decoder(x, np.asarray(self._encode(ops.convert_to_tensor(x))))

    def _body_inputs(self, x: Tensor) -> Tensor:
        return ops.where(ops.isfinite(x), (x - self.body.mean) / self.body.std, 0.0)


def _stretches(x: np.ndarray, rebuilt: np.ndarray) -> np.ndarray:
    """Each row's `stretch`, with a mean of 1 so that the decoder keeps the rows' scale."""
    factors = np.asarray(stretch((x * rebuilt).sum(axis=1), np.square(rebuilt).sum(axis=1)))
    return factors / (factors.mean() or 1)


def _weights(residuals: np.ndarray) -> np.ndarray:
    """Weights, with a mean of 1, under which least squares lowers the logarithm of each error.

    Where rows lie close together a small error already mixes up neighbours. Plain squares would
    spend the bits on a few far rows.
    """
    errors = np.linalg.norm(residuals, axis=1)
    weights = (errors + ERROR_FLOOR * errors.mean() + EPSILON) ** -2
    return weights / weights.mean()


class Additive(Body):
    """A plane for each bit, and a vector for each that the decoder adds or takes away.

    Gradients of the error stop at the bits. So the planes are trained for the penalties alone, and
    the search makes up for what that costs in error.
    """

    model_class = BinaryAutoencoder
    starts_fitted = True
    has_linear_decoder = True
    suits_xla = False

    def setup(self) -> None:
        width, bits = self.width, self.code_size
        self.unit = (width * bits) ** -0.5
        """Of the decoder's weights. It puts them near 1, so that one rate suits both layers."""
        self.mean = self.add_statistic("mean", (width,))
        self.std = self.add_statistic("std", value=1)
        """Of a whole row: the root of its total variance."""
        self.encoder_kernel = self.add_weight((width, bits), "zeros", name="encoder_kernel")
        self.encoder_bias = self.add_weight((bits,), "zeros", name="encoder_bias")
        self.decoder_kernel = self.add_weight((bits, width), "zeros", name="decoder_kernel")
        self.decoder_bias = self.add_weight((width,), "zeros", name="decoder_bias")

    def adapt(self, stats: DataStats) -> None:
        self.mean.assign(stats.pca.mean)
        self.std.assign(math.sqrt(stats.variance * self.width))

    def encode(self, x: Tensor, length: Tensor | None) -> Tensor:
        return ops.matmul(x, self.encoder_kernel) + self.encoder_bias

    def decode(self, code: Tensor, length: Tensor | None) -> Tensor:
        outputs = ops.matmul(code, self.decoder_kernel) + self.decoder_bias
        return self.mean + self.std * self.unit * outputs

    def reconstruct_in_training(self, code: Tensor, x: Tensor, length: Tensor | None) -> Tensor:
        return self.decode(ops.stop_gradient(code), length)

    def training_defaults(self, rows: int) -> TrainingDefaults:
        """A large batch holds near neighbours. Longer runs fit the planes to chance."""
        return TrainingDefaults(batch_size=512, learning_rate=0.03, steps=250)

"""Losses that are negative log-likelihoods, as a variational code needs."""

import math
from functools import partial

from keras import ops

from ...schemas.errors import InputError
from ..backends import Tensor
from ..core.data_stats import DataStats
from ..core.noise import Noise
from ..core.step import Step
from ..core.tensors import squared_norm
from .base import Loss
from .cells import Groups, per_cell

logsumexp = partial(ops.logsumexp, axis=-1)


class Gaussian(Loss):
    """`-log N(x; r, s^2 I)`, with one learnt `s`, which weighs the error against the KL term."""

    LEARNING_RATE_FACTOR = 5
    """An optimizer moves a variable by about its learning rate, which is slow for a logarithm."""

    def setup(self) -> None:
        self.first_variance = self.add_statistic("first_variance", value=0.1)
        self.log_ratio = self.add_weight(shape=(), initializer="zeros", name="log_ratio")

    def adapt(self, stats: DataStats) -> None:
        self.first_variance.assign(stats.cell_error)

    def per_squared_error(self, stats: DataStats) -> float:
        return 1 / (2 * stats.cell_error)

    def variance(self) -> Tensor:
        """The floor keeps the likelihood of data that fits exactly finite."""
        return self.first_variance * (
            0.01 + 0.99 * ops.exp(self.LEARNING_RATE_FACTOR * self.log_ratio)
        )

    def per_row(self, step: Step) -> Tensor:
        variance, cells = self.variance(), ops.sum(step.observed, axis=-1)
        return (
            squared_norm(step.residual) / variance + cells * ops.log(2 * math.pi * variance)
        ) / 2


class CrossEntropy(Loss):
    """From logits: Bernoulli for pixels, and softmax for categories and words.

    Numbers keep their squared error.
    """

    def setup(self) -> None:
        if not self.is_bounded.any():
            raise InputError(
                "cross_entropy is for values from 0 to 1: pixels, categories or words. This data "
                "has only numbers, so set loss to squared."
            )
        self.texts = Groups(self.blocks, "multinomial")
        self.pixels = per_cell(self.blocks, [b.distribution == "bernoulli" for b in self.blocks])

    def per_squared_error(self, stats: DataStats) -> float:
        return 3

    def per_row(self, step: Step) -> Tensor:
        x, logits = step.target, step.outputs
        log_softmax = self.texts.subtract(self.categories.subtract(logits, logsumexp), logsumexp)
        bernoulli = ops.softplus(logits) - x * logits
        losses = self._by_kind(bernoulli, -x * log_softmax, ops.square(logits - x))
        return ops.sum(losses * step.observed, axis=-1)

    def expected(self, outputs: Tensor) -> Tensor:
        """A text's weights have unit length, where a category's sum to 1."""
        logs = self.categories.subtract(outputs, logsumexp)
        logs = self.texts.subtract(logs, lambda words: logsumexp(2 * words) / 2)
        return self._by_kind(ops.sigmoid(outputs), ops.exp(ops.minimum(logs, 0)), outputs)

    def sample(self, outputs: Tensor, noise: Noise) -> Tensor:
        bits = ops.cast(noise.uniform(len(self.pixels)) < ops.sigmoid(outputs), "float32")
        return ops.where(self.pixels, bits, super().sample(outputs, noise))

    def _by_kind(self, pixels: Tensor, softmaxed: Tensor, numbers: Tensor) -> Tensor:
        if self.pixels.all():
            return pixels
        return ops.where(self.pixels, pixels, ops.where(self.is_bounded, softmaxed, numbers))

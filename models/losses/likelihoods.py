"""Losses that are negative log-likelihoods, as a variational code needs."""

import math
from collections.abc import Sequence
from functools import partial

from keras import ops

from ...schemas.blocks import Block
from ...schemas.errors import InputError
from ...schemas.slots.settings import LossSettings
from ..backends import Tensor
from ..core.noise import Noise
from ..core.start import Start
from ..core.step import Step
from ..core.tensors import squares, statistic
from .base import Loss
from .cells import Groups, cells_of

logsumexp = partial(ops.logsumexp, axis=-1)


class Gaussian(Loss):
    """`-log N(x; r, s^2 I)`, with one learnt `s`, which weighs the error against the KL term."""

    PACE = 5
    """An optimizer moves a variable by about its learning rate, which is slow for a logarithm."""

    def __init__(self, settings: LossSettings, blocks: Sequence[Block]) -> None:
        super().__init__(settings, blocks)
        self.first_variance = statistic(self, "first_variance", start=0.1)
        self.change = self.add_weight(shape=(), initializer="zeros", name="change")

    def start(self, start: Start) -> None:
        self.first_variance.assign(start.cell_error)

    def per_squared_error(self, start: Start) -> float:
        return 1 / (2 * start.cell_error)

    def variance(self) -> Tensor:
        """The floor keeps the likelihood of data that fits exactly finite."""
        return self.first_variance * (0.01 + 0.99 * ops.exp(self.PACE * self.change))

    def per_row(self, step: Step) -> Tensor:
        variance, cells = self.variance(), ops.sum(step.observed, axis=-1)
        return (squares(step.residual) / variance + cells * ops.log(2 * math.pi * variance)) / 2


class CrossEntropy(Loss):
    """From logits: Bernoulli for pixels, and softmax for categories and words.

    Numbers keep their squared error.
    """

    def __init__(self, settings: LossSettings, blocks: Sequence[Block]) -> None:
        super().__init__(settings, blocks)
        if not self.shares.any():
            raise InputError(
                "cross_entropy is for values from 0 to 1: pixels, categories or words. This data "
                "has only numbers, so set loss to squared."
            )
        self.texts = Groups(blocks, "text")
        self.pixels = cells_of(blocks, "image")

    def per_squared_error(self, start: Start) -> float:
        return 3

    def per_row(self, step: Step) -> Tensor:
        x, logits = step.target, step.outputs
        log_shares = self.texts.less(self.categories.less(logits, logsumexp), logsumexp)
        bernoulli = ops.softplus(logits) - x * logits
        losses = self._by_kind(bernoulli, -x * log_shares, ops.square(logits - x))
        return ops.sum(losses * step.observed, axis=-1)

    def expected(self, outputs: Tensor) -> Tensor:
        """A text's weights have unit length, where a category's sum to 1."""
        logs = self.categories.less(outputs, logsumexp)
        logs = self.texts.less(logs, lambda words: logsumexp(2 * words) / 2)
        return self._by_kind(ops.sigmoid(outputs), ops.exp(ops.minimum(logs, 0)), outputs)

    def draw(self, outputs: Tensor, noise: Noise) -> Tensor:
        bits = ops.cast(noise.uniform(len(self.pixels)) < ops.sigmoid(outputs), "float32")
        return ops.where(self.pixels, bits, super().draw(outputs, noise))

    def _by_kind(self, pixels: Tensor, softmaxed: Tensor, numbers: Tensor) -> Tensor:
        if self.pixels.all():
            return pixels
        return ops.where(self.pixels, pixels, ops.where(self.shares, softmaxed, numbers))

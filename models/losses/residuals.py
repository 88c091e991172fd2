"""Losses of the residual `r - x`."""

import math

from keras import ops

from ...schemas.errors import InputError
from ..backends import Tensor
from ..core.data_stats import DataStats
from ..core.step import Step
from ..core.tensors import EPSILON, squared_norm
from .base import Loss


class Squared(Loss):
    """`sum((x - r)^2)`.

    Where `r` is a projection of the outputs `z`, it is `|z - x|^2 - |z - r|^2`: the convex bound
    whose gradient is `2 (r - x)` (Blondel et al. 2020).
    """

    def per_row(self, step: Step) -> Tensor:
        if step.reconstruction is step.outputs:
            return squared_norm(step.residual)
        overshoot = ops.stop_gradient(step.outputs - step.reconstruction)
        beyond = ops.sum(overshoot * ops.stop_gradient(step.residual), axis=-1)
        return squared_norm(step.residual) + 2 * beyond


class Correntropy(Loss):
    """`-sum(K(x - r))`, where `K` is the Gaussian density of scale `width` (Qi et al. 2014)."""

    def setup(self) -> None:
        self.width = self.add_statistic("width", value=self.settings.width or 1)

    def adapt(self, stats: DataStats) -> None:
        self.width.assign(self.settings.width or math.sqrt(stats.variance))

    def per_squared_error(self, stats: DataStats) -> float:
        return 1 / (2 * math.sqrt(2 * math.pi) * float(self.width.numpy()) ** 3)

    def per_row(self, step: Step) -> Tensor:
        kernel = ops.exp(-ops.square(step.residual / self.width) / 2) * step.observed
        return -ops.sum(kernel, axis=-1) / (math.sqrt(2 * math.pi) * self.width)


class Hinge(Loss):
    """`max(0, y (|x - r| - m) + gap m)`: `y` is -1 for a label above 0, and else 1.

    With no gap this is the loss of Razakarivony and Jurie (2014).
    """

    def setup(self) -> None:
        self.margin = self.add_statistic("margin", value=self.settings.margin or 1)

    def adapt(self, stats: DataStats) -> None:
        if not (stats.sample.labels > 0).any():
            raise InputError(
                "The hinge loss of discriminative needs training rows of at least two classes. "
                "Name their column with --label, and leave out --normal."
            )
        self.margin.assign(self.settings.margin or 1.5 * math.sqrt(stats.error))

    def per_squared_error(self, stats: DataStats) -> float:
        return 1 / (2 * math.sqrt(stats.error))

    def per_row(self, step: Step) -> Tensor:
        sign = 1 - 2 * ops.cast(step.batch.labels > 0, "float32")
        norm = ops.sqrt(squared_norm(step.residual) + EPSILON)
        return ops.relu(sign * (norm - self.margin) + self.settings.gap * self.margin)

"""Losses of the residual `r - x`."""

import math
from collections.abc import Sequence

from keras import ops

from ...schemas.blocks import Block
from ...schemas.errors import InputError
from ...schemas.slots.settings import LossSettings
from ..backends import Tensor
from ..core.start import Start
from ..core.step import Step
from ..core.tensors import TINY, squares, statistic
from .base import Loss


class Squared(Loss):
    """`sum((x - r)^2)`.

    Where `r` is a projection of the outputs `z`, it is `|z - x|^2 - |z - r|^2`: the convex bound
    whose gradient is `2 (r - x)` (Blondel et al. 2020).
    """

    def per_row(self, step: Step) -> Tensor:
        if step.reconstruction is step.outputs:
            return squares(step.residual)
        overshoot = ops.stop_gradient(step.outputs - step.reconstruction)
        beyond = ops.sum(overshoot * ops.stop_gradient(step.residual), axis=-1)
        return squares(step.residual) + 2 * beyond


class Correntropy(Loss):
    """`-sum(K(x - r))`, where `K` is the Gaussian density of spread `width` (Qi et al. 2014)."""

    def __init__(self, settings: LossSettings, blocks: Sequence[Block]) -> None:
        super().__init__(settings, blocks)
        self.width = statistic(self, "width", start=settings.width or 1)

    def start(self, start: Start) -> None:
        self.width.assign(self.settings.width or math.sqrt(start.variance))

    def per_squared_error(self, start: Start) -> float:
        return 1 / (2 * math.sqrt(2 * math.pi) * float(self.width.numpy()) ** 3)

    def per_row(self, step: Step) -> Tensor:
        kernel = ops.exp(-ops.square(step.residual / self.width) / 2) * step.observed
        return -ops.sum(kernel, axis=-1) / (math.sqrt(2 * math.pi) * self.width)


class Hinge(Loss):
    """`max(0, y (|x - r| - m) + gap m)`: `y` is -1 for a label above 0, and else 1.

    With no gap this is the loss of Razakarivony and Jurie (2014).
    """

    def __init__(self, settings: LossSettings, blocks: Sequence[Block]) -> None:
        super().__init__(settings, blocks)
        self.margin = statistic(self, "margin", start=settings.margin or 1)

    def start(self, start: Start) -> None:
        if not (start.sample.labels > 0).any():
            raise InputError(
                "The hinge loss of discriminative needs training rows of at least two classes. "
                "Name their column with --label, and leave out --normal."
            )
        self.margin.assign(self.settings.margin or 1.5 * math.sqrt(start.error))

    def per_squared_error(self, start: Start) -> float:
        return 1 / (2 * math.sqrt(start.error))

    def per_row(self, step: Step) -> Tensor:
        sign = 1 - 2 * ops.cast(step.batch.labels > 0, "float32")
        norm = ops.sqrt(squares(step.residual) + TINY)
        return ops.relu(sign * (norm - self.margin) + self.settings.gap * self.margin)

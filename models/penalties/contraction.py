"""Penalties on the encoder's Jacobian (Rifai et al. 2011)."""

from collections.abc import Iterator

import numpy as np
from keras import ops

from ..backends import Tensor, backend
from ..core.step import Step
from ..core.tensors import squared_norm
from .base import Penalty, unit_variances


class Contraction(Penalty):
    """`|J(x)|^2 + curvature * |J(x) - J(x + e)|^2`, with `e ~ N(0, radius^2 I)`.

    Each `|A|^2` is a sum of `|v A|^2`: exact over the code's axes, and right on average over
    random signs.
    """

    share = 0.2

    def value(self, step: Step) -> Tensor:
        settings, x = self.settings, step.batch.x
        scale = ops.rsqrt(unit_variances(step.code)) if settings.relative else 1
        nearby = x + settings.radius * step.noise.normal(x.shape[-1]) if settings.curvature else x
        total = 0
        for direction in self._directions(step):
            gradient = backend.vjp(step.encode, x, direction * scale)
            total += squared_norm(gradient)
            if settings.curvature:
                change = gradient - backend.vjp(step.encode, nearby, direction * scale)
                total += settings.curvature * squared_norm(change)
        return ops.mean(total)

    def _directions(self, step: Step) -> Iterator[Tensor]:
        size, count = step.code.shape[-1], self.settings.directions
        if size <= max(count, 2):
            for axis in np.eye(size, dtype=np.float32):
                yield ops.zeros_like(step.code) + axis
        else:
            for _ in range(count):
                yield ops.sign(step.noise.uniform(size) - 0.5) / count**0.5

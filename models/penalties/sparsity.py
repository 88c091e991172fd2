"""Penalties that keep most of a code's units at rest (Ng 2011)."""

from keras import ops

from ...schemas.slots.recipe import Recipe
from ...schemas.slots.settings import ACTIVATION_RANGES, SparsitySettings
from ..backends import Tensor
from ..core.step import Step
from ..core.tensors import straight_through
from .base import Penalty, unit_variances

SHARES = {"mean": 2, "per_example": 0.3, "l1": 1}
MARGIN = 1e-4
"""Keeps the logarithms finite at saturation."""


class Sparsity(Penalty):
    """`sum_i KL(target, p_i)`, of each unit's activation `p_i` or its batch mean; or `sum|h|`."""

    def __init__(self, settings: SparsitySettings, recipe: Recipe) -> None:
        self.share = SHARES[settings.form]
        self.typical = 1 if settings.form == "mean" else None
        super().__init__(settings, recipe)

    def value(self, step: Step) -> Tensor:
        if self.settings.form == "l1":
            scale = ops.rsqrt(unit_variances(step.code)) if self.settings.relative else 1
            return ops.mean(ops.sum(ops.abs(step.code) * scale, axis=-1))
        rest, full = ACTIVATION_RANGES[self.recipe.code.activation]
        p = (step.code - rest) / (full - rest)
        if self.settings.form == "mean":
            p = ops.mean(p, axis=0, keepdims=True)
        p, target = straight_through(ops.clip(p, MARGIN, 1 - MARGIN), p), self.settings.target
        divergence = target * ops.log(target / p) + (1 - target) * ops.log((1 - target) / (1 - p))
        return ops.mean(ops.sum(divergence, axis=-1))

"""A code of real numbers."""

import numpy as np
from keras import ops

from ...schemas.recipe import Recipe
from ...schemas.slots import ACTIVATION_RANGES
from ..backends import Tensor
from ..start import Start
from ..tensors import activation, statistic
from .base import Code, mixed_components

AWAY_FROM_REST = 0.1
"""The share of an activation's range past which a unit that never quite rests is active."""


class Plain(Code):
    """Without an activation it has PCA's scale, so that its distances mean what the rows' do.

    Winner-take-all zeroes all but each row's greatest units (Makhzani and Frey 2013).
    """

    def __init__(self, recipe: Recipe, size: int) -> None:
        super().__init__(recipe, size)
        self.is_sparse = recipe.is_sparse
        self.activation = activation(self.settings.activation)
        self.scales = statistic(self, "scales", (size,), start=1)

    def start(self, start: Start) -> np.ndarray:
        if self.is_sparse or self.settings.activation != "linear":
            return mixed_components(start, self.size)
        directions = super().start(start)
        self.scales.assign(start.spreads(directions))
        return directions

    def settle(self, raw: Tensor) -> Tensor:
        code = self.activation(raw) * self.scales
        if self.settings.keep is None:
            return code
        winners = max(round(self.settings.keep * self.size), 1)
        weakest = ops.top_k(ops.stop_gradient(code), winners)[0][:, -1:]
        return code * ops.cast(code >= weakest, "float32")

    def standardised(self, code: Tensor) -> Tensor:
        return 4 * code - 2 if self.settings.activation == "sigmoid" else code / self.scales

    def active_units(self, codes: np.ndarray) -> float | None:
        if not self.is_sparse:
            return None
        if self.settings.keep is None and self.settings.activation in ("sigmoid", "tanh", "selu"):
            rest, full = ACTIVATION_RANGES[self.settings.activation]
            active = codes > rest + AWAY_FROM_REST * (full - rest)
        else:
            active = np.abs(codes) > np.abs(codes).mean() / 100
        return float(active.sum(axis=1).mean())

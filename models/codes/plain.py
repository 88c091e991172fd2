"""A code of real numbers."""

import numpy as np
from keras import ops
from scipy.optimize import brentq

from ...schemas.slots.recipe import Recipe
from ...schemas.slots.settings import ACTIVATION_RANGES
from ..backends import Tensor
from ..core.start import Start
from ..core.tensors import TINY, activation, statistic
from .base import Code, mixed_components

AWAY_FROM_REST = 0.1
"""The share of an activation's range past which a unit that never quite rests is active."""


class Plain(Code):
    """Without an activation it has PCA's scale, so that its distances mean what the rows' do.

    Winner-take-all zeroes all but each row's greatest units (Makhzani and Frey 2013).
    """

    def __init__(self, recipe: Recipe, size: int) -> None:
        super().__init__(recipe, size)
        self.is_sparse, self.from_pca = recipe.is_sparse, recipe.pretraining == "pca"
        self.activation = activation(self.settings.activation)
        self.target = getattr(recipe.penalties.get("sparsity"), "target", None)
        self.scales = statistic(self, "scales", (size,), start=1)
        self.shift = statistic(self, "shift")
        self.centre = statistic(self, "centre")
        self.gain = statistic(self, "gain", start=1)

    def start(self, start: Start) -> np.ndarray:
        if not self.from_pca:
            return super().start(start)
        if self.is_sparse or self.settings.activation != "linear":
            self._fit_activation()
            return mixed_components(start, self.size)
        directions = super().start(start)
        self.scales.assign(start.spreads(directions))
        return directions

    def _fit_activation(self) -> None:
        """Starts the units at their sparsity target, and the decoder at their linear inverse."""
        raw = np.random.default_rng(0).standard_normal((256, self.size), np.float32)
        if self.target and self.settings.activation in ACTIVATION_RANGES:
            rest, full = ACTIVATION_RANGES[self.settings.activation]
            wanted = rest + self.target * (full - rest)

            def excess(shift: float) -> float:
                return np.asarray(self.activation(raw + shift)).mean() - wanted

            self.shift.assign(brentq(excess, -30, 30, xtol=0.01))
        code = np.asarray(self.settle(ops.convert_to_tensor(raw)))
        self.centre.assign(code.mean())
        self.gain.assign((code * raw).mean() / max(code.var(), TINY))

    def settle(self, raw: Tensor) -> Tensor:
        code = self.activation(raw + self.shift) * self.scales
        if self.settings.keep is None:
            return code
        winners = max(round(self.settings.keep * self.size), 1)
        weakest = ops.top_k(ops.stop_gradient(code), winners)[0][:, -1:]
        return code * ops.cast(code >= weakest, "float32")

    def standardised(self, code: Tensor) -> Tensor:
        return (code - self.centre) * (self.gain / self.scales)

    def active_units(self, codes: np.ndarray) -> float | None:
        if not self.is_sparse:
            return None
        if self.settings.keep is None and self.settings.activation in ("sigmoid", "tanh", "selu"):
            rest, full = ACTIVATION_RANGES[self.settings.activation]
            active = codes > rest + AWAY_FROM_REST * (full - rest)
        else:
            active = np.abs(codes) > np.abs(codes).mean() / 100
        return float(active.sum(axis=1).mean())

"""A code of real numbers."""

import numpy as np
from keras import ops
from scipy.optimize import brentq

from ...schemas.slots.settings import ACTIVATION_RANGES
from ..backends import Tensor
from ..core.data_stats import DataStats
from ..core.tensors import EPSILON, get_activation
from .base import Code, mixed_components

ACTIVE_THRESHOLD = 0.1
"""The share of an activation's range past which a unit that never quite rests is active."""


class Plain(Code):
    """Without an activation it has PCA's scale, so that its distances mean what the rows' do.

    Winner-take-all zeroes all but each row's greatest units (Makhzani and Frey 2013).
    """

    def setup(self) -> None:
        self.activation = get_activation(self.settings.activation)
        self.target = getattr(self.recipe.penalties.get("sparsity"), "target", None)
        self.scales = self.add_statistic("scales", (self.size,), value=1)
        self.shift = self.add_statistic("shift")
        self.centre = self.add_statistic("centre")
        self.gain = self.add_statistic("gain", value=1)

    def adapt(self, stats: DataStats) -> np.ndarray:
        if self.recipe.pretraining != "pca":
            return super().adapt(stats)
        if self.recipe.is_sparse or self.settings.activation != "linear":
            self._fit_activation()
            return mixed_components(stats, self.size)
        directions = super().adapt(stats)
        self.scales.assign(stats.stds(directions))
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
        code = np.asarray(self.activate(ops.convert_to_tensor(raw)))
        self.centre.assign(code.mean())
        self.gain.assign((code * raw).mean() / max(code.var(), EPSILON))

    def activate(self, raw: Tensor) -> Tensor:
        code = self.activation(raw + self.shift) * self.scales
        if self.settings.keep is None:
            return code
        winners = max(round(self.settings.keep * self.size), 1)
        weakest = ops.top_k(ops.stop_gradient(code), winners)[0][:, -1:]
        return code * ops.cast(code >= weakest, "float32")

    def standardise(self, code: Tensor) -> Tensor:
        return (code - self.centre) * (self.gain / self.scales)

    def active_units(self, codes: np.ndarray) -> float | None:
        if not self.recipe.is_sparse:
            return None
        if self.settings.keep is None and self.settings.activation in ("sigmoid", "tanh", "selu"):
            rest, full = ACTIVATION_RANGES[self.settings.activation]
            active = codes > rest + ACTIVE_THRESHOLD * (full - rest)
        else:
            active = np.abs(codes) > np.abs(codes).mean() / 100
        return float(active.sum(axis=1).mean())

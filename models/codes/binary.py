"""A code of bits: semantic hashing (Salakhutdinov and Hinton 2009)."""

import numpy as np
from keras import ops

from ...schemas.slots.recipe import Recipe
from ..backends import Tensor
from ..baselines import fit_itq, fit_planes
from ..core.data_stats import DataStats
from ..core.step import Step
from ..core.tensors import EPSILON, binary
from ..penalties.base import Penalty
from .base import Code


class Balance(Penalty):
    """The mean over bits of `(2 p - 1)^2`, where `p` is the share of rows that set the bit."""

    share = 1
    typical = 1

    def value(self, step: Step) -> Tensor:
        return ops.mean(ops.square(2 * ops.mean(step.code, axis=0) - 1))


class Binary(Code):
    """0 or 1, in training too, with a straight-through gradient."""

    def penalties(self, recipe: Recipe) -> dict[str, Penalty]:
        return {"balance": Balance(self.settings, recipe)}

    def adapt(self, stats: DataStats) -> np.ndarray:
        """Starts as ITQ, which is its baseline, or as the planes that best give the old bits."""
        pca = stats.pca.first(self.size)
        points = pca.encode(stats.sample.x)
        if stats.old_codes is None:
            normals = fit_itq(points, self.size).normals
        else:
            normals = fit_planes(points, stats.old_codes).normals
            normals /= np.linalg.norm(normals, axis=0).clip(EPSILON)
        # The decoder starts as the transpose, so random planes must have a rotation's scale.
        return pca.components.T @ normals * (len(normals) ** 0.5 / np.linalg.norm(normals))

    def activate(self, raw: Tensor) -> Tensor:
        return binary(raw)

    def standardise(self, code: Tensor) -> Tensor:
        return 2 * code - 1

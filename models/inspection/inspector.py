"""The layers that turn the features of a picture's patches into its map and its score."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from keras import ops

from ..baselines import Pca
from ..core.tensors import BuiltLayer, squared_norm
from ..heads.calibration import Calibration
from .gaussians import Gaussians
from .patches import as_grid, by_region

WORST_SHARE = 0.02
"""Of the map, whose mean counts towards the score."""
BASELINE_COMPONENTS = 16
MIN_SPREAD = 0.1
WHOLE_TOLERANCE = 2
"""Standard deviations. Within them, how the whole picture varies would only blur the score."""
MIN_VARIANCE = 1e-6


class Projection(BuiltLayer):
    """One scale's principal components, whitened half way, so that minor ones are shrunk more."""

    def __init__(self, pca: Pca) -> None:
        super().__init__()
        deviations = np.sqrt(pca.variances + 0.01 * pca.variances.mean() + MIN_VARIANCE)
        self.mean, self.components = (
            self.add_constant(pca.mean),
            self.add_constant(pca.components.T),
        )
        self.gains = self.add_constant((deviations * deviations.mean()) ** -0.5)
        left_out = pca.total_variance - pca.variances[:BASELINE_COMPONENTS].sum()
        self.usual_error = math.sqrt(max(left_out, MIN_VARIANCE))

    def call(self, grid: Any) -> Any:
        return ops.matmul(grid - self.mean, self.components) * self.gains

    def errors(self, grid: Any) -> Any:
        """PCA's error of each patch, as a multiple of the usual one: [n, rows, columns]."""
        offsets = grid - self.mean
        kept = ops.matmul(offsets, self.components[:, :BASELINE_COMPONENTS])
        return ops.sqrt(ops.relu(squared_norm(offsets) - squared_norm(kept))) / self.usual_error


class Deviations(BuiltLayer):
    """How much further a patch lies from its region's Gaussian than fresh good ones do.

    `distances` [regions, pictures, patches in one] are those of such pictures.
    """

    def __init__(self, gaussians: Gaussians, distances: np.ndarray) -> None:
        super().__init__()
        self.means = self.add_constant(gaussians.means[:, None])
        self.whitenings = self.add_constant(gaussians.whitenings)
        usual, spreads = distances.mean((1, 2)), distances.std((1, 2))
        # A few pictures cannot show how little a region varies.
        spreads = np.maximum(spreads, max(np.median(spreads), MIN_SPREAD))
        self.usual, self.spreads = (self.add_constant(v[:, None, None]) for v in (usual, spreads))

    def call(self, patches: Any) -> Any:
        regions, _, each, features = patches.shape
        offsets = ops.reshape(patches, (regions, -1, features)) - self.means
        distances = ops.sqrt(squared_norm(ops.einsum("rpi,rij->rpj", offsets, self.whitenings)))
        return self.standardised(ops.reshape(distances, (regions, -1, each)))

    def standardised(self, distances: Any) -> Any:
        """In standard deviations."""
        return (distances - self.usual) / self.spreads


class Inspector(BuiltLayer):
    """Takes what a `Patches` function gives. `fit_inspector` makes one.

    A score is the mean of the map's worst patches, plus how odd the picture is as a whole.

    Args:
        projections: For each scale.
        deviations: For each scale and then for the whole. With none, PCA's error is the map.
        calibration: Of the scores of fresh good pictures.
    """

    def __init__(
        self,
        projections: Sequence[Projection],
        deviations: Sequence[Deviations],
        calibration: Calibration,
    ) -> None:
        super().__init__()
        self.projections, self.deviations = list(projections), list(deviations)
        self.calibration = calibration

    def call(self, grids: Sequence[Any]) -> dict[str, Any]:
        """Gives `score` [n] and `map` [n, rows, columns], and the `baseline`'s score [n]."""
        errors, baseline = by_pca(self.projections, grids)
        if not self.deviations:
            return {"score": baseline, "map": errors, "baseline": baseline}
        levels = zip(self.deviations, projected(self.projections, grids), strict=True)
        heat, score = scored([own(patches) for own, patches in levels], sides_of(grids))
        return {"score": score, "map": heat, "baseline": baseline}


def sides_of(grids: Sequence[Any]) -> list[tuple[int, int]]:
    """Each grid's (rows, columns). The last are the regions."""
    return [(grid.shape[1], grid.shape[2]) for grid in grids]


def projected(projections: Sequence[Projection], grids: Sequence[Any]) -> list[Any]:
    """[regions, n, patches in one, features] for each scale, and then for the whole picture."""
    regions = sides_of(grids)[-1]
    levels = [by_region(own(grid), regions) for own, grid in zip(projections, grids, strict=True)]
    return [*levels, ops.mean(levels[-1], axis=0, keepdims=True)]


def scored(deviations: Sequence[Any], sides: Sequence[tuple[int, int]]) -> tuple[Any, Any]:
    """The maps and the scores, from what each level's `Deviations` gave."""
    *scales, whole = deviations
    heat = _merged([as_grid(own, sides[-1], s) for own, s in zip(scales, sides, strict=True)])
    return heat, _worst(heat) + ops.relu(whole[0, :, 0] - WHOLE_TOLERANCE)


def by_pca(projections: Sequence[Projection], grids: Sequence[Any]) -> tuple[Any, Any]:
    """The baseline's maps and scores: one PCA for each scale, wherever a patch lies."""
    heat = _merged([own.errors(grid) for own, grid in zip(projections, grids, strict=True)])
    return heat, _worst(heat)


def _merged(maps: Sequence[Any]) -> Any:
    """The mean of all scales, at the finest."""
    sides = tuple(maps[0].shape[1:])
    enlarged = [ops.image.resize(one[..., None], sides)[..., 0] for one in maps[1:]]
    return ops.relu(sum(enlarged, maps[0]) / len(maps))


def _worst(heat: Any) -> Any:
    places = math.prod(heat.shape[1:])
    worst, _ = ops.top_k(ops.reshape(heat, (-1, places)), math.ceil(WORST_SHARE * places))
    return ops.mean(worst, axis=1)

"""The reference points that stand for normal data, and the search for the nearest of them."""

from collections.abc import Callable, Sequence
from typing import Any

import keras
import numpy as np
from keras import ops
from numpy.typing import ArrayLike

from ...schemas.blocks import Block
from ...schemas.goals import GOALS
from ...schemas.model_options import ModelOptions
from ..core.clusters import MAX_CLUSTERS, cluster_means
from ..core.tensors import squared_norm
from .fitted_layer import FittedLayer, in_batches
from .outliers import WIDE_RADIUS, outlier_mask, radii
from .quantile_scaler import QuantileScaler

GRID_RADIUS = 1024
"""Products of whole numbers up to this size add up exactly in float32."""
SAME_ROW = 1e-8
"""A squared distance that only rounding explains."""

MAX_REFERENCE_CELLS = 2**21
"""In all the reference points. It bounds the time of scoring a row, as the next does."""
MAX_NEIGHBOUR_CELLS = 2**14
MIN_POINTS, MAX_POINTS = 64, 8192
MIN_NEIGHBOURS, MAX_NEIGHBOURS = 3, 32

MAX_UNTRUSTED = 1024
"""Rows to keep from data with anomalies. With more, anomalies become each other's neighbours."""
NEIGHBOUR_SHARE = 0.03
"""Of the kept rows. A few anomalies are still among them, and many neighbours outweigh those."""
DISTANCE_PENALTY = 0.35
"""As a share of a kept row's wide radius. With it, scores rise smoothly towards the edge of the
kept rows. Without it they would jump there, and normal rows just outside would be flagged."""


class NearestNeighbours(FittedLayer):
    """Finds the `count` nearest of some reference points, after `scaler` has changed the units.

    It chooses them on a fine grid of whole numbers. A product of floats is rounded in an order
    that follows the batch size, which would decide between neighbours that are equally near.
    """

    def __init__(
        self, scaler: Callable[[Any], Any], points: np.ndarray, count: int, penalties: ArrayLike = 0
    ) -> None:
        """A point's penalty is a distance to add for having it as a neighbour."""
        super().__init__()
        if len(points) == 1:
            points = points.repeat(2, axis=0)
        origin = points.mean(axis=0)
        self.step = max(float(np.linalg.norm(points - origin, axis=1).max()), 1) / GRID_RADIUS
        grid = np.round((points - origin) / self.step)
        self.scaler = scaler
        self.points = self.add_constant(points)
        self.penalties = self.add_constant(np.broadcast_to(penalties, len(points)))
        self.origin = self.add_constant(origin)
        self.grid = self.add_constant(np.vstack([2 * grid.T, -np.square(grid).sum(axis=1)]))
        self.count = min(count, len(points) - 1)

    def call(self, x: Any) -> tuple[Any, Any]:
        """Each row less each neighbour [n, count, width], nearest first, and their mean penalty."""
        x = self.scaler(x)
        on_grid = ops.round((x - self.origin) / self.step)
        closeness = ops.matmul(ops.pad(on_grid, [(0, 0), (0, 1)], constant_values=1), self.grid)
        chosen = ops.top_k(closeness, self.count + 1)[1]
        # A training row is not its own neighbour.
        is_held = ops.min(squared_norm(self._differences(x, chosen)), axis=1) < SAME_ROW
        # Gathering again is quicker than choosing between two slices of the differences.
        others = ops.where(is_held[:, None], chosen[:, 1:], chosen[:, :-1])
        return self._differences(x, others), ops.mean(ops.take(self.penalties, others), axis=1)

    def _differences(self, x: Any, chosen: Any) -> Any:
        return x[:, None] - ops.take(self.points, chosen, axis=0)


def fit_neighbours(
    x: np.ndarray, blocks: Sequence[Block], options: ModelOptions
) -> NearestNeighbours:
    """The reference points for rows [n, width]: single rows or means of ten, as the goal says."""
    most = _most_points(x)
    if GOALS[options.goal].scorer == "centroids":
        return NearestNeighbours(
            keras.layers.Identity(), cluster_means(x, min(most, MAX_CLUSTERS)), 2
        )
    count = max(min(MAX_NEIGHBOUR_CELLS // x.shape[1], MAX_NEIGHBOURS), MIN_NEIGHBOURS)
    if options.clean:
        return NearestNeighbours(*_scaled(x[:most], blocks), count)
    x = x[: min(most, MAX_UNTRUSTED)]
    scaler, points = _scaled(x[~outlier_mask(_scaled(x, blocks)[1])], blocks)
    count = min(count, max(round(NEIGHBOUR_SHARE * len(points)), 5))
    return NearestNeighbours(scaler, points, count, DISTANCE_PENALTY * radii(points, WIDE_RADIUS))


def with_more_points(neighbours: NearestNeighbours, x: np.ndarray) -> NearestNeighbours:
    """Adds further clean rows, as far as there is room."""
    points = np.concatenate([neighbours.points, in_batches(neighbours.scaler, x)])
    return NearestNeighbours(neighbours.scaler, points[: _most_points(x)], neighbours.count)


def _most_points(x: np.ndarray) -> int:
    return int(np.clip(MAX_REFERENCE_CELLS // x.shape[1], MIN_POINTS, MAX_POINTS))


def _scaled(x: np.ndarray, blocks: Sequence[Block]) -> tuple[QuantileScaler, np.ndarray]:
    scaler = QuantileScaler(x, blocks)
    return scaler, in_batches(scaler, x)

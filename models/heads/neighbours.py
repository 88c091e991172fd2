"""Nearest neighbours among normal data. They reveal anomalies that are easy to reconstruct."""

from collections.abc import Callable
from typing import Any

import numpy as np
from keras import ops
from numpy.typing import ArrayLike

from ..core.tensors import squared_norm
from .fitted import FittedLayer

GRID_RADIUS = 1024
"""Products of whole numbers up to this size add up exactly in float32."""
SAME_ROW = 1e-8
"""A squared distance that only rounding explains."""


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

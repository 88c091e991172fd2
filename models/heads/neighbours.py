"""How far a row lies from normal data, which finds the anomalies that are easy to reconstruct."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from keras import ops
from scipy.cluster.vq import vq

from ...schemas.blocks import Block, spans
from ...schemas.model_options import ModelOptions
from ..baselines import Pca, fit_pca
from ..rows import Rows
from ..tensors import squares
from .fitted import Fitted, in_batches

WIDEST_UNPROJECTED = 256
NEAREST = 5
GROUP_SHARE = 0.1
"""Anomalies come in groups. Where there may be some, a row's neighbours must outnumber a group."""
SUSPECT_SHARE = 0.15
MOST_UNTRUSTED = 1024
"""Rows to hold from such data. A wide circle of neighbours needs no more."""
SMALLEST_CLUSTER = 10
MOST_CLUSTERS = 128
CLUSTERING_STEPS = 5
SAME_ROW = 1e-8
"""A squared distance that only rounding explains."""


class Neighbours(Fitted):
    """Finds the `count` nearest reference points.

    They are coordinates in `space`, a PCA of the rows after each column is divided by its scale.
    """

    def __init__(self, scales: np.ndarray, space: Pca, points: np.ndarray, count: int) -> None:
        super().__init__()
        if len(points) == 1:
            points = points.repeat(2, axis=0)
        self.scales = self.keep(scales)
        self.origin = self.keep(space.mean)
        self.axes = self.keep(space.components.T)
        self.points = self.keep(points)
        self.count = min(count, len(points) - 1)

    def call(self, x: Any) -> tuple[Any, Any]:
        """The mean distance to the neighbours [n], and the offset from their mean [n, width]."""
        x = x / self.scales - self.origin
        # In float32, rounding follows the batch size and would choose between equal neighbours.
        point = ops.matmul(ops.cast(x, "float64"), ops.cast(self.axes, "float64"))
        points = ops.cast(self.points, "float64")
        apart = squares(point)[:, None] + ops.matmul(-2 * point, ops.transpose(points))
        closeness, chosen = ops.top_k(-ops.cast(apart + squares(points), "float32"), self.count + 1)
        # A training row is not its own neighbour.
        chosen = ops.where(closeness[:, :1] > -SAME_ROW, chosen[:, 1:], chosen[:, :-1])
        point, neighbours = ops.cast(point, "float32"), ops.take(self.points, chosen, axis=0)
        outside = squares(x - self._in_columns(point))
        distances = ops.sqrt(squares(point[:, None] - neighbours) + outside[:, None])
        return ops.mean(distances, axis=1), x - self._in_columns(ops.mean(neighbours, axis=1))

    def _in_columns(self, point: Any) -> Any:
        return ops.matmul(point, ops.transpose(self.axes))


def fit_neighbours(x: np.ndarray, blocks: Sequence[Block], options: ModelOptions) -> Neighbours:
    """Only a model made to `detect` holds single rows. Any other holds means of ten or more."""
    scales = _scales(x, blocks)
    width, detects = x.shape[1], options.goal == "detect"
    components = width if width <= WIDEST_UNPROJECTED else 128 if detects else 32
    space = fit_pca(Rows.of(x / scales), components)
    points = (x / scales - space.mean).astype(np.float64) @ space.components.T
    if not detects:
        return Neighbours(scales, space, _cluster_means(points), 2)
    if options.clean:
        return Neighbours(scales, space, points, NEAREST)
    # The rows that lie far from even a wide circle of neighbours are no guide to what is normal.
    x, points = x[:MOST_UNTRUSTED], points[:MOST_UNTRUSTED]
    first = Neighbours(scales, space, points, max(round(GROUP_SHARE * len(x)), NEAREST))
    distances, _ = in_batches(first, x)
    trusted = points[distances <= np.quantile(distances, 1 - SUSPECT_SHARE)]
    return Neighbours(scales, space, trusted, max(first.count // 4, NEAREST))


def _scales(x: np.ndarray, blocks: Sequence[Block]) -> np.ndarray:
    """Numbers are scaled by the spread of their bulk, which their outliers do not widen."""
    scales = np.ones(x.shape[1], np.float32)
    for block, span in zip(blocks, spans(blocks), strict=True):
        if block.kind == "numbers":
            low, high = np.quantile(x[:, span], [0.1, 0.9], axis=0)
            # Those quantiles of a normal variable are 2.56 apart.
            scales[span] = np.where(high - low > 1e-3, np.maximum((high - low) / 2.56, 0.1), 1)
    return scales


def _cluster_means(points: np.ndarray) -> np.ndarray:
    """k-means, less the clusters so small that their mean would give a row away."""
    means = points[: np.clip(len(points) // (2 * SMALLEST_CLUSTER), 1, MOST_CLUSTERS)]
    for _ in range(CLUSTERING_STEPS):
        members = vq(points, means)[0] == np.arange(len(means))[:, None]
        sizes = members.sum(axis=1)
        large = sizes >= min(SMALLEST_CLUSTER, len(points))
        means = members[large] @ points / sizes[large, None]
    return means

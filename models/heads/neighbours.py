"""How far a row lies from normal data, which finds the anomalies that are easy to reconstruct."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from keras import ops
from scipy.cluster.vq import vq

from ...schemas.blocks import Block, spans
from ...schemas.model_options import ModelOptions
from ..baselines import fit_pca
from ..rows import Rows
from .fitted import Fitted

WIDEST_UNPROJECTED = 256
SMALLEST_CLUSTER = 10
MOST_CLUSTERS = 128
CLUSTERING_STEPS = 5
SAME_ROW = 1e-8
"""A squared distance that only rounding explains."""


class Neighbours(Fitted):
    """Finds the `count` nearest of some reference points, in the space that `axes` map rows to."""

    def __init__(self, axes: np.ndarray, points: np.ndarray, count: int) -> None:
        super().__init__()
        self.axes = self.keep(axes)
        self.directions = self.keep((axes / np.linalg.norm(axes, axis=0)).T)
        self.points = self.keep(points)
        self.count = count

    def call(self, x: Any) -> tuple[Any, Any]:
        """The mean distance to the neighbours [n], and the offset from their mean [n, axes]."""
        # In float32, rounding follows the batch size and would choose between equal neighbours.
        point = ops.matmul(ops.cast(x, "float64"), ops.cast(self.axes, "float64"))
        points = ops.cast(self.points, "float64")
        squares = (
            ops.sum(ops.square(point), axis=1, keepdims=True)
            + ops.matmul(-2 * point, ops.transpose(points))
            + ops.sum(ops.square(points), axis=1)
        )
        closeness, chosen = ops.top_k(-ops.cast(squares, "float32"), self.count + 1)
        # A training row is not its own neighbour.
        chosen = ops.where(closeness[:, :1] > -SAME_ROW, chosen[:, 1:], chosen[:, :-1])
        offsets = ops.cast(point, "float32")[:, None] - ops.take(self.points, chosen, axis=0)
        distances = ops.sqrt(ops.sum(ops.square(offsets), axis=2))
        return ops.mean(distances, axis=1), ops.mean(offsets, axis=1)

    def by_column(self, offset: Any) -> Any:
        return ops.matmul(offset, self.directions)


def fit_neighbours(x: np.ndarray, blocks: Sequence[Block], options: ModelOptions) -> Neighbours:
    """Only a model made to `detect` holds single rows. Any other holds means of ten or more."""
    detects = options.goal == "detect"
    axes = _axes(x, blocks, 128 if detects else 32)
    points = x.astype(np.float64) @ axes
    if not detects:
        points, count = _cluster_means(points), 2
    elif options.clean:
        count = 5
    else:
        # Anomalies come in groups, so the neighbours must outnumber a group.
        points = points[:1024]
        count = max(len(points) // 20, 5)
    if len(points) == 1:
        points = points.repeat(2, axis=0)
    return Neighbours(axes, points, min(count, len(points) - 1))


def _axes(x: np.ndarray, blocks: Sequence[Block], components: int) -> np.ndarray:
    """Numbers are scaled by the spread of their bulk, which their outliers do not widen."""
    scales = np.ones(x.shape[1], np.float32)
    for block, span in zip(blocks, spans(blocks), strict=True):
        if block.kind == "numbers":
            low, high = np.quantile(x[:, span], [0.1, 0.9], axis=0)
            # Those quantiles of a normal variable are 2.56 apart.
            scales[span] = np.where(high - low > 1e-3, np.maximum((high - low) / 2.56, 0.1), 1)
    if x.shape[1] <= WIDEST_UNPROJECTED:
        return np.diag(1 / scales)
    return (fit_pca(Rows.of(x / scales), components).components / scales).T


def _cluster_means(points: np.ndarray) -> np.ndarray:
    """k-means, less the clusters so small that their mean would give a row away."""
    means = points[: np.clip(len(points) // (2 * SMALLEST_CLUSTER), 1, MOST_CLUSTERS)]
    for _ in range(CLUSTERING_STEPS):
        members = vq(points, means)[0] == np.arange(len(means))[:, None]
        sizes = members.sum(axis=1)
        large = sizes >= min(SMALLEST_CLUSTER, len(points))
        means = members[large] @ points / sizes[large, None]
    return means

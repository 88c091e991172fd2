"""Cluster centres that stand for normal data, and each row's offset from the nearest."""

from typing import Any

import numpy as np
from keras import ops
from scipy.cluster.vq import vq

from ..baselines import fit_pca
from ..baselines.distances import MIN_VARIANCE, LinearDistance
from ..core.batches import in_batches
from ..core.clusters import cluster_means
from ..core.tensors import BuiltLayer
from ..rows import Rows

MAX_ROWS = 4096
MAX_CELLS = 2**20
"""In the centres, and again in the directions. It bounds the time of scoring a wide row."""
MIN_COUNT = 16


class Whitening(BuiltLayer):
    """Applies a distance's gains to offsets [n, width]. The result is still laid out by column."""

    def __init__(self, distance: LinearDistance) -> None:
        super().__init__()
        self.gain = float(distance.other_gain)
        self.directions = self.add_constant(distance.pca.components)
        self.extra_gains = self.add_constant(distance.gains - self.gain)

    def call(self, offsets: Any) -> Any:
        along = ops.matmul(offsets, ops.transpose(self.directions)) * self.extra_gains
        return self.gain * offsets + ops.matmul(along, self.directions)


class Centres(BuiltLayer):
    """Means of clusters, in units that are whitened by how rows differ from their own centre.

    In those units a broken relation between columns is a long way, however slight it looks.

    Args:
        x: Rows [n, width], with no missing cell.
        count: The most centres, and the most directions to whiten.
        cluster_size: The fewest different rows of which a centre is the mean.
        ridge: What is added to each direction's variance, as a multiple of their mean.
    """

    def __init__(self, x: np.ndarray, count: int, cluster_size: int, ridge: float) -> None:
        super().__init__()
        x, count = x[:MAX_ROWS], min(count, max(MAX_CELLS // x.shape[1], MIN_COUNT))
        centres = cluster_means(x, count, cluster_size)
        nearest, distances = vq(x, centres)
        spread = fit_pca(Rows.of(x - centres[nearest]), count)
        # No gain is over 1, so a rare flag is as far away in every fit, as calibration assumes.
        added = ridge * spread.total_variance / x.shape[1] + MIN_VARIANCE
        gains = (1 + np.append(spread.variances, spread.other_variance) / added) ** -0.5
        self.whitening = Whitening(LinearDistance(spread, gains[:-1], gains[-1]))
        self.centres, self.mean = self.add_constant(centres), self.add_constant(x.mean(axis=0))
        self.whitened = self.add_constant(in_batches(self.whitening, centres - x.mean(axis=0)))
        # Each cluster is taken to have some more rows of the usual spread, as it may have few.
        squares = (distances**2 + MIN_VARIANCE) / np.mean(distances**2 + MIN_VARIANCE)
        sums, sizes = (np.bincount(nearest, each, len(centres)) for each in (squares, None))
        self.radii = self.add_constant(np.sqrt((sums + cluster_size) / (sizes + cluster_size)))

    def call(self, x: Any, observed: Any) -> tuple[Any, Any, Any]:
        """Each row's centre and offset [n, width], and that cluster's relative radius [n, 1].

        A cell that is not `observed` is taken to be as the centre's.
        """
        closeness = 2 * ops.matmul(self.whitening(x - self.mean), ops.transpose(self.whitened))
        nearest = ops.argmax(closeness - ops.sum(ops.square(self.whitened), axis=1), axis=1)
        offset = ops.where(observed, x - ops.take(self.centres, nearest, axis=0), 0)
        centre = ops.take(self.whitened, nearest, axis=0)
        return centre, self.whitening(offset), ops.take(self.radii, nearest)[:, None]

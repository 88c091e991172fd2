"""Groups of rows that are large enough for their mean to give no row away."""

import numpy as np
from scipy.cluster.vq import vq
from scipy.spatial.distance import cdist

MIN_CLUSTER_SIZE = 10
MAX_CLUSTERS = 128
CLUSTERING_STEPS = 5
SAME_ROW = 0.01
"""Rows that are nearer than this share of the data's root-mean-square radius are copies."""
PROJECTIONS = 32
"""Wider rows are compared along this many random directions."""


def cluster_members(
    x: np.ndarray, max_clusters: int = MAX_CLUSTERS, min_size: int = MIN_CLUSTER_SIZE
) -> np.ndarray:
    """bool [clusters, rows], by k-means. Each has `min_size` different rows, if `x` has as many.

    Of a row's copies only the first is a member, or their mean could be the row itself.
    """
    different = is_original(x, rms_radius(x))
    points = x[different]
    means = points[: np.clip(len(points) // (2 * min_size), 1, max_clusters)]
    members = np.zeros((0, len(points)), bool)
    for _ in range(CLUSTERING_STEPS):
        members = vq(points, means)[0] == np.arange(len(means))[:, None]
        members = members[members.sum(axis=1) >= min(min_size, len(points))]
        means = _means(members, points)
    among_all = np.zeros((len(members), len(x)), bool)
    among_all[:, different] = members
    return among_all


def cluster_means(
    x: np.ndarray, max_clusters: int = MAX_CLUSTERS, min_size: int = MIN_CLUSTER_SIZE
) -> np.ndarray:
    """Takes rows [rows, width] to [clusters, width]: the mean of each of `cluster_members`."""
    return _means(cluster_members(x, max_clusters, min_size), x)


def _means(members: np.ndarray, values: np.ndarray) -> np.ndarray:
    return members @ values / members.sum(axis=1, keepdims=True, dtype=values.dtype)


def rms_radius(x: np.ndarray) -> float:
    """The root of the rows' mean squared distance from their mean."""
    return float(np.sqrt(x.var(axis=0).sum()))


def is_original(x: np.ndarray, spread: float) -> np.ndarray:
    """bool [rows]: it is no copy, exact or near, of an earlier one. For a few thousand rows."""
    if x.shape[1] > PROJECTIONS:
        x = x @ np.random.default_rng(0).standard_normal((x.shape[1], PROJECTIONS), np.float32)
        x /= PROJECTIONS**0.5
    is_near = cdist(x, x) <= SAME_ROW * spread
    original = np.ones(len(x), bool)
    for row in np.flatnonzero(is_near.sum(axis=1) > 1):
        original[row] = not (is_near[row, :row] & original[:row]).any()
    return original

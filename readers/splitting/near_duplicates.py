"""Finds near copies: small groups of rows that are far nearer to each other than to any other."""

import math
from typing import Any

import numpy as np

QUERIES = 400
MAX_PAIRS = 20_000_000
"""How many distances between a query and a row are held at once."""
MAX_GROUP_SIZE = 256
MIN_GROUPS = 20
"""A group with over one row in this many is a cluster, which training must see."""
MIN_SHARE = 0.1
"""The share of rows that must have copies. Fewer cannot move a verdict by more than that share."""
MIN_SURPRISAL = 8
"""A gap must be this unlikely among scattered rows, as minus the logarithm of its chance."""
MIN_RATIO = 1.5
"""The least ratio of the distances across a gap. Among counts or categories, steps reach 1.41."""
CLEAR_RATIO = 5
"""Tables of counts and categories have many narrower gaps, so those count only if most rows do."""
LINKS = 16
"""Each row is joined to at most this many others, which is enough to connect its group."""
MAX_ROWS_FOR_EXACT_SEARCH = 10_000
"""Past this the k-d tree's search is approximate, since an exact one would take minutes."""


def first_duplicates(places: np.ndarray) -> np.ndarray:
    """For each row, the number of the first one that has the same hash."""
    _, firsts, inverse = np.unique(places, return_index=True, return_inverse=True)
    return firsts[inverse]


def first_near_copies(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each row, the number of the first one in its group. Alone, that is its own."""
    own, largest = np.arange(len(points)), min(MAX_GROUP_SIZE, len(points) // MIN_GROUPS)
    if largest < 2 or (radius := _radius(points, largest)) is None:
        return own
    groups = _components(points, radius)
    sizes = np.bincount(groups)[groups]
    classes = np.unique(labels, return_inverse=True)[1]
    is_a_class = 2 * sizes > np.bincount(classes)[classes]
    is_kept = (sizes <= largest) & ~is_a_class
    if np.mean(is_kept & (sizes > 1)) < MIN_SHARE:
        return own
    return np.where(is_kept, first_duplicates(groups), own)


def _radius(points: np.ndarray, largest: int) -> float | None:
    """A distance that parts copies from other rows, if enough rows have copies.

    Among rows scattered in `m` dimensions, `m j log(d[j + 1] / d[j])` is a standard exponential,
    where `d[j]` is the distance to the j-th nearest (Levina and Bickel 2004). A copy shows as a
    gap that is far too wide for that. A large group needs a wider one, to be told from a cluster.
    """
    distances = _nearest_distances(points, largest + 1)
    ranks = np.arange(1, largest + 1)
    ratios = distances[:, 1:] / distances[:, :-1]
    spacings = ranks * np.log(ratios)
    mean_spacing = np.median(spacings) / math.log(2)
    is_gap = (spacings > MIN_SURPRISAL * mean_spacing) & (ratios > (ranks / 10).clip(MIN_RATIO))
    copied = np.flatnonzero(is_gap.any(axis=1))
    is_clear = (ratios * is_gap > CLEAR_RATIO).any(axis=1)
    if is_clear.mean() < MIN_SHARE and len(copied) < len(distances) / 2:
        return None
    last = (ratios * is_gap)[copied].argmax(axis=1)
    within, beyond = distances[copied, last], distances[copied, last + 1]
    return float(np.median((2 * within + beyond) / 3))


def _nearest_distances(points: np.ndarray, count: int) -> np.ndarray:
    """[queries, count], ascending: from a sample of the rows to their nearest neighbours."""
    points = points - points.mean(axis=0, dtype=np.float64)
    lengths = np.square(points).sum(axis=1)
    queries = np.random.default_rng(0).permutation(len(points))[:QUERIES]
    nearest = []
    for part in np.array_split(queries, math.ceil(len(queries) * len(points) / MAX_PAIRS)):
        squares = (-2 * points[part]) @ points.T
        squares += lengths
        squares.partition(count, axis=1)
        nearest.append(np.sort(squares[:, : count + 1], axis=1)[:, 1:] + lengths[part, None])
    rounding = 1e-12 * (lengths.mean() or 1)
    return np.sqrt(np.concatenate(nearest).clip(rounding))


def _components(points: np.ndarray, radius: float) -> np.ndarray:
    """Each row's group, where rows within the radius of each other are in one."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components
    from scipy.spatial import KDTree

    count = len(points)
    slack = 0 if count <= MAX_ROWS_FOR_EXACT_SEARCH else 4
    found: Any = KDTree(points).query(points, LINKS, slack, distance_upper_bound=radius)[1]
    rows, slots = np.nonzero(found < count)
    links = coo_array((np.ones(len(rows), bool), (rows, found[rows, slots])), (count, count))
    return connected_components(links, directed=False)[1]

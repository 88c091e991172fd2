"""Distances and neighbours among a few thousand rows."""

import numpy as np

NEIGHBOURS = 10
LENGTH_TOLERANCE = 0.002
"""Unit vectors that were stored as float16, or to a few digits, differ by less than this."""


def column_means(x: np.ndarray) -> np.ndarray:
    """The mean of each column's observed cells, or 0 where it has none."""
    observed = np.maximum((~np.isnan(x)).sum(axis=0), 1)
    return (np.nansum(x, axis=0, dtype=np.float64) / observed).astype(np.float32)


def filled(x: np.ndarray) -> np.ndarray:
    """Missing cells take their column's mean."""
    return np.where(np.isnan(x), column_means(x), x)


def common_length(x: np.ndarray) -> float | None:
    """The length that the rows share, if any. Fewer than half may be zeros or have gaps."""
    lengths = np.linalg.norm(x, axis=1)
    lengths = lengths[lengths > 0]
    if len(lengths) > max(len(x) / 2, 1) and np.ptp(lengths) <= LENGTH_TOLERANCE * lengths.mean():
        return float(lengths.mean())
    return None


def distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Euclidean, [len(a), len(b)]."""
    a, b = a.astype(np.float64), b.astype(np.float64)
    squares = np.square(a).sum(axis=1)[:, None] - 2 * a @ b.T + np.square(b).sum(axis=1)
    return np.sqrt(squares.clip(0))


def nearest(points: np.ndarray) -> np.ndarray:
    """The row numbers of each point's neighbours, the nearest first."""
    apart, count = distances(points, points), min(NEIGHBOURS, len(points) - 1)
    np.fill_diagonal(apart, np.inf)
    return np.argpartition(apart, range(count + 1), axis=1)[:, :count]


def as_mask(chosen: np.ndarray) -> np.ndarray:
    """Row numbers [n, k] as a boolean matrix [n, n]."""
    mask = np.zeros((len(chosen), len(chosen)), bool)
    np.put_along_axis(mask, chosen, True, axis=1)
    return mask

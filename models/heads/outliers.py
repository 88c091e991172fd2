"""Finding the anomalies among training rows, so that they are not taken for normal data."""

import numpy as np

from .calibration import RESOLUTION

OUTLIER_SHARE = 0.2
WIDE_RADIUS, SMALL_RADIUS = 0.15, 0.02
"""The shares of the rows that each radius holds. The wide one outnumbers a group of anomalies."""
FAR = 2
"""A radius is far out if it is this many times the median."""
MAX_COMPARED = 1024

MAX_ANOMALIES = 0.3
MIN_GROUP_SIZE = 6
MIN_GROUP_WIDTH = 0.02
"""As a share of its scores, so that rows which tie do not seem to crowd without limit."""
MIN_Z_SCORE = 2.5
"""Standard errors."""
FLAG_SHARE = 0.25
"""A row that owes this share of its score to flags is rare, but no sure anomaly."""


def flag_mask(x: np.ndarray) -> np.ndarray:
    """bool [width]: the columns where most rows have one value, as flags and one-hot slots do."""
    return (x == np.median(x, axis=0)).mean(axis=0) > 0.5


def outlier_mask(points: np.ndarray, flags: np.ndarray) -> np.ndarray:
    """Marks, as bool [n], the points [n, width] whose distance to many others is largest.

    Each point's rarest of the columns `flags` is passed over, or no row with that flag would stay.
    Where most points lie in small clusters, the outer clusters are as normal as the rest. A point
    must then also have few others nearby, or be far out.
    """
    points = points - np.median(points, axis=0)
    if flags.any():
        points[np.arange(len(points)), np.where(flags, abs(points), -1).argmax(axis=1)] = 0
    others = points[:MAX_COMPARED]
    apart = np.square(points).sum(1)[:, None] + np.square(others).sum(1) - 2 * points @ others.T
    shares = [np.clip(3 / len(others), SMALL_RADIUS, WIDE_RADIUS), WIDE_RADIUS]
    small, wide = np.sqrt(np.quantile(apart, shares, axis=1).clip(0))
    median_radius = np.median(wide)
    is_outlier = wide > np.quantile(wide, 1 - OUTLIER_SHARE)
    if median_radius > FAR * (np.median(small) + 0.1 * median_radius):
        is_outlier &= (small > np.quantile(small, 1 - OUTLIER_SHARE)) | (wide > FAR * median_radius)
    return is_outlier


def past_a_gap(sizes: np.ndarray, flag_shares: np.ndarray) -> np.ndarray:
    """bool [n]: a gap sets its size apart, and not for a rare flag or category.

    `flag_shares` is the share of each size that such columns caused.
    """
    descending = np.sort(sizes)[::-1]
    return (sizes > descending[_count_past_a_gap(descending)]) & (flag_shares <= FLAG_SHARE)


def _count_past_a_gap(descending: np.ndarray) -> int:
    """Counts the scores in a cluster above a gap, which no heavy tail could have.

    They count if they are also more than a Pareto tail through the bulk would put that high.
    """
    most = MAX_ANOMALIES * len(descending)
    median, upper = np.log1p(np.quantile(descending, [0.5, 0.8]))
    if most < MIN_GROUP_SIZE or upper - median < RESOLUTION:
        return 0
    counts = np.unique(np.geomspace(MIN_GROUP_SIZE, most, 60).astype(int))
    across, quarter = np.maximum(counts // 8, 1), counts // 4
    first, within = counts - 1 - across // 2, counts - 2 * quarter
    gap_spacing = (descending[first] - descending[first + across]).clip(1e-9) / across
    group_width = descending[quarter] - descending[counts - quarter]
    group_spacing = group_width.clip(MIN_GROUP_WIDTH * (1 + descending[quarter])) / within
    z_scores = np.log(gap_spacing / group_spacing) / np.sqrt(1 / across + 1 / within)
    heights = (np.log1p(descending[counts // 2]) - upper).clip(0) / (upper - median)
    z_scores[0.2 * (0.2 / 0.5) ** heights >= counts / len(descending)] = 0
    return int(counts[z_scores.argmax()]) if z_scores.max() > MIN_Z_SCORE else 0

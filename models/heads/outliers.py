"""Finding the anomalies among training rows, so that they are not taken for normal data."""

import numpy as np

from .calibration import RESOLUTION

OUTLIER_SHARE = 0.2
MAX_GROUP, SMALL_GROUP = 0.15, 0.02
"""Shares of the rows. A group that is larger than the first is normal."""
FAR = 2
"""A radius is far out if it is this many times the median."""
MAX_COMPARED = 1024
MAX_UNKNOWN = 0.1
"""Of the rows without a label, the most that are taken for anomalies like the known ones."""
MIN_GROUP_SIZE = 6
MIN_GROUP_WIDTH = 0.02
"""As a share of its scores, so that rows which tie do not seem to crowd without limit."""
MIN_Z_SCORE = 2.5
"""Standard errors."""
FLAG_SHARE = 0.25
"""A row that owes this share of its score to flags is rare, but no sure anomaly."""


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
    shares = [np.clip(3 / len(others), SMALL_GROUP, MAX_GROUP), MAX_GROUP]
    small, wide = np.sqrt(np.quantile(apart, shares, axis=1).clip(0))
    median_radius = np.median(wide)
    is_outlier = wide > np.quantile(wide, 1 - OUTLIER_SHARE)
    if median_radius > FAR * (np.median(small) + 0.1 * median_radius):
        is_outlier &= (small > np.quantile(small, 1 - OUTLIER_SHARE)) | (wide > FAR * median_radius)
    return is_outlier


def past_a_gap(*signals: np.ndarray) -> np.ndarray:
    """Marks the rows that crowd above a gap in the geometric mean of `signals`, each [n, 2].

    They must outnumber what a Pareto tail through the bulk would put there and owe little to flags.
    """
    sizes = np.prod(signals, axis=0)[:, 0] ** (1 / len(signals))
    by_flags = np.any([each[:, 1] > FLAG_SHARE * each[:, 0] for each in signals], axis=0)
    ordered, most = np.sort(sizes)[::-1], 2 * MAX_GROUP * len(sizes)
    median, upper = np.log1p(np.quantile(sizes, [0.5, 0.8]))
    if most < MIN_GROUP_SIZE or upper - median < RESOLUTION:
        return np.zeros(len(sizes), bool)
    counts = np.unique(np.geomspace(MIN_GROUP_SIZE, most, 60).astype(int))
    across, quarter = np.maximum(counts // 8, 1), counts // 4
    first, within = counts - 1 - across // 2, counts - 2 * quarter
    gap_spacing = (ordered[first] - ordered[first + across]).clip(1e-9) / across
    group_width = ordered[quarter] - ordered[counts - quarter]
    group_spacing = group_width.clip(MIN_GROUP_WIDTH * (1 + ordered[quarter])) / within
    z_scores = np.log(gap_spacing / group_spacing) / np.sqrt(1 / across + 1 / within)
    heights = (np.log1p(ordered[counts // 2]) - upper).clip(0) / (upper - median)
    z_scores[0.2 * (0.2 / 0.5) ** heights >= counts / len(sizes)] = 0
    count = counts[z_scores.argmax()]
    is_group = z_scores.max() > MIN_Z_SCORE and count <= MAX_GROUP * len(sizes)
    return is_group & (sizes > ordered[count]) & ~by_flags


def like_the_known(scores: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Marks as many of the highest `scores` as are likely to be anomalies like the `known` ones.

    Such anomalies pass each quantile of the known ones as often as those do, and normal rows only
    add to that count. So each quantile bounds their number (Blanchard, Lee and Scott 2010).
    """
    levels = np.array([0.1, 0.25, 0.5, 0.75])
    bounds = np.sum(scores[:, None] > np.quantile(known, levels), axis=0) / (1 - levels)
    # The known ones score higher than their like, which makes the upper bounds too tight.
    count = int(min(bounds[0], 1.5 * bounds.min(), MAX_UNKNOWN * len(scores)))
    return scores > np.sort(scores)[-1 - count]

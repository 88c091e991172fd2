"""Finding the outliers among training rows, so that they are not taken for normal data."""

import numpy as np
from scipy.special import ndtr

from .calibration import RESOLUTION

OUTLIER_SHARE = 0.2
WIDE_RADIUS, SMALL_RADIUS = 0.15, 0.02
"""The shares of the rows that each radius holds. The wide one outnumbers a group of anomalies."""
FAR = 2
"""A radius is far out if it is this many times the median."""

MAX_ANOMALIES = 0.3
BULK_DEVIATES = np.array([-1.4, -0.35, 0.7])
"""Evenly spaced, and all under the quantiles that anomalies hold."""
SKEW_MARGIN = 1.5
FALSE_DISCOVERIES = 0.1
MIN_GROUP_SIZE = 6
MIN_GROUP_WIDTH = 0.02
"""As a share of its scores, so that rows which tie do not seem to crowd without limit."""
MIN_Z_SCORE = 2.5
"""Standard errors."""


def outlier_mask(points: np.ndarray) -> np.ndarray:
    """Marks, as bool [n], the points [n, width] whose distance to many others is largest.

    Where most points lie in small clusters, the outer clusters are as normal as the rest. A point
    must then also have few others nearby, or be far out.
    """
    small, wide = radii(points, [np.clip(3 / len(points), SMALL_RADIUS, WIDE_RADIUS), WIDE_RADIUS])
    median_radius = np.median(wide)
    is_outlier = wide > np.quantile(wide, 1 - OUTLIER_SHARE)
    if median_radius > FAR * (np.median(small) + 0.1 * median_radius):
        is_outlier &= (small > np.quantile(small, 1 - OUTLIER_SHARE)) | (wide > FAR * median_radius)
    return is_outlier


def radii(points: np.ndarray, shares: float | list[float] | np.ndarray) -> np.ndarray:
    """For each point, the distance within which each share of all the points lies."""
    points = points - points.mean(axis=0)
    products = points @ points.T
    apart = products.diagonal()[:, None] + products.diagonal() - 2 * products
    return np.sqrt(np.quantile(apart, shares, axis=1).clip(0))


def without_anomalies(scores: np.ndarray) -> np.ndarray:
    """Drops the highest scores, if the bulk cannot explain them or a gap sets them apart."""
    descending = np.sort(scores)[::-1]
    return descending[max(_count_unexplained(descending), _count_past_a_gap(descending)) :]


def _count_unexplained(descending: np.ndarray) -> int:
    """Benjamini and Hochberg's procedure, against a shifted log-normal curve through the bulk.

    The curve is made more skewed than the bulk is, as the tails of real data mostly are.
    """
    low, middle, high = np.quantile(descending, ndtr(BULK_DEVIATES))
    if high - middle < RESOLUTION * (1 + middle):
        return 0
    step = BULK_DEVIATES[1] - BULK_DEVIATES[0]
    skew = np.log((high - middle) / max(middle - low, RESOLUTION)) / step
    skew = SKEW_MARGIN * np.clip(skew, 0.01, 2)
    top = descending[descending > high]
    deviates = np.log1p(np.expm1(skew * step) * (top - middle) / (high - middle)) / skew
    p_values = ndtr(-BULK_DEVIATES[1] - deviates)
    found = p_values <= FALSE_DISCOVERIES * np.arange(1, len(top) + 1) / len(descending)
    return int(np.flatnonzero(found).max(initial=-1)) + 1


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

"""The rule that says when a model has lost to a baseline, and what gap to expect on new rows."""

from typing import Any

import numpy as np
from scipy.special import stdtrit

from ...models.measures import Measure
from ...schemas.results.verdict import Comparison

MAX_GAP = 0.10
"""A model loses if it is worse by this share of the baseline's figure."""
MAX_SIGNIFICANT_GAP = 0.01
"""It also loses if it is worse by this share with `CONFIDENCE`."""
CONFIDENCE = 0.95
FORECAST_CONFIDENCE = 0.99

ROUNDING = 1e-7
"""Losses below this are float32's noise, where a ratio means nothing."""

RESAMPLES = 1000
MAX_GROUPS = 5000


def compare(
    model: np.ndarray,
    baseline: np.ndarray,
    name: str,
    measure: Measure,
    clusters: np.ndarray | None = None,
    in_time: bool = False,
) -> Comparison:
    """Compares two predictors by a paired bootstrap.

    Args:
        model: The model's finite loss on each row.
        baseline: The baseline's, on the same rows.
        name: The baseline's name.
        measure: What the losses are of.
        clusters: Rows that share a value are not independent, and are resampled together.
        in_time: The clusters are stretches of time.
    """
    groups = _groups(np.arange(len(model)) if clusters is None else clusters)
    sums = np.stack([np.bincount(groups, weights) for weights in (model, baseline, None)])
    scale = _scale(baseline.mean(), measure)
    worse_by = float((model - baseline).mean() / scale)
    surely_worse_by = _lower_bound((sums[0] - sums[1]) / scale, sums[2])
    return Comparison(
        rival=name,
        model_loss=float(model.mean()),
        rival_loss=float(baseline.mean()),
        higher_is_better=measure.shortfall,
        worse_by=worse_by,
        surely_worse_by=surely_worse_by,
        interval=_interval(sums, measure, in_time and clusters is not None),
        lost=worse_by > MAX_GAP or surely_worse_by > MAX_SIGNIFICANT_GAP,
    )


def _scale(baseline_loss: Any, measure: Measure) -> Any:
    return np.maximum(measure.scale(baseline_loss), ROUNDING / MAX_SIGNIFICANT_GAP)


def _groups(clusters: np.ndarray) -> np.ndarray:
    """Numbers each row's cluster from 0. Many clusters are joined at random, to bound the cost."""
    distinct, numbers = np.unique(clusters, return_inverse=True)
    return (np.random.default_rng(0).permutation(len(distinct)) % MAX_GROUPS)[numbers]


def _lower_bound(gaps: np.ndarray, sizes: np.ndarray) -> float:
    """A bootstrap bound on the mean gap, from each group's sum and size."""
    drawn = np.random.default_rng(0).integers(len(gaps), size=(RESAMPLES, len(gaps)), dtype="int32")
    return float(np.quantile(gaps[drawn].sum(1) / sizes[drawn].sum(1), 1 - CONFIDENCE))


def _interval(sums: np.ndarray, measure: Measure, in_time: bool) -> tuple[float, float] | None:
    """Student's interval about the logarithm of the two figures' ratio, with the jackknife's error.

    Unlike the bootstrap's, it widens as it should where there are only a few groups.
    """
    if (count := sums.shape[1]) < 2:
        return None
    sign = -1 if measure.shortfall else 1

    def log_ratio(model: Any, baseline: Any, rows: Any) -> Any:
        worse_by = (model - baseline) / rows / _scale(baseline / rows, measure)
        return np.log(np.maximum(1 + sign * worse_by, ROUNDING))

    total = sums.sum(axis=1, keepdims=True)
    error = np.sqrt((count - 1) * log_ratio(*(total - sums)).var())
    if in_time:
        # Later rows do not average out to the test rows' mean: they are one more stretch.
        error *= np.sqrt(count + 1)
    margin = min(stdtrit(count - 1, (1 + FORECAST_CONFIDENCE) / 2) * error, -np.log(ROUNDING))
    low, high = np.sort(sign * np.expm1(log_ratio(*total) + np.array([-margin, margin])))
    return float(low), float(high)

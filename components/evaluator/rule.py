"""When a model has lost to a rival."""

import numpy as np

from ...models.measures import Measure
from ...schemas.verdict import Comparison

CLEAR_LOSS = 0.10
SURE_LOSS = 0.01
CONFIDENCE = 0.95

ROUNDING = 1e-7
"""Losses below this are float32's noise, where a ratio means nothing."""

RESAMPLES = 1000
MOST_GROUPS = 5000


def compare(model: np.ndarray, rival: np.ndarray, name: str, measure: Measure) -> Comparison:
    """Takes both sides' finite losses on the same rows."""
    scale = max(measure.scale(float(rival.mean())), ROUNDING / SURE_LOSS)
    gaps = (model - rival) / scale
    worse_by, surely_worse_by = float(gaps.mean()), _lower_bound(gaps)
    return Comparison(
        rival=name,
        model_loss=float(model.mean()),
        rival_loss=float(rival.mean()),
        worse_by=worse_by,
        surely_worse_by=surely_worse_by,
        lost=worse_by > CLEAR_LOSS or surely_worse_by > SURE_LOSS,
    )


def _lower_bound(gaps: np.ndarray) -> float:
    """A bootstrap bound on the mean. Many rows are drawn in random groups, at a fixed cost."""
    random = np.random.default_rng(0)
    groups = random.permutation(len(gaps)) % MOST_GROUPS
    sums, sizes = np.bincount(groups, gaps), np.bincount(groups)
    drawn = random.integers(len(sums), size=(RESAMPLES, len(sums)), dtype=np.int32)
    return float(np.quantile(sums[drawn].sum(1) / sizes[drawn].sum(1), 1 - CONFIDENCE))

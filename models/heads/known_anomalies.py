"""What a few rows that are labelled as anomalies say of all the others."""

from collections.abc import Sequence

import numpy as np
from keras import ops

from ...schemas.blocks import Block
from ..core.tensors import BuiltLayer
from .anomaly_signals import Reconstructed, Signal, range_scales

INVERSE_PENALTY = 0.03
"""Scikit-learn's `C`. It is small, as there are few anomalies to learn from."""
QUANTILES = np.array([0.1, 0.25, 0.5, 0.75])
FLATTERY = 1.5
"""The known anomalies score higher than their like, which makes the upper bounds too tight."""
MAX_SHARE = 0.1
"""Of the rows without a label, the most that are taken for anomalies like the known ones."""


class KnownAnomalies(BuiltLayer):
    """A logistic regression that tells the known `anomalies` from the rows of `training`.

    Some of those rows may be anomalies too. That lowers all the odds, and keeps their order (Elkan
    and Noto 2008).
    """

    def __init__(
        self, training: np.ndarray, anomalies: np.ndarray, blocks: Sequence[Block]
    ) -> None:
        from sklearn.linear_model import LogisticRegression

        super().__init__()
        mean, scales = training.mean(axis=0), range_scales(training, blocks)
        x = (np.concatenate([training, anomalies]) - mean) * scales
        regression = LogisticRegression(C=INVERSE_PENALTY, class_weight="balanced", max_iter=500)
        regression.fit(x, np.arange(len(x)) >= len(training))
        self.mean = self.add_constant(mean)
        self.slopes = self.add_constant(regression.coef_[0] * scales)
        self.intercept = float(np.ravel(regression.intercept_)[0])

    def call(self, rows: Reconstructed) -> dict[str, Signal]:
        parts = (rows.complete - self.mean) * self.slopes
        log_odds = ops.sum(parts, axis=1) + self.intercept
        return {"labels": Signal(ops.softplus(log_odds), ops.relu(parts))}


def like_the_known(scores: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Marks as many of the highest `scores` as are likely to be anomalies like the `known` ones.

    Such anomalies pass each quantile of the known ones as often as those do, and normal rows only
    add to that count. So each quantile bounds their number (Blanchard, Lee and Scott 2010).
    """
    bounds = np.sum(scores[:, None] > np.quantile(known, QUANTILES), axis=0) / (1 - QUANTILES)
    count = int(min(bounds[0], FLATTERY * bounds.min(), MAX_SHARE * len(scores)))
    return scores > np.sort(scores)[-1 - count]

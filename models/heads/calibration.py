"""From a score to the share of normal rows that score as high."""

from typing import Any

import numpy as np
from keras import ops

from .fitted_layer import FittedLayer

KNOTS = 48
TAIL_ROWS = 30
TAIL_SHARE = 0.15
RESOLUTION = 1e-3
"""Scores whose logarithms are closer than this count as tied."""


class Calibration(FittedLayer):
    """The logarithm of the p-value, as a broken line in the logarithm of the score.

    It follows the given scores while there are enough of them. Its last piece is a Pareto tail,
    fitted to the highest (Hill 1975), so a p-value can be far under one in the count of rows.
    """

    def __init__(self, scores: np.ndarray) -> None:
        super().__init__()
        logs = np.sort(np.ceil(np.log1p(scores) / RESOLUTION) * RESOLUTION)
        tail_rows = min(TAIL_ROWS, int(np.ceil(TAIL_SHARE * len(logs))))
        ranks = np.geomspace(len(logs), min(tail_rows + 1, len(logs)), KNOTS).round().astype(int)
        knots = np.unique(logs[-ranks])
        log_shares = np.log(1 - logs.searchsorted(knots) / len(logs))
        excess = max((logs[-tail_rows:] - knots[-1]).mean(), 10 * RESOLUTION)
        self.knots = self.add_constant(knots)
        self.widths = self.add_constant(np.append(np.diff(knots), np.finfo(np.float32).max))
        self.slopes = self.add_constant(
            np.append(np.diff(log_shares) / np.diff(knots), -1 / excess)
        )

    def call(self, scores: Any) -> Any:
        along = ops.minimum(ops.relu(ops.log1p(scores)[:, None] - self.knots), self.widths)
        return ops.exp(ops.sum(along * self.slopes, axis=1))

"""From a score to the share of normal rows that score as high."""

from typing import Any

import numpy as np
from keras import ops

from ..core.tensors import BuiltLayer

KNOTS = 48
RESOLUTION = 1e-3
"""Scores whose logarithms are closer than this count as tied."""
MIN_SPREAD = 0.02
BEYOND_DOUBT = 1e-9
"""The p-value of a row that is broken."""


class Calibration(BuiltLayer):
    """The logarithm of the p-value, as a broken line in the logarithm of the score.

    It follows the given scores while there are enough of them. Its last piece is a Pareto tail,
    fitted to the highest (Hill 1975), so a p-value can be far under one in the count of rows.
    """

    def __init__(self, scores: np.ndarray) -> None:
        super().__init__()
        logs = np.sort(np.ceil(np.log1p(scores) / RESOLUTION) * RESOLUTION)
        tail_rows = int(np.ceil(np.sqrt(len(logs)) / 2))
        ranks = np.geomspace(len(logs), min(tail_rows + 1, len(logs)), KNOTS).round().astype(int)
        knots = np.unique(logs[-ranks])
        log_shares = np.log(1 - logs.searchsorted(knots) / len(logs))
        excess = max((logs[-tail_rows:] - knots[-1]).mean(), 10 * RESOLUTION)
        self.beyond_doubt = float(np.exp(min(knots[-1] - excess * np.log(BEYOND_DOUBT), 30)))
        self.knots = self.add_constant(knots)
        self.widths = self.add_constant(np.append(np.diff(knots), np.finfo(np.float32).max))
        self.slopes = self.add_constant(
            np.append(np.diff(log_shares) / np.diff(knots), -1 / excess)
        )

    def call(self, scores: Any) -> Any:
        along = ops.minimum(ops.relu(ops.log1p(scores)[:, None] - self.knots), self.widths)
        return ops.exp(ops.sum(along * self.slopes, axis=1))


class Emptiness(BuiltLayer):
    """Finds the rows that have under half as many features as the emptiest of `observed` has.

    That is a mask of training cells [n, width], and `groups` gives each column's feature.
    """

    def __init__(self, observed: np.ndarray, groups: np.ndarray) -> None:
        super().__init__()
        shares = 1 / np.bincount(groups)[groups] / len(set(groups))
        self.shares = self.add_constant(shares)
        # A stray empty line does not count. The factor keeps a row with exactly half from rounding.
        self.least = 0.499 * float(np.quantile(observed @ shares, 0.002, method="lower"))

    def call(self, observed: Any) -> Any:
        """[n, width]: zero, but for the missing cells of such a row, which add up to 1."""
        holes = ops.where(observed, 0.0, self.shares.value)
        total = ops.sum(holes, axis=1, keepdims=True)
        return ops.where(ops.relu(1 - total) < self.least, ops.divide_no_nan(holes, total), 0.0)


def folds(training: int, held_out: int, enough: int) -> list[np.ndarray]:
    """Masks of the training rows that are to calibrate too, if under `enough` are held out.

    Each fold must be measured by layers that are fitted without it.
    """
    size = min(2 * enough, training // 2)
    count = 0 if held_out >= enough or not size else 1 + (size < enough)
    return [np.arange(training) // size == number for number in range(count)]


def as_if_held_out(fold: np.ndarray, held_out: np.ndarray, final: np.ndarray) -> np.ndarray:
    """Scales a stand-in's sizes [n, 2] of a `fold` to those that the final layer gives fresh rows.

    A few held-out rows cannot show a tail, but their sizes by the stand-in and by the `final`
    layer show two ratios: how much training rows are flattered, and what more rows gain at the top.
    """
    fresh, seen, best = (np.sort(x[:, 0]) + MIN_SPREAD for x in (held_out, fold, final))
    flattery = np.median(np.quantile(fresh, [0.5, 0.7, 0.9]) / np.quantile(seen, [0.5, 0.7, 0.9]))
    top = int(np.sqrt(len(final)))
    return fold * max(flattery, 1) * min(best[-top:].sum() / fresh[-top:].sum(), 1)


def spread(sizes: np.ndarray) -> float:
    """From the median to the 95th percentile, since what matters of a signal is its upper tail."""
    middle, high = np.quantile(sizes, [0.5, 0.95])
    return max(float(high - middle), MIN_SPREAD)

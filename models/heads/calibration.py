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
        holes = ops.where(observed, 0.0, self.shares)
        total = ops.sum(holes, axis=1, keepdims=True)
        filled = ops.sum(ops.where(observed, self.shares, 0.0), axis=1, keepdims=True)
        return ops.where(filled < self.least, ops.divide_no_nan(holes, total), 0.0)


def as_if_held_out(training: np.ndarray, held_out: np.ndarray, final: np.ndarray) -> np.ndarray:
    """Estimates the sizes that a signal's final layer would give to fresh rows.

    A few held-out rows cannot show a tail, but they show two ratios. One is how much the run's
    networks flatter a training row, less what chance explains (James and Stein 1961). The other is
    how the highest sizes differ between a stand-in layer and the final one. A fall counts only
    beyond its standard error, since too low a threshold does more harm than too high a one.

    Args:
        training: The stand-in's sizes of training rows that it was not fitted on.
        held_out: Its sizes of the held-out rows.
        final: The final layer's sizes of those.
    """
    training, held_out, final = (
        np.log(sizes + MIN_SPREAD) for sizes in (training, held_out, final)
    )
    flattery = max(np.median(held_out) - np.median(training), 0)
    chance = spread(held_out) ** 2 / len(held_out)
    flattery *= max(1 - chance / max(flattery**2, 1e-12), 0)
    top = int(np.sqrt(len(final)))
    gain = (np.sort(held_out) - np.sort(final))[-top:].mean()
    gain = min(gain, max(gain - np.std(held_out - final) / top**0.5, 0))
    return (np.exp(training + flattery - gain) - MIN_SPREAD).clip(0)


def with_held_out_tail(scores: np.ndarray, is_held_out: np.ndarray) -> np.ndarray:
    """Raises the other rows' scores until their highest twentieth matches the held-out rows'."""
    if is_held_out.all() or not is_held_out.any():
        return scores
    logs = np.log(scores + MIN_SPREAD)
    own, others = (x[x >= np.quantile(x, 0.95)] for x in (logs[is_held_out], logs[~is_held_out]))
    return np.where(is_held_out, scores, scores * np.exp(max(own.mean() - others.mean(), 0)))


def spread(sizes: np.ndarray) -> float:
    """From the median to the 95th percentile, since what matters of a signal is its upper tail."""
    middle, high = np.quantile(sizes, [0.5, 0.95])
    return max(float(high - middle), MIN_SPREAD)

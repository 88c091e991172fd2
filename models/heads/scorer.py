"""Anomaly scores, with their p-values and their reasons."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from keras import ops

from ...schemas.blocks import Block
from ...schemas.goals import GOALS
from ...schemas.model_options import ModelOptions
from .anomaly_signals import Reconstructed, Signals
from .calibration import Calibration
from .fitted_layer import FittedLayer, in_batches
from .outliers import without_anomalies
from .reference_points import NearestNeighbours, fit_neighbours, with_more_points

ENOUGH_HELD_OUT = 1500
MIN_IQR = 0.02
SIGNAL_WEIGHTS = {
    "clean": {"misfit": 0.15, "near": 3, "rare": 0.3, "local": 2, "along": 0.6},
    "untrusted": {"misfit": 0.25, "wide": 2, "rare": 1, "across": 2, "local": 0.5, "along": 0.4},
    "means": {"misfit": 1, "wide": 1, "rare": 2, "local": 2},
    "ratings": {"misfit": 1},
}
"""How much each signal counts, by what the reference points are.

The reconstruction error counts for little, as a network rebuilds some anomalies well. But only the
network knows what the ids beside a rating mean.
"""
ENSEMBLE_WEIGHTS = {"misfit": 2}
"""An ensemble is built for the score that its members agree on."""


class Scorer(FittedLayer):
    """A weighted sum of signals, with its p-value and each feature's share. See `Heads.score`."""

    def __init__(
        self,
        neighbours: NearestNeighbours,
        signals_of: Signals,
        importance: Mapping[str, float],
        calibration: Calibration,
        groups: np.ndarray,
        false_alarm_rate: float,
    ) -> None:
        super().__init__()
        self.neighbours = neighbours
        self.signals_of = signals_of
        self.importance = importance
        self.calibration = calibration
        self.groups = self.add_constant(groups, "int32")
        self.features = int(groups.max()) + 1
        self.false_alarm_rate = false_alarm_rate

    def call(self, rows: Reconstructed) -> dict[str, Any]:
        signals = self.signals_of(rows, *self.neighbours(rows.complete))
        score, by_column = 0, 0
        for name, importance in self.importance.items():
            part = importance * signals[name].size
            causes = ops.where(rows.observed, signals[name].causes + 1e-12, 0)
            score += part
            by_column += ops.divide_no_nan(part, ops.sum(causes, axis=1))[:, None] * causes
        p_value = self.calibration(score)
        by_feature = ops.segment_sum(ops.transpose(by_column), self.groups.value, self.features)
        return {
            "score": score,
            "p_value": p_value,
            "is_anomaly": p_value < self.false_alarm_rate,
            "feature_error": ops.transpose(by_feature),
        }


def fit_scorer(
    training: Reconstructed,
    held_out: Reconstructed,
    blocks: Sequence[Block],
    groups: np.ndarray,
    options: ModelOptions,
    by_error: bool = False,
) -> Scorer:
    """Fits the reference points on `training`, and the scale and threshold on `held_out`.

    `groups` [width] gives the feature of each column. With `by_error`, the score is the
    reconstruction error alone.
    """
    reference = training.complete
    if GOALS[options.goal].scorer == "centroids":
        # A row cannot be left out of a mean, so the rows that calibrate make none of the means.
        half = len(reference) // 2
        reference, training = (
            reference[: half + 1],
            Reconstructed(*(part[half:] for part in training)),
        )
    neighbours = fit_neighbours(reference, blocks, options)
    signals_of = Signals(neighbours, training)
    kind = _kind_of_reference(blocks, options)
    weights_by_signal = SIGNAL_WEIGHTS[kind] | (
        ENSEMBLE_WEIGHTS if training.member_errors.shape[1] else {}
    )
    weights_by_signal = {"error": 1.0} if by_error else weights_by_signal

    def sizes_of(*batch: Any) -> Any:
        rows = Reconstructed(*batch)
        signals = signals_of(rows, *neighbours(rows.complete))
        return ops.stack([signals[name].size for name in weights_by_signal], axis=1)

    sizes = in_batches(sizes_of, *held_out)
    if len(sizes) < ENOUGH_HELD_OUT:
        sizes = np.concatenate([sizes, _as_if_held_out(in_batches(sizes_of, *training), sizes)])
    importance = np.array(list(weights_by_signal.values())) / np.maximum(
        _interquartile_range(sizes), MIN_IQR
    )
    scores = sizes @ importance
    calibration = Calibration(scores if options.clean else without_anomalies(scores))
    if kind == "clean":
        # Only now: as each other's neighbours, rows of one group or series would look too usual.
        neighbours = with_more_points(neighbours, held_out.complete)
    by_name = dict(zip(weights_by_signal, importance.tolist(), strict=True))
    return Scorer(neighbours, signals_of, by_name, calibration, groups, options.false_alarm_rate)


def _kind_of_reference(blocks: Sequence[Block], options: ModelOptions) -> str:
    if any(block.is_id for block in blocks):
        return "ratings"
    if GOALS[options.goal].scorer == "centroids":
        return "means"
    return "clean" if options.clean else "untrusted"


def _as_if_held_out(training: np.ndarray, held_out: np.ndarray) -> np.ndarray:
    """A few held-out rows cannot show a tail, but they show how much fitting flatters a row.

    The training rows are moved by that much, less what chance explains (James and Stein 1961).
    """
    training, held_out = np.log(training + MIN_IQR), np.log(held_out + MIN_IQR)
    shift = np.median(held_out, axis=0) - np.median(training, axis=0)
    chance = np.square(_interquartile_range(held_out)) / len(held_out)
    shift *= (1 - chance / np.maximum(np.square(shift), 1e-12)).clip(0)
    return (np.exp(training + shift) - MIN_IQR).clip(0)


def _interquartile_range(sizes: np.ndarray) -> np.ndarray:
    low, high = np.quantile(sizes, [0.25, 0.75], axis=0)
    return high - low

"""Anomaly scores, with their p-values and their reasons."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from keras import ops

from ...schemas.blocks import Block
from ...schemas.model_options import ModelOptions
from .calibration import Calibration, without_anomalies
from .evidence import Evidence, Rebuilt
from .fitted import Fitted, in_batches
from .neighbours import fit_neighbours

ENOUGH_HELD_OUT = 1500
LEAST_SPREAD = 0.02
VOTES = (0.5, 1, 1)
"""The reconstruction error counts for less, as a network rebuilds some anomalies well."""


class Scorer(Fitted):
    def __init__(
        self,
        evidence: Evidence,
        importance: np.ndarray,
        calibration: Calibration,
        groups: np.ndarray,
        false_alarm_rate: float,
    ) -> None:
        super().__init__()
        self.evidence = evidence
        self.importance = self.keep(importance)
        self.calibration = calibration
        self.groups = self.keep(groups, "int32")
        self.features = int(groups.max()) + 1
        self.false_alarm_rate = false_alarm_rate

    def call(self, rows: Rebuilt) -> dict[str, Any]:
        sizes, shares = self.evidence(rows)
        parts = sizes * self.importance
        score = ops.sum(parts, axis=1)
        p_value = self.calibration(score)
        by_column = sum(parts[:, sign, None] * share for sign, share in enumerate(shares))
        by_feature = ops.segment_sum(ops.transpose(by_column), self.groups.value, self.features)
        return {
            "score": score,
            "p_value": p_value,
            "is_anomaly": p_value < self.false_alarm_rate,
            "feature_error": ops.transpose(by_feature),
        }


def fit_scorer(
    training: Rebuilt,
    held_out: Rebuilt,
    blocks: Sequence[Block],
    groups: np.ndarray,
    options: ModelOptions,
) -> Scorer:
    reference = training.complete
    if options.goal != "detect":
        # A row cannot be left out of a mean, so the rows that calibrate make none of the means.
        half = len(reference) // 2
        reference, training = reference[: half + 1], Rebuilt(*(part[half:] for part in training))
    evidence = Evidence(fit_neighbours(reference, blocks, options), training)

    def sizes_of(rows: Rebuilt) -> np.ndarray:
        return in_batches(lambda *batch: evidence(Rebuilt(*batch))[0], *rows)

    sizes = sizes_of(held_out)
    if len(sizes) < ENOUGH_HELD_OUT:
        sizes = np.concatenate([sizes, _as_if_held_out(sizes_of(training), sizes)])
    importance = np.array(VOTES) / np.maximum(_spread(sizes), LEAST_SPREAD)
    scores = sizes @ importance
    calibration = Calibration(scores if options.clean else without_anomalies(scores))
    return Scorer(evidence, importance, calibration, groups, options.false_alarm_rate)


def _as_if_held_out(training: np.ndarray, held_out: np.ndarray) -> np.ndarray:
    """A few held-out rows cannot show a tail, but they show how much fitting flatters a row.

    The training rows are moved by that much, less what chance explains (James and Stein 1961).
    """
    training, held_out = np.log(training + LEAST_SPREAD), np.log(held_out + LEAST_SPREAD)
    shift = np.median(held_out, axis=0) - np.median(training, axis=0)
    chance = np.square(_spread(held_out)) / len(held_out)
    shift *= (1 - chance / np.maximum(np.square(shift), 1e-12)).clip(0)
    return (np.exp(training + shift) - LEAST_SPREAD).clip(0)


def _spread(sizes: np.ndarray) -> np.ndarray:
    low, high = np.quantile(sizes, [0.25, 0.75], axis=0)
    return high - low

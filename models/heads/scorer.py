"""Anomaly scores, with their p-values and their reasons."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from keras import ops

from ...schemas.blocks import Block
from ...schemas.goals import GOALS
from ...schemas.model_options import ModelOptions
from .calibration import Calibration
from .evidence import Evidence, Rebuilt
from .fitted import Fitted, in_batches
from .neighbours import Neighbours
from .reference import fit_neighbours, with_more
from .suspects import without_anomalies

ENOUGH_HELD_OUT = 1500
LEAST_SPREAD = 0.02
VOTES = {
    "clean": {"misfit": 0.15, "near": 3, "rare": 0.3, "local": 2, "along": 0.6},
    "untrusted": {"misfit": 0.25, "wide": 2, "rare": 1, "across": 2, "local": 0.5, "along": 0.4},
    "means": {"misfit": 1, "wide": 1, "rare": 2, "local": 2},
    "ratings": {"misfit": 1},
}
"""How much each sign counts, by what the reference points are.

The reconstruction error counts for little, as a network rebuilds some anomalies well. But only the
network knows what the ids beside a rating mean.
"""
ENSEMBLE_VOTES = {"misfit": 2}
"""An ensemble is built for the score that its members agree on."""


class Scorer(Fitted):
    def __init__(
        self,
        neighbours: Neighbours,
        evidence: Evidence,
        importance: Mapping[str, float],
        calibration: Calibration,
        groups: np.ndarray,
        false_alarm_rate: float,
    ) -> None:
        super().__init__()
        self.neighbours = neighbours
        self.evidence = evidence
        self.importance = importance
        self.calibration = calibration
        self.groups = self.keep(groups, "int32")
        self.features = int(groups.max()) + 1
        self.false_alarm_rate = false_alarm_rate

    def call(self, rows: Rebuilt) -> dict[str, Any]:
        signs = self.evidence(rows, *self.neighbours(rows.complete))
        score, by_column = 0, 0
        for name, importance in self.importance.items():
            part = importance * signs[name].size
            causes = ops.where(rows.observed, signs[name].causes + 1e-12, 0)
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
    training: Rebuilt,
    held_out: Rebuilt,
    blocks: Sequence[Block],
    groups: np.ndarray,
    options: ModelOptions,
    by_error: bool = False,
) -> Scorer:
    reference = training.complete
    if GOALS[options.goal].scorer == "centroids":
        # A row cannot be left out of a mean, so the rows that calibrate make none of the means.
        half = len(reference) // 2
        reference, training = reference[: half + 1], Rebuilt(*(part[half:] for part in training))
    neighbours = fit_neighbours(reference, blocks, options)
    evidence = Evidence(neighbours, training)
    kind = _kind_of_reference(blocks, options)
    votes = VOTES[kind] | (ENSEMBLE_VOTES if training.member_errors.shape[1] else {})
    votes = {"error": 1.0} if by_error else votes

    def sizes_of(*batch: Any) -> Any:
        rows = Rebuilt(*batch)
        signs = evidence(rows, *neighbours(rows.complete))
        return ops.stack([signs[name].size for name in votes], axis=1)

    sizes = in_batches(sizes_of, *held_out)
    if len(sizes) < ENOUGH_HELD_OUT:
        sizes = np.concatenate([sizes, _as_if_held_out(in_batches(sizes_of, *training), sizes)])
    importance = np.array(list(votes.values())) / np.maximum(_spread(sizes), LEAST_SPREAD)
    scores = sizes @ importance
    calibration = Calibration(scores if options.clean else without_anomalies(scores))
    if kind == "clean":
        # Only now: as each other's neighbours, rows of one group or series would look too usual.
        neighbours = with_more(neighbours, held_out.complete)
    by_name = dict(zip(votes, importance.tolist(), strict=True))
    return Scorer(neighbours, evidence, by_name, calibration, groups, options.false_alarm_rate)


def _kind_of_reference(blocks: Sequence[Block], options: ModelOptions) -> str:
    if any(block.kind == "id" for block in blocks):
        return "ratings"
    if GOALS[options.goal].scorer == "centroids":
        return "means"
    return "clean" if options.clean else "untrusted"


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

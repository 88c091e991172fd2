"""Anomaly scores, with their p-values and their reasons."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from keras import ops

from ...schemas.blocks import Block, is_table
from ...schemas.goals import GOALS
from ...schemas.model_options import ModelOptions
from ...schemas.signatures import PART
from ..baselines.distances import LinearDistance
from ..cells import fresh_surprise
from ..core.batches import in_batches
from ..core.tensors import BuiltLayer
from . import anomaly_signals as signals
from . import outliers
from .anomaly_signals import Reconstructed
from .calibration import Calibration, Emptiness, as_if_held_out, folds, spread

BySignal = dict[str, np.ndarray]
"""[n, 2] for each signal: its size, and how much of it is by flags: mostly constant columns."""
WEIGHTS = {"denoiser": 0.5, "centre": 0.5, "error": 0.5, "cell": 0.15, "baseline": 1}
"""For each `spread` of a signal. The labels' evidence counts 1 for each nat."""
ENOUGH_ROWS = 1000
"""To calibrate on. Half as many will do where more would need another masked autoencoder."""
CATEGORIES_WEIGHT = 16
"""The cells' weight grows by this times the square of the categories' share of the features."""


class Scorer(BuiltLayer):
    """A weighted sum of signals, with its p-value and each feature's share. See `Heads.score`.

    The signals are fitted on `training`, and their scales and the threshold on fresh rows.
    `groups` [width] gives the feature of each column. `anomalies` are rows that are known to be
    such. With a `baseline`, the score is that distance alone.
    """

    def __init__(
        self,
        training: Reconstructed,
        held_out: Reconstructed,
        blocks: Sequence[Block],
        groups: np.ndarray,
        options: ModelOptions,
        anomalies: Reconstructed | None = None,
        baseline: LinearDistance | None = None,
    ) -> None:
        super().__init__()
        x, others = (np.where(r.observed, r.complete, np.nan) for r in (training, held_out))
        flags = (np.nan_to_num(x) == np.median(np.nan_to_num(x), axis=0)).mean(axis=0) > 0.5
        fit = signals.fitter(training, blocks, flags, options, anomalies, baseline)
        self.sources = fit(np.ones(len(x), bool))
        fresh = final = _measured(self.sources, held_out, flags)
        for fold in folds(len(x), len(others), ENOUGH_ROWS // (1 + ("cell" in final))):
            rows = training.take(fold)
            if "cell" in final:
                surprise = fresh_surprise(options, blocks, groups, x[~fold], others, x[fold])
                rows = rows._replace(surprise=surprise)
            stand_ins = fit(~fold)
            crossed, paired = (_measured(stand_ins, each, flags) for each in (rows, held_out))
            for_fold = {n: as_if_held_out(crossed[n], paired[n], final[n]) for n in final}
            fresh = {name: np.concatenate([fresh[name], for_fold[name]]) for name in final}

        categories = sum(block.is_category for block in blocks) / len(set(groups))
        weights = WEIGHTS | {"cell": WEIGHTS["cell"] + CATEGORIES_WEIGHT * categories**2}
        # A detector's distances rank a table's rows better without one autoencoder's error.
        is_detector = GOALS[options.goal].scores_thoroughly and not training.member_errors.size
        if is_detector and is_table(blocks):
            weights["error"] = 0
        importance = _importance(fresh, weights)
        scores = _total(fresh, importance)
        is_anomaly = np.zeros(len(scores), bool)
        if anomalies and not options.clean:
            known = _total(_measured(self.sources, anomalies, flags), importance)
            is_anomaly = outliers.like_the_known(scores[:, 0], known[:, 0])
        elif not options.clean:
            # The error counts after all where it helps to set some of the rows apart.
            both = (fresh.get(name, scores) for name in ("error", "centre"))
            if (is_anomaly := outliers.past_a_gap(*both)).any():
                weights["error"] = WEIGHTS["error"]
            is_anomaly |= outliers.past_a_gap(scores)
        fresh = {name: sizes[~is_anomaly] for name, sizes in fresh.items()}
        self.importance = _importance(fresh, weights)
        self.calibration = Calibration(_total(fresh, self.importance)[:, 0])
        self.emptiness = Emptiness(np.concatenate([training.observed, held_out.observed]), groups)
        self.groups, self.features = self.add_constant(groups, "int32"), int(groups.max()) + 1
        self.false_alarm_rate = options.false_alarm_rate

    def call(self, rows: Reconstructed) -> dict[str, Any]:
        holes, found = self.emptiness(rows.observed), _signals(self.sources, rows)
        parts = {PART + name: weight * found[name] for name, weight in self.importance.items()}
        by_column = sum(parts.values(), self.calibration.beyond_doubt * holes)
        by_feature = ops.segment_sum(ops.transpose(by_column), self.groups.value, self.features)
        p_value = self.calibration(score := ops.sum(by_column, axis=1))
        return {name: ops.sum(part, axis=1) for name, part in parts.items()} | {
            "score": score,
            "p_value": p_value,
            "is_anomaly": p_value < self.false_alarm_rate,
            "is_too_empty": ops.any(holes > 0, axis=1),
            "feature_error": ops.transpose(by_feature),
        }


def _importance(measured: BySignal, weights: dict[str, float]) -> dict[str, float]:
    return {n: weights[n] / spread(m[:, 0]) if n in weights else 1 for n, m in measured.items()}


def _total(measured: BySignal, importance: dict[str, float]) -> np.ndarray:
    return np.sum([weight * measured[name] for name, weight in importance.items()], axis=0)


def _measured(sources: Sequence[BuiltLayer], rows: Reconstructed, flags: np.ndarray) -> BySignal:
    found = in_batches(lambda *batch: _signals(sources, Reconstructed(*batch)), *rows)
    return {name: np.c_[signal.sum(axis=1), signal @ flags] for name, signal in found.items()}


def _signals(sources: Sequence[BuiltLayer], rows: Reconstructed) -> dict[str, Any]:
    return {name: signal for source in sources for name, signal in source(rows).items()}

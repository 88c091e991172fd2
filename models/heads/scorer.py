"""Anomaly scores, with their p-values and their reasons."""

from collections.abc import Callable, Mapping, Sequence
from itertools import permutations
from typing import Any

import numpy as np
from keras import ops

from ...schemas.blocks import Block
from ...schemas.goals import GOALS
from ...schemas.model_options import ModelOptions
from ...schemas.signatures import PART
from ..baselines.distances import LinearDistance
from ..core.batches import in_batches
from ..core.tensors import BuiltLayer
from . import outliers
from .anomaly_signals import (
    BaselineDistance,
    Distances,
    Reconstructed,
    ReconstructionError,
    Signal,
    WrongCell,
    is_table,
    range_scales,
)
from .calibration import Calibration, Emptiness, as_if_held_out, spread, with_held_out_tail
from .known_anomalies import MAX_SHARE, KnownAnomalies, like_the_known

BySignal = dict[str, np.ndarray]

ENOUGH_HELD_OUT = 800
WEIGHTS = {"denoiser": 0.67, "centre": 0.33, "error": 0.33, "cell": 0.15, "baseline": 1}
"""For each `spread` of a signal."""
CATEGORIES_WEIGHT = 8
"""Distances say little of categories, so the cells' weight grows by this times the square of
their share of the features."""
LABELS_WEIGHT = 1
"""For each nat."""


class Scorer(BuiltLayer):
    """A row's score, with its p-value and each feature's share. See `Heads.score`."""

    def __init__(
        self,
        sources: Sequence[BuiltLayer],
        importance: Mapping[str, float],
        emptiness: Emptiness,
        calibration: Calibration,
        groups: np.ndarray,
        false_alarm_rate: float,
    ) -> None:
        super().__init__()
        self.sources, self.importance = list(sources), dict(importance)
        self.emptiness, self.calibration = emptiness, calibration
        self.groups, self.features = self.add_constant(groups, "int32"), int(groups.max()) + 1
        self.false_alarm_rate = false_alarm_rate

    def call(self, rows: Reconstructed) -> dict[str, Any]:
        holes = self.calibration.beyond_doubt * self.emptiness(rows.observed)
        score, by_column = ops.sum(holes, axis=1), holes
        parts = {}
        for name, (size, causes) in _signals(self.sources, rows).items():
            parts[PART + name] = part = self.importance[name] * size
            score, by_column = score + part, by_column + part[:, None] * causes
        p_value = self.calibration(score)
        by_feature = ops.segment_sum(ops.transpose(by_column), self.groups.value, self.features)
        return parts | {
            "score": score,
            "p_value": p_value,
            "is_anomaly": p_value < self.false_alarm_rate,
            "is_too_empty": ops.any(holes > 0, axis=1),
            "feature_error": ops.transpose(by_feature),
        }


def fit_scorer(
    training: Reconstructed,
    held_out: Reconstructed,
    blocks: Sequence[Block],
    groups: np.ndarray,
    options: ModelOptions,
    anomalies: Reconstructed | None = None,
    baseline: LinearDistance | None = None,
) -> Scorer:
    """Fits the signals on `training`, and their scales and the threshold on `held_out`.

    `groups` [width] gives the feature of each column. `anomalies` are rows that are known to be
    such. With a `baseline`, the score is that distance alone.
    """
    flags = outliers.flag_mask(np.where(training.observed, training.complete, 0))

    def fit(rows: Reconstructed) -> list[BuiltLayer]:
        if baseline:
            return [BaselineDistance(baseline)]
        return _sources(rows, blocks, flags, options, anomalies)

    sources = fit(training)
    sizes, by_flags = _on_fresh_rows(sources, fit, training, held_out, flags)
    weights = _weights(sizes, blocks, groups)
    if "denoiser" in weights and is_table(blocks) and not training.member_errors.shape[1]:
        # The error ranks a table's rows worse. It still shows a gap where the others blur it.
        del weights["error"]
        sources = [source for source in sources if not isinstance(source, ReconstructionError)]

    def total(by_signal: BySignal) -> np.ndarray:
        return np.sum([weight * by_signal[name] for name, weight in weights.items()], axis=0)

    scores = total(sizes)
    is_anomaly = np.zeros(len(scores), bool)
    if not options.clean and anomalies:
        is_anomaly = like_the_known(scores, total(_measured(sources, anomalies, flags)[0]))
    elif not options.clean:
        shares = total({name: sizes[name] * by_flags[name] for name in sizes}) / scores.clip(1e-9)
        is_anomaly = outliers.past_a_gap(scores, shares)
        if "error" in sizes:
            is_anomaly |= outliers.past_a_gap(sizes["error"], by_flags["error"])
    is_held_out = np.arange(len(scores)) < len(held_out.complete)
    scores = scores[~is_anomaly]
    if "cell" in weights:  # The masked autoencoder flatters its own rows most in the tail.
        scores = with_held_out_tail(scores, is_held_out[~is_anomaly])
    emptiness = Emptiness(np.concatenate([training.observed, held_out.observed]), groups)
    return Scorer(
        sources, weights, emptiness, Calibration(scores), groups, options.false_alarm_rate
    )


def _on_fresh_rows(
    sources: Sequence[BuiltLayer],
    fit: Callable[[Reconstructed], Sequence[BuiltLayer]],
    training: Reconstructed,
    held_out: Reconstructed,
    flags: np.ndarray,
) -> tuple[BySignal, BySignal]:
    """Measures the held-out rows. If they are few, each half of `training` is measured too, by
    layers that are fitted on the other half, since a layer flatters its own rows."""
    sizes, by_flags = _measured(sources, held_out, flags)
    if len(held_out.complete) >= ENOUGH_HELD_OUT or len(training.complete) < 2:
        return sizes, by_flags
    final = dict(sizes)
    for half, other in permutations([training.take(np.s_[::2]), training.take(np.s_[1::2])]):
        stand_ins = fit(half)
        paired = _measured(stand_ins, held_out, flags)[0]
        crossed, shares = _measured(stand_ins, other, flags)
        for name in final:
            moved = as_if_held_out(crossed[name], paired[name], final[name])
            sizes[name] = np.append(sizes[name], moved)
            by_flags[name] = np.append(by_flags[name], shares[name])
    return sizes, by_flags


def _measured(
    sources: Sequence[BuiltLayer], rows: Reconstructed, flags: np.ndarray
) -> list[BySignal]:
    """Each signal's size [n], and the share of it that the columns `flags` caused."""

    def measure(*batch: Any) -> list[dict[str, Any]]:
        signals = _signals(sources, Reconstructed(*batch)).items()
        by_flags = {name: ops.sum(ops.where(flags, s.causes, 0), axis=1) for name, s in signals}
        return [{name: signal.size for name, signal in signals}, by_flags]

    return in_batches(measure, *rows)


def _sources(
    training: Reconstructed,
    blocks: Sequence[Block],
    flags: np.ndarray,
    options: ModelOptions,
    anomalies: Reconstructed | None,
) -> list[BuiltLayer]:
    """The layers that give the signals, fitted on those of the rows that seem normal."""
    x, thorough = training.complete, GOALS[options.goal].scores_thoroughly
    sources: list[BuiltLayer] = [WrongCell()] if training.surprise.shape[1] else []
    is_normal = np.ones(len(x), bool)
    if anomalies:
        sources.append(known := KnownAnomalies(x, anomalies.complete, blocks))
        odds = in_batches(lambda *batch: known(Reconstructed(*batch))["labels"].size, *training)
        is_normal = options.clean | (odds <= np.quantile(odds, 1 - MAX_SHARE))
    elif thorough and not options.clean:
        is_normal = ~outliers.outlier_mask(x * range_scales(x, blocks), flags)
    normal = training.take(is_normal)
    sources.append(ReconstructionError(normal))
    # Only the network knows what the ids beside a rating mean.
    if not any(block.is_id for block in blocks):
        sources.append(Distances(normal, blocks, options))
    return sources


def _weights(sizes: BySignal, blocks: Sequence[Block], groups: np.ndarray) -> dict[str, float]:
    categories = sum(block.is_category for block in blocks) / len(set(groups))
    weights = WEIGHTS | {"cell": WEIGHTS["cell"] + CATEGORIES_WEIGHT * categories**2}
    return {
        name: LABELS_WEIGHT if name == "labels" else weights[name] / spread(size)
        for name, size in sizes.items()
    }


def _signals(sources: Sequence[BuiltLayer], rows: Reconstructed) -> dict[str, Signal]:
    """All the signals by name, with causes that add up to 1 over a row's observed cells."""
    signals = {}
    for source in sources:
        for name, (size, causes) in source(rows).items():
            causes = ops.where(rows.observed, causes + 1e-12, 0)
            total = ops.sum(causes, axis=1, keepdims=True)
            size = ops.where(total[:, 0] > 0, size, 0)
            signals[name] = Signal(size, ops.divide_no_nan(causes, total))
    return signals

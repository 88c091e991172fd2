"""Forecasts a series' next point from the code of the window before it."""

from typing import Any

import numpy as np
from keras import ops

from ...schemas.blocks import Block
from ...schemas.model_options import ModelOptions
from ..autoencoder import Autoencoder
from ..baselines import fit_pca
from ..core.batches import in_batches
from ..core.tensors import BuiltLayer
from ..rows import Rows
from ..training import train

COMPONENTS = 64
RIDGES = (1e-5, 1e-3, 1e-1, 10)
MAX_CYCLE = 200
MIN_CORRELATION = 0.5
RELATED_STEPS = 4
MIN_EXPLAINED = 0.5
"""A sensor is held to the others only if they explain this share of its variance."""


class Forecaster(BuiltLayer):
    """Takes windows [n, steps + 1, sensors] that are standardised, with NaN for what is unknown.

    It has an autoencoder of its own, since its windows are about each entity's seasons and level.

    Args:
        autoencoder: Of windows [steps, sensors].
        weights: [sensors, steps + code size]: for each, those of its own past and of the code.
        relations: [sensors, sensors]: takes a point to what the others leave unexplained of each.
    """

    def __init__(
        self, autoencoder: Autoencoder, weights: np.ndarray, relations: np.ndarray
    ) -> None:
        super().__init__()
        self.autoencoder, self.steps = autoencoder, autoencoder.blocks[0].shape[0]
        self.of_past = self.add_constant(weights[:, : self.steps].T)
        self.of_code = self.add_constant(weights[:, self.steps :].T)
        self.relations = self.add_constant(relations)

    def call(self, windows: Any) -> dict[str, Any]:
        """`forecast` of each last step, which it does not see, and `unexplained`: [n, sensors]."""
        past = ops.nan_to_num(windows[:, :-1])
        code = self.autoencoder.encode(ops.reshape(past, (-1, self.autoencoder.width)))
        recent = ops.mean(windows[:, -RELATED_STEPS:], axis=1)
        is_unknown = ops.matmul(ops.cast(ops.isnan(recent), "float32"), ops.abs(self.relations)) > 0
        unexplained = ops.matmul(ops.nan_to_num(recent), self.relations)
        return {
            "forecast": ops.sum(past * self.of_past, axis=1) + ops.matmul(code, self.of_code),
            "unexplained": ops.where(is_unknown, 0.0, unexplained),
        }


def fit_forecaster(options: ModelOptions, earlier: np.ndarray, later: np.ndarray) -> Forecaster:
    """Fits it on the `earlier` windows. The `later` ones stop training and choose each ridge."""
    _, steps, sensors = earlier[:, :-1].shape
    blocks = [Block(name="window", kind="sequence", shape=(steps, sensors))]
    pasts = [np.nan_to_num(windows[:, :-1]) for windows in (earlier, later)]
    rows = [past.reshape(len(past), -1) for past in pasts]
    training, validation = map(Rows.of, rows)
    pca = fit_pca(training, max(COMPONENTS, options.code_size or 0))
    autoencoder = train(options, blocks, training, validation, pca).autoencoder
    codes = [in_batches(autoencoder.encode, own) for own in rows]

    def examples(split: int, sensor: int) -> tuple[np.ndarray, np.ndarray]:
        own = (earlier, later)[split][:, :, sensor]
        is_whole = ~np.isnan(own).any(axis=1)
        return np.hstack([own[:, :-1], codes[split]])[is_whole].astype(float), own[is_whole, -1]

    weights = [_ridge(*examples(0, sensor), *examples(1, sensor)) for sensor in range(sensors)]
    return Forecaster(autoencoder, np.array(weights), _relations(earlier))


def _ridge(x: np.ndarray, y: np.ndarray, later_x: np.ndarray, later_y: np.ndarray) -> np.ndarray:
    gram = x.T @ x
    penalty = np.diag(np.diag(gram) + 1e-9)
    fits = np.array([np.linalg.solve(gram + ridge * penalty, x.T @ y) for ridge in RIDGES])
    return fits[np.square(later_x @ fits.T - later_y[:, None]).sum(axis=0).argmin()]


def _relations(windows: np.ndarray) -> np.ndarray:
    """A row of the precision matrix, over its diagonal entry, gives a regression's residual."""
    recent = np.nan_to_num(windows[:, -RELATED_STEPS:].mean(axis=1)).astype(float)
    covariance = recent.T @ recent / len(recent)
    covariance += np.diag(1e-4 * np.diag(covariance) + 1e-9)
    precision = np.linalg.inv(covariance)
    explained = 1 - 1 / (np.diag(precision) * np.diag(covariance))
    return precision / np.diag(precision) * (explained > MIN_EXPLAINED)


def cycle_length(series: list[np.ndarray]) -> int:
    """The steps that a window needs to hold a cycle that some sensor repeats, or 0 if none does.

    Each series is [points, sensors]. A cycle is where the autocorrelation, having fallen below
    zero, peaks again.
    """
    longest = 0
    for x in series:
        x = np.nan_to_num(x - np.nan_to_num(x).mean(axis=0))
        power = np.abs(np.fft.rfft(x, 2 * len(x), axis=0)) ** 2
        covariances = np.fft.irfft(power, axis=0)[: min(MAX_CYCLE, len(x) // 8) + 1]
        correlations = covariances / np.maximum(covariances[0], 1e-12)
        correlations *= np.maximum.accumulate(correlations < 0)
        is_peak = correlations > np.maximum(MIN_CORRELATION, 0.95 * correlations.max(axis=0))
        longest = max(longest, int(is_peak.argmax(axis=0).max()))
    return round(longest * 1.1) + 2 if longest else 0

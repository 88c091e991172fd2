"""Measures of how well rows come back."""

from collections.abc import Callable

import numpy as np

from .base import Predictor, Sample, if_finite
from .distances import filled

Noise = Callable[[np.ndarray, float, np.random.Generator], np.ndarray]


def residuals(x: np.ndarray, reconstruction: np.ndarray) -> np.ndarray:
    """Zero for a missing cell of `x`, whatever was made of it."""
    return np.where(np.isnan(x), 0, x - reconstruction)


def squared_errors(x: np.ndarray, reconstruction: np.ndarray) -> np.ndarray:
    """The sum over each row's observed cells."""
    return np.square(residuals(x, reconstruction)).sum(axis=1, dtype=np.float64)


def squared_error(predictor: Predictor, sample: Sample) -> np.ndarray:
    """Each row's squared reconstruction error, [rows]."""
    return squared_errors(sample.x, predictor.predict(sample.x)["reconstruction"])


def robust_error(predictor: Predictor, sample: Sample) -> np.ndarray:
    """Welsch's loss `c (1 - exp(-e^2 / c))`, with `c` twice the columns' mean variance.

    It is the squared error where that is small, and no gross error costs more than `c`.
    """
    errors = residuals(sample.x, predictor.predict(sample.x)["reconstruction"])
    cap = 2 * float(filled(sample.x).var(axis=0).mean()) or 1.0
    return if_finite(errors, -cap * np.expm1(-np.square(errors) / cap).sum(axis=1))


def denoising_error(corrupt: Noise, predictor: Predictor, sample: Sample) -> np.ndarray:
    """Each clean row's squared error, [rows], when it is reconstructed from a noisy copy."""
    return squared_errors(sample.x, predictor.predict(noisy(corrupt, sample))["reconstruction"])


def noisy(corrupt: Noise, sample: Sample) -> np.ndarray:
    """The rows with as much noise as the settings say, the same each time."""
    corrupted = corrupt(sample.x, _level(sample), np.random.default_rng(0))
    return np.where(np.isnan(sample.x), sample.x, corrupted).astype(np.float32)


def noise_basis(sample: Sample) -> str:
    """Says how much noise the figure was measured with."""
    return f"the noise has level {_level(sample):g}"


def _level(sample: Sample) -> float:
    return sample.options.recipe().corruption.level


def _gaussian(x: np.ndarray, level: float, random: np.random.Generator) -> np.ndarray:
    return x + level * random.standard_normal(x.shape, np.float32)


def _masking(x: np.ndarray, level: float, random: np.random.Generator) -> np.ndarray:
    return np.where(random.random(x.shape, np.float32) < level, 0, x)


def _salt_and_pepper(x: np.ndarray, level: float, random: np.random.Generator) -> np.ndarray:
    draws, complete = random.random(x.shape, np.float32), filled(x)
    extremes = np.where(draws < level / 2, complete.min(axis=0), complete.max(axis=0))
    return np.where(draws < level, extremes, x)


NOISES: dict[str, Noise] = {
    "gaussian": _gaussian,
    "masking": _masking,
    "salt_and_pepper": _salt_and_pepper,
}

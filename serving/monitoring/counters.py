"""Sensors that only ever add up, such as requests served. What matters of them is their rate."""

import numpy as np

MIN_RISES = 50
MAX_FALLS = 0.01
"""As a share of the rises, for the times when a counter starts again from zero."""


def find_counters(values: np.ndarray) -> np.ndarray:
    """bool [sensors], from one entity's values [points, sensors]."""
    changes = np.diff(values, axis=0)
    rises, falls = np.sum(changes > 0, axis=0), np.sum(changes < 0, axis=0)
    restarts = np.sum((changes < 0) & (values[1:] < values[:-1] / 2), axis=0)
    return (rises >= MIN_RISES) & (falls == restarts) & (falls <= MAX_FALLS * rises)


def as_rates(
    values: np.ndarray, before: np.ndarray, steps: np.ndarray, is_counter: np.ndarray
) -> np.ndarray:
    """The values [points, sensors], with a counter's as its rise for each step since `before`.

    `steps` [points] counts those. A rate is unknown across a restart.
    """
    with np.errstate(invalid="ignore"):
        rates = (values - before) / np.where(steps > 0, steps, np.nan)[:, None]
    return np.where(is_counter, np.where(values < before / 2, np.nan, rates), values)


def own_rates(
    values: np.ndarray, times: np.ndarray, step: float, is_counter: np.ndarray
) -> np.ndarray:
    """`as_rates` of one entity's points, with none before them."""
    before = np.vstack([np.full_like(values[:1], np.nan), values[:-1]])
    return as_rates(values, before, np.diff(times, prepend=np.nan) / step, is_counter)

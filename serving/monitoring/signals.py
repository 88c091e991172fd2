"""The ways in which a sensor's latest points can be strange, each as a signed number."""

from collections.abc import Callable, Mapping

import numpy as np

Forecast = Callable[[np.ndarray], Mapping[str, np.ndarray]]
"""The served model's forecaster: from windows [points, steps, sensors], `forecast` of the last
step and `unexplained`, the part of the last steps that the other sensors do not account for."""

SPANS = (1, 4, 16)
"""A small shift shows only in the mean of many points."""
HISTORY = 32
"""The points over which noise is measured."""
ERROR, RELATION, NOISE = range(len(SPANS), len(SPANS) + 3)
NOTES = (
    (*["too high"] * len(SPANS), "sudden rise", "out of step", "noisy"),
    (*["too low"] * len(SPANS), "sudden fall", "out of step", ""),
)
"""For each signal, upwards and downwards."""
COUNT = len(NOTES[0])


def signals(
    windows: np.ndarray, limits: np.ndarray, forecast: Forecast, steps: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each signal, and what it has been of late: [points, signals, sensors].

    Args:
        windows: [points, any steps, sensors] about the level, with NaN for what is unknown.
        limits: [points, sensors]. No larger value is forecast from or counts as noise, so that a
            spike has no echo.
        forecast: The forecaster.
        steps: How many steps before the last it takes.
    """
    # With the steps first, NumPy works on all points at once, which is several times faster.
    by_step = np.ascontiguousarray(windows.swapaxes(0, 1))
    limits = np.broadcast_to(limits, by_step.shape[1:]).astype(np.float32)
    known = np.where(np.isnan(by_step[-SPANS[-1] :]), 0, by_step[-SPANS[-1] :])
    jumps = np.minimum(np.abs(np.diff(by_step[-HISTORY - 1 :], axis=0)), limits)
    seen = np.minimum(np.maximum(by_step[-steps - 1 :], -limits), limits)
    answer = forecast(np.ascontiguousarray(seen.swapaxes(0, 1)))
    error = np.where(np.isnan(seen).any(axis=0), np.nan, by_step[-1] - answer["forecast"])

    def summed_up(summary: Callable[[np.ndarray, int], np.ndarray]) -> np.ndarray:
        levels = [summary(known, span) for span in SPANS]
        return np.stack([*levels, error, answer["unexplained"], summary(jumps, HISTORY)], 1)

    return summed_up(_mean), summed_up(_of_late)


def _mean(by_step: np.ndarray, span: int) -> np.ndarray:
    return by_step[-span:].mean(axis=0)


def _of_late(by_step: np.ndarray, span: int) -> np.ndarray:
    """The lesser of the last half's mean and the last quarter's median, which no spike moves."""
    half, ordered = _mean(by_step, max(span // 2, 1)), np.sort(by_step[-max(span // 4, 1) :], 0)
    quarter = (ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2
    return np.where(np.abs(half) < np.abs(quarter), half, quarter)


def sizes(standardised: np.ndarray) -> np.ndarray:
    """[points, 2, signals, sensors]: how far up each signal is, and how far down."""
    both = np.fmax(np.stack([standardised, -standardised], axis=1), 0)
    both[:, 1, NOISE] = 0
    return both

"""Spells in which a sensor is stuck or empty, or its entity silent, and how long they may last."""

import numpy as np

from .state import Memory, Profiles
from .streams import Streams

NOTES = STUCK, EMPTY, SILENT = "stuck", "empty", "silent"
MIN_RUN, MIN_SILENCE = 8, 5
"""In points, and in steps."""


def max_runs(values: np.ndarray) -> np.ndarray:
    """[2, sensors]: how many equal values, and how many empty ones, a history allows in a row."""
    flags = np.diff(values, axis=0) == 0, np.isnan(values)
    return np.array([list(map(_max_run, each.T)) for each in flags])


def max_silence(intervals: np.ndarray, step: float) -> float:
    """The longest interval that a history with these allows."""
    return max(MIN_SILENCE * step, 2 * _longest_usual(intervals))


def pace(times: np.ndarray, entities: np.ndarray, profiles: Profiles) -> tuple[np.ndarray, ...]:
    """The step and the longest silence after these latest times [n, any].

    They grow for an entity that has taken to sending less often.
    """
    slowest = np.nan_to_num(np.diff(times[:, -4:], axis=1).min(axis=1))
    step = np.maximum(profiles.step[entities], slowest)
    return step, np.maximum(profiles.max_silence[entities], MIN_SILENCE * step)


def overruns(
    streams: Streams, values: np.ndarray, silences: np.ndarray, profiles: Profiles, memory: Memory
) -> np.ndarray:
    """[points, 3, sensors]: the length of each kind of spell, over what it may be.

    `silences` [points] are that already.
    """
    before = streams.windows(memory.values, values)[:, 0]
    runs = streams.runs(memory.runs, np.hstack([values == before, np.isnan(values)]))
    found = runs.reshape(len(runs), 2, -1) / profiles.max_runs[streams.entities]
    return np.hstack([found, np.broadcast_to(silences[:, None, None], found[:, :1].shape)])


def scores(overruns: np.ndarray, threshold: float) -> np.ndarray:
    """A spell's score grows with it, and passes the threshold when it overruns."""
    beyond = 1.01 + np.log(np.fmax(overruns, 1))
    return (threshold * np.where(overruns > 1, beyond, 0.99 * overruns**2)).astype(np.float32)


def _max_run(flags: np.ndarray) -> float:
    """There is no limit if the flag was mostly true, without a break."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    runs = edges[1::2] - edges[::2]
    if runs.max(initial=0) > len(flags) / 2:
        return np.inf
    return MIN_RUN + 3 * _longest_usual(runs)


def _longest_usual(lengths: np.ndarray) -> float:
    """The second longest, since the longest may have been an incident."""
    return float(np.sort(np.append(lengths, [0, 0]))[-2])

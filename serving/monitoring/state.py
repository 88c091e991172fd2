"""Tables of arrays with a row for each entity: what is known of it, and what it has just sent."""

from dataclasses import dataclass, fields
from typing import Any, TypeVar

import numpy as np

Self = TypeVar("Self", bound="Table")

LEVEL_BLOCKS = 15
LATEST_TIMES = 8
"""The next point is timed from the greatest of this many, so that a late one makes no gap."""


@dataclass
class Table:
    """Each field is an array whose first axis counts the entities."""

    @classmethod
    def of(cls: type[Self], arrays: Any, prefix: str = "") -> Self:
        """Takes its fields from a mapping, which may hold others."""
        return cls(*(arrays[prefix + field.name] for field in fields(cls)))

    def take(self: Self, rows: Any) -> Self:
        """The table of these entities."""
        return self.of({name: array[rows] for name, array in vars(self).items()})

    def put(self: Self, rows: np.ndarray, other: Self) -> None:
        """Writes `other` into these rows, and grows by doubling to make room."""
        for name, array in vars(self).items():
            if (needed := rows.max(initial=-1) + 1) > len(array):
                room = np.zeros(
                    (max(needed - len(array), len(array)), *array.shape[1:]), array.dtype
                )
                setattr(self, name, array := np.concatenate([array, room]))
            array[rows] = getattr(other, name)


@dataclass
class Profiles(Table):
    """What is normal for each entity. All from `level` on is in units of `scale` about `center`."""

    step: np.ndarray
    """[entities]: the usual interval between points."""
    max_silence: np.ndarray
    """[entities]: a longer interval is an alert."""
    max_runs: np.ndarray
    """[entities, 2, sensors]: more equal values, or more empty ones, in a row are an alert."""
    is_counter: np.ndarray
    """[entities, sensors]: it only adds up, and so is watched by its rate."""
    is_sparse: np.ndarray
    """[entities, sensors]: it mostly has one value, as a count of errors has."""
    center: np.ndarray
    scale: np.ndarray
    """[entities, sensors], in the user's units."""
    seasons: np.ndarray
    """[entities, days, slots, sensors]: what the calendar adds to `center`, in the same units."""
    level: np.ndarray
    drift: np.ndarray
    """[entities, sensors]: the last level in training, and how far that moved over time."""
    noise: np.ndarray
    """[entities, sensors]: the usual size of the change from one point to the next."""
    spreads: np.ndarray
    """[entities, signals, sensors]: each signal's standard deviation."""
    tails: np.ndarray
    """[entities, 3, 2, signals, sensors]: of a signal's peaks upwards and downwards, the median,
    the ninth decile and the record."""


@dataclass
class Memory(Table):
    """What each entity's latest points have left. Its size is fixed, however many they were."""

    times: np.ndarray
    readings: np.ndarray
    values: np.ndarray
    """The last point's, as they came and with counters as rates."""
    residuals: np.ndarray
    runs: np.ndarray
    unbroken: np.ndarray
    """The points since a gap."""
    quiet: np.ndarray
    """The points since an alarm."""
    was_silent: np.ndarray
    """Whether that alarm ended a silence."""
    level: np.ndarray
    level_block: np.ndarray
    level_sums: np.ndarray
    """The sum and the count of the open block's residuals."""
    level_means: np.ndarray
    tails: np.ndarray
    factors: np.ndarray
    """By how much the tails raise each threshold."""
    tail_block: np.ndarray
    peaks: np.ndarray
    """The open block's."""
    held_peaks: np.ndarray
    held_blocks: np.ndarray
    """Of an alarm that has not ended."""
    score: np.ndarray
    is_anomaly: np.ndarray
    """The latest point's."""
    points: np.ndarray
    events: np.ndarray

    @classmethod
    def blank(cls, profiles: Profiles, history: int) -> "Memory":
        """For entities that have sent nothing, and whose last `history` points are to be kept."""
        count, sensors = profiles.center.shape

        def full(*shape: int, value: float = np.nan, dtype: Any = np.float64) -> np.ndarray:
            return np.full((count, *shape), value, dtype)

        return cls(
            times=full(LATEST_TIMES),
            readings=full(1, sensors),
            values=full(1, sensors),
            residuals=full(history, sensors, dtype=np.float32),
            runs=full(2 * sensors, value=0, dtype=np.int64),
            unbroken=full(1, value=0, dtype=np.int64),
            quiet=full(1, value=2**40, dtype=np.int64),
            was_silent=full(1, value=False, dtype=bool),
            level=full(sensors),
            level_block=full(),
            level_sums=full(2, sensors, value=0),
            level_means=full(LEVEL_BLOCKS, sensors),
            tails=profiles.tails.copy(),
            factors=np.ones_like(profiles.tails[:, 0]),
            tail_block=full(),
            peaks=np.zeros_like(profiles.tails[:, 0]),
            held_peaks=np.zeros_like(profiles.tails[:, 0]),
            held_blocks=full(sensors, value=0),
            score=full(value=0),
            is_anomaly=full(value=False, dtype=bool),
            points=full(value=0, dtype=np.int64),
            events=full(value=0, dtype=np.int64),
        )

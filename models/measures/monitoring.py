"""The faults that are made up in a series' latest rows, to measure a monitor by."""

from collections.abc import Callable

import numpy as np

FAULT_POINTS = 24


def spike(stretch: np.ndarray, size: float) -> None:
    """One point, in the middle, is 4 to 8 deviations out."""
    stretch[len(stretch) // 2] += 2 * size


def level_shift(stretch: np.ndarray, size: float) -> None:
    """All points are 2 to 4 deviations out."""
    stretch += size


def stuck(stretch: np.ndarray, size: float) -> None:
    """All points repeat the first."""
    stretch[:] = stretch[0]


FAULTS: tuple[Callable[[np.ndarray, float], None], ...] = (spike, level_shift, stuck)


def with_fault(values: np.ndarray, points: int, scale: np.ndarray, number: int) -> np.ndarray:
    """A copy of `values` [n, sensors] with a fault in one sensor's last `points`.

    `scale` has each sensor's deviation. The fault's `number` decides its kind, sensor and size.
    """
    random, values = np.random.default_rng(number), values.copy()
    sensor = random.integers(len(scale))
    size = random.choice([-1, 1]) * random.uniform(2, 4) * scale[sensor]
    FAULTS[number % len(FAULTS)](values[-points:, sensor], size)
    return values

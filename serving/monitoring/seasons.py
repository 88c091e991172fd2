"""What the time of day and the weekday add to a series: medians over like times of like days."""

from itertools import product

import numpy as np

from ...schemas.spans import DAY

MAX_SLOTS = 288
TABLE_CELLS = 2**24
"""Of all entities' tables together. A large fleet gets longer slots."""
COARSENINGS = (1, 3, 12)
DAY_TYPES = ((0,) * 7, (0, 0, 1, 1, 0, 0, 0), (0, 1, 1, 0, 0, 0, 0), tuple(range(7)))
"""From Thursday: all days alike, a weekend from Saturday or from Friday, and each by itself."""
FOLDS = 5
MIN_POINTS_PER_SLOT = 3
WORTHWHILE = 0.8
"""A season must bring a sensor's error on held-out days below this share of what it was."""


def table_shape(span: float, step: float, series: int) -> tuple[int, int]:
    """The most days and slots that a history of `span` seconds can fill, for that many series."""
    if span < 2 * DAY or step > 2 * DAY:
        return 1, 1
    days = 7 if span > 6 * DAY else 1
    return days, int(np.clip(min(round(DAY / step), TABLE_CELLS // (days * series)), 1, MAX_SLOTS))


def places(clock: np.ndarray, days: int, slots: int) -> tuple[np.ndarray, np.ndarray]:
    """The day and the slot of a table in which each time lies."""
    return (clock // DAY % days).astype(int), (clock % DAY * slots // DAY).astype(int) % slots


def fit_seasons(
    clock: np.ndarray, x: np.ndarray, days: int, slots: int
) -> tuple[np.ndarray, np.ndarray]:
    """Chooses by cross-validation over days how finely to divide the day and the week.

    Args:
        clock: Each point's time on the wall, in seconds.
        x: [points, sensors], centred, with NaN for what is missing.
        days: The days of the table, 1 or 7.
        slots: The parts into which it divides a day.

    Returns:
        The table, [days, slots, sensors], and each point's season as the other days predict it.
    """
    best = np.zeros((days, slots, x.shape[1])), np.zeros_like(x)
    if days * slots == 1:
        return best
    dates, day = np.unique(clock // DAY, return_inverse=True)
    weekday, slot = places(dates * DAY, days, 1)[0], places(clock, 1, slots)[1]
    x = x - _trend(x, day, dates)
    grid = _grid(x, day, slot, len(dates), slots)
    least, plain = WORTHWHILE * x.shape[1], np.nansum(np.abs(x), axis=0) + 1e-300
    widths = sorted({min(width, slots) for width in (*COARSENINGS, slots)}, reverse=True)
    for types, width in product(DAY_TYPES[: 1 if days == 1 else None], widths):
        if len(x) * width < MIN_POINTS_PER_SLOT * slots * len(set(types)):
            continue
        tables = _tables(grid, np.array(types[:days]), weekday, dates % FOLDS, width)
        held_out = tables[(dates % FOLDS).astype(int)[day], weekday[day], slot]
        errors = np.minimum(np.nansum(np.abs(x - held_out), axis=0) / plain, WORTHWHILE)
        if errors.sum() < least - 0.01:  # A finer table must win by more than chance.
            helps = errors < WORTHWHILE
            least, best = errors.sum(), (tables[FOLDS] * helps, held_out * helps)
    return best


def median(x: np.ndarray, axis: int = 0) -> np.ndarray:
    """As `np.nanmedian`, which runs Python for each result, but 0 where there is no value."""
    if not x.shape[axis]:
        return np.zeros(np.delete(x.shape, axis))
    count, ordered = np.sum(~np.isnan(x), axis, keepdims=True), np.sort(x, axis)
    low, high = (np.take_along_axis(ordered, at, axis) for at in ((count - 1) // 2, count // 2))
    return np.where(count > 0, low / 2 + high / 2, 0).squeeze(axis)


def _trend(x: np.ndarray, day: np.ndarray, dates: np.ndarray) -> np.ndarray:
    """The median of the week around each point, so that growth does not hide the seasons."""
    grid = _grid(x, day, np.zeros_like(day), len(dates), 1)[:, :, 0]
    means, size = grid[0] / np.where(grid[1], grid[1], np.nan), min(7, len(dates))
    weeks = median(np.lib.stride_tricks.sliding_window_view(means, size, axis=0), axis=2)
    trend = weeks[np.clip(day - size // 2, 0, len(weeks) - 1)]
    return trend + median(x - trend)


def _grid(x: np.ndarray, day: np.ndarray, slot: np.ndarray, days: int, slots: int) -> np.ndarray:
    """[2, days, slots, sensors]: the sums of the values, and their counts."""
    cells = ((day * slots + slot)[:, None] * x.shape[1] + np.arange(x.shape[1])).ravel()
    weights = np.nan_to_num(x), ~np.isnan(x)
    sums = [np.bincount(cells, each.ravel(), days * slots * x.shape[1]) for each in weights]
    return np.reshape(sums, (2, days, slots, -1))


def _tables(
    grid: np.ndarray, types: np.ndarray, weekday: np.ndarray, folds: np.ndarray, width: int
) -> np.ndarray:
    """[folds + 1, days, slots, sensors]: a table without each fold, and then one of all days."""
    slots = grid.shape[2]
    sums, counts = np.add.reduceat(grid, np.arange(0, slots, width), axis=2)
    means = sums / np.where(counts, counts, np.nan)
    tables = [
        [
            median(means[(folds != fold) & (types[weekday] == kind)])
            for kind in range(max(types) + 1)
        ]
        for fold in range(FOLDS + 1)
    ]
    return np.array(tables)[:, types][:, :, np.arange(slots) // width]

"""Tells rows in time order from a table that is merely sorted, and splits them by time."""

import math
from dataclasses import replace

import numpy as np

from ...schemas.dataset import Dataset, Split
from .sketch import RowMatrices, category_names, date_names, fit_scaling, project
from .splits import Cuts

LAGS = (6, 18)
"""A row is compared with the next one, and with one this far on, which is mostly of its class."""
MIN_EXCESS = 0.12
"""By chance half the rows are nearer to the next one. This is the least share above that half."""
STANDARD_ERRORS = 4
BLOCKS = 20
MIN_DRIFT = 0.05
"""The share of the variance that the place in the file must explain."""
IN_ORDER = 0.9
"""The share of the changes of date that go one way, in a file that follows its dates."""
MIN_CLASS_SIZE = 5
JUMP_ROWS = 3
"""The rows on each side of a jump that must already show it."""
MAX_FITTED_ROWS = 4000
GAP = 0.01
"""The share of the rows that is left unused before the validation rows, and before the test's."""


def time_split(cells: RowMatrices, points: np.ndarray, dataset: Dataset) -> Split:
    """A split by time if the rows follow one another, and else the plain one."""
    within = dataset.label if _sorted_classes(cells.labels) else None
    for name, dates in zip(date_names(dataset), cells.dates.T, strict=True):
        if _is_in_date_order(points, dates):
            return Split(in_time=True, date=name, within=within)
    if not (_is_autocorrelated(points) or _has_drift(points) or _is_interleaved(points)):
        return Split()

    # Sorting makes neighbours alike too, but only in its keys and what follows from them.
    is_key = _sort_keys(cells)
    numbers, categories = np.split(is_key, [cells.numbers.shape[1]])
    rest = replace(
        cells, numbers=cells.numbers[:, ~numbers], categories=cells.categories[:, ~categories]
    )
    points = project(rest, fit_scaling(rest))
    names, columns = category_names(dataset), cells.categories.T
    counts = dict(zip(names, map(_sorted_classes, columns), strict=True))
    within = within or max(filter(counts.get, counts), key=counts.__getitem__, default=None)
    is_sorted = within or is_key.any() or _is_sorted(cells.labels, np.full(len(points) - 1, True))
    is_series = _is_autocorrelated(points) or _is_interleaved(points)
    if is_series or (not is_sorted and _has_drift(points) and _is_gradual(points)):
        return Split(in_time=True, within=within, in_runs=not within and bool(runs(points).any()))
    return Split()


def runs(points: np.ndarray) -> np.ndarray:
    """Numbers the runs of rows between sudden jumps, such as unlabelled classes make."""
    from scipy.ndimage import maximum_filter1d

    width = max(len(points) // 50, 15)
    sums = np.cumsum(points - points.mean(axis=0), axis=0, dtype=np.float64)
    rows = np.arange(width, len(points) - width)
    wide, narrow = (
        (sums[rows + w] - 2 * sums[rows] + sums[rows - w]) / w for w in (width, JUMP_ROWS)
    )
    changes = np.square(wide).sum(axis=1)
    # A wandering series changes as much, but little of that within a few rows.
    jumps = np.pad(np.minimum(changes, (wide * narrow).sum(axis=1)), (width + 1, width - 1))
    threshold = max(4 * np.median(changes), points.var(axis=0).sum() / 2)
    if jumps.max() > threshold:
        threshold /= 2  # Where there are classes at all, to miss one costs more than to invent one.
    return np.cumsum((jumps > threshold) & (jumps == maximum_filter1d(jumps, 2 * width)))


def places_in_time(dates: np.ndarray, strata: np.ndarray, cuts: Cuts) -> np.ndarray:
    """How far along its stratum each row is, from 0 to 1, or NaN just before a cut."""
    order = _in_order(dates)
    order = order[np.argsort(strata[order], kind="stable")]
    _, starts, sizes = np.unique(strata[order], return_index=True, return_counts=True)
    places = np.empty(len(order))
    places[order] = (np.arange(len(order)) - starts.repeat(sizes)) / sizes.repeat(sizes)
    for cut in cuts:
        places[(places >= cut - GAP) & (places < cut)] = np.nan
    return places


def _in_order(dates: np.ndarray) -> np.ndarray:
    """Row numbers by date. A row without one follows the row before it."""
    dated = np.maximum.accumulate(np.where(np.isnan(dates), 0, np.arange(len(dates))))
    return np.argsort(np.nan_to_num(dates[dated], nan=-np.inf), kind="stable")


def _is_in_date_order(points: np.ndarray, dates: np.ndarray) -> bool:
    """A date that the file does not follow may be a birthday, so it needs stronger signs."""
    if _mostly_one_way(dates):
        by_date = points[_in_order(dates)]
        are_recent = bool(np.median(_lags_of_nearest(by_date)) < len(points) / BLOCKS)
        return _is_autocorrelated(points) or _has_drift(by_date) or are_recent
    shuffled = np.random.default_rng(0).permutation(len(dates))
    return _is_autocorrelated(points[shuffled][_in_order(dates[shuffled])], 2 * MIN_EXCESS)


def _mostly_one_way(dates: np.ndarray) -> bool:
    steps = np.diff(dates[~np.isnan(dates)])
    rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    return rises + falls >= BLOCKS and max(rises, falls) >= IN_ORDER * (rises + falls)


def _is_autocorrelated(points: np.ndarray, threshold: float = MIN_EXCESS) -> bool:
    """Whether a row is nearer to the next one than to one a little further on: a sign test."""
    rows = np.arange(len(points) - LAGS[1])
    lags = np.random.default_rng(0).integers(*LAGS, len(rows))  # One lag might be a season's.
    near, far = (np.square(points[rows + lag] - points[rows]).sum(axis=1) for lag in (1, lags))
    excess = np.sign(far - near).mean() / 2
    return bool(excess > max(threshold, STANDARD_ERRORS / 2 / math.sqrt(len(near))))


def _has_drift(points: np.ndarray) -> bool:
    """Whether the means of long blocks of rows differ by more than chance: analysis of variance."""
    total = points.var(axis=0).sum()
    between = np.var([block.mean(axis=0) for block in np.array_split(points, BLOCKS)], axis=0).sum()
    by_chance = total * (BLOCKS - 1) / len(points)
    return bool(between > 3 * by_chance and between - by_chance > MIN_DRIFT * total)


def _lags_of_nearest(points: np.ndarray) -> np.ndarray:
    """For a sample of the rows, the offset in the file of each one's nearest neighbour."""
    queries = np.linspace(0, len(points) - 1, 100).astype(int)
    squares = np.square(points).sum(axis=1) - 2 * points[queries] @ points.T
    squares[np.arange(len(queries)), queries] = np.inf
    return np.abs(squares.argmin(axis=1) - queries)


def _is_interleaved(points: np.ndarray) -> bool:
    """Whether several series alternate, so that a row's predecessor is a fixed way back."""
    lags = _lags_of_nearest(points)
    return bool(np.bincount(lags)[2:].max(initial=0) > len(lags) / 4)


def _is_gradual(points: np.ndarray) -> bool:
    """Whether a broken line foretells held-out rows better than steps, as classes make, do."""
    from sklearn.tree import DecisionTreeRegressor

    points = points[:: math.ceil(len(points) / MAX_FITTED_ROWS)]
    place = np.linspace(0, 1, len(points))[:, None]
    lines, steps = [], []
    for segments in np.unique(np.geomspace(2, min(128, len(points) // 10), 12).astype(int)):
        hats = (1 - np.abs(place * (segments - 1) - np.arange(segments))).clip(0)
        lines.append(hats[1::2] @ np.linalg.lstsq(hats[::2], points[::2], rcond=None)[0])
        tree = DecisionTreeRegressor(max_leaf_nodes=segments, min_samples_leaf=3, random_state=0)
        steps.append(tree.fit(place[::2], points[::2]).predict(place[1::2]))
    errors = np.square(np.array([lines, steps]) - points[1::2]).sum(axis=(2, 3))
    return bool(errors[0].min() < errors[1].min())


def _sorted_classes(values: np.ndarray) -> int:
    """How many values there are, if each fills one run of rows, or two in two joined files."""
    count = 1 + np.count_nonzero(values[1:] != values[:-1])
    classes = len(np.unique(values)) if 1 < count <= len(values) / MIN_CLASS_SIZE else 0
    return classes if count <= 2 * classes else 0


def _sort_keys(cells: RowMatrices) -> np.ndarray:
    """Marks the number and category columns that the table is sorted by, one within another."""
    columns = [*cells.numbers.T, *cells.categories.T]
    is_key = np.zeros(len(columns), bool)
    is_tie = (cells.labels[1:] == cells.labels[:-1]) | (not _sorted_classes(cells.labels))
    while is_tie.sum() >= BLOCKS:
        found = (i for i in np.flatnonzero(~is_key) if _is_sorted(columns[i], is_tie))
        if (key := next(found, None)) is None:
            break
        is_key[key] = True
        is_tie &= columns[key][1:] == columns[key][:-1]
    return is_key


def _is_sorted(column: np.ndarray, is_tie: np.ndarray) -> bool:
    """Within each run of rows that tie on the earlier keys."""
    if column.dtype.kind == "f":
        steps = np.diff(column)[is_tie]
        return bool((steps > 0).any() != (steps < 0).any())
    changes = column[1:] != column[:-1]
    starts = np.flatnonzero(np.append(True, changes | ~is_tie))
    ties = np.append(0, np.cumsum(~is_tie))[starts].astype(np.uint64) << np.uint64(32)
    has_runs = changes[is_tie].any() and (not changes[is_tie].all() or not is_tie.all())
    return bool(has_runs) and len(np.unique(ties + column[starts])) == len(starts)

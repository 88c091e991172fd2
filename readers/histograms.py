"""Counts each column's cells in seven bins, which is how drift is measured.

A column of numbers has six bins between five quantiles of the training rows. A category has one
for each of its four commonest values, one for its other known values and one for unknown values.
The last bin of either holds the missing cells.
"""

import zlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

import numpy as np

from ..schemas.dataset import Dataset, Feature
from ..schemas.results.reference_distribution import ColumnDistribution
from .cells import values

Tensors = Mapping[str, np.ndarray]

QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)
BINS = len(QUANTILES) + 2
OTHER_KNOWN, UNKNOWN, MISSING = range(BINS - 3, BINS)


def count(tensors: Tensors, columns: Sequence[ColumnDistribution], dataset: Dataset) -> np.ndarray:
    """Counts the cells of raw tensors in the bins of `columns`. Gives [columns, BINS]."""
    rest, counts = iter(columns), [np.empty((0, BINS))]
    for names, cells in numeric_columns(tensors, dataset):
        own = list(islice(rest, len(names)))
        edges, slack = np.array([c.edges for c in own]), np.array([c.slack for c in own])
        counts.append(count_numbers(cells, edges, slack))
    for feature, column in zip(string_features(dataset), rest, strict=True):
        occurrences = Counter(tensors[feature.tensor].tolist())
        counts.append(count_strings(occurrences, digests(column), dataset)[None])
    return np.concatenate(counts)


def shares_of(counts: np.ndarray) -> np.ndarray:
    """Divides counts by their sum along the last axis."""
    return counts / np.maximum(counts.sum(axis=-1, keepdims=True), 1)


def string_features(dataset: Dataset) -> list[Feature]:
    """The categories and texts. Ids are not counted."""
    return [feature for feature in dataset.features if feature.is_category or feature.is_text]


def numeric_columns(tensors: Tensors, dataset: Dataset) -> Iterator[tuple[list[str], np.ndarray]]:
    """Gives groups of columns as their names and their cells, [cells, columns], NaN if missing.

    A sequence has a column for each channel. All values of a vector or an image are one column.
    Image files are left out, since they would have to be decoded just to be counted.
    """
    given = [(tensors[name], t.features) for name, t in dataset.tensors.items() if name in tensors]
    given = [(cells, features) for cells, features in given if features]
    if scalars := [(cells, features) for cells, features in given if features[0].is_number]:
        names = [feature.name for _, features in scalars for feature in features]
        yield names, np.column_stack([_cleaned(cells, dataset) for cells, _ in scalars])
    for cells, (feature, *_) in given:
        if feature.is_sequence:
            steps = _cleaned(cells.reshape(-1, feature.shape[1]), dataset)
            names = feature.channels or [f"channel {n}" for n in range(feature.shape[1])]
            yield list(names), steps[~np.isnan(steps).all(axis=1)]
        elif feature.is_vector:
            yield [feature.name], _cleaned(cells, dataset).reshape(-1, 1)
        elif feature.is_image and not feature.from_files:
            pixels = cells.reshape(-1, 1) if cells.dtype != object else np.empty((0, 1))
            yield [feature.name], pixels.astype(np.float32)


def bounds_of(cells: np.ndarray) -> np.ndarray:
    """Each column's minimum, `QUANTILES` and maximum, as [columns, BINS]. Zero if it is empty."""
    # Far faster than `np.nanquantile` on many columns. Sorting puts NaN last.
    ordered = np.sort(np.vstack([cells, np.full(cells.shape[1], np.nan)]), axis=0)
    last = np.maximum(np.count_nonzero(~np.isnan(cells), axis=0) - 1, 0)
    ranks = np.outer([0, *QUANTILES, 1], last).astype(int)
    return np.nan_to_num(np.take_along_axis(ordered, ranks, axis=0)).T


def slack_of(bounds: np.ndarray) -> np.ndarray:
    """For `bounds_of`'s result, a distance that is wider than the rounding of a column's cells.

    It is handed out with the quantiles, so it must not depend on the minimum or the maximum.
    """
    low, high = bounds[..., 1], bounds[..., -2]
    return 1e-5 * np.where(high > low, high - low, abs(high) + 1e-7)


def count_numbers(cells: np.ndarray, edges: np.ndarray, slack: np.ndarray) -> np.ndarray:
    """Takes [cells, columns], [columns, QUANTILES] and [columns]. Gives [columns, BINS].

    A cell on an edge goes to the bin below it, except that the first bin holds only lower cells.
    """
    limits = edges.T + np.outer([-1, *[1] * (len(QUANTILES) - 1)], slack)
    present = np.count_nonzero(~np.isnan(cells), axis=0)
    above = [present, *(np.count_nonzero(cells > limit, axis=0) for limit in limits)]
    return np.column_stack([*-np.diff(above, axis=0, append=0), len(cells) - present])


def count_strings(
    occurrences: Mapping[str, float], known: Sequence[int], dataset: Dataset
) -> np.ndarray:
    """Takes how often each string occurs, and the column's `digests`. Gives [BINS]."""
    bins = {digest: min(rank, OTHER_KNOWN) for rank, digest in enumerate(known)}
    missing = set(map(values.folded, (*dataset.missing_tokens, *dataset.missing)))
    counts = np.zeros(BINS)
    for value, times in occurrences.items():
        is_missing = values.folded(value) in missing
        counts[MISSING if is_missing else bins.get(digest_of(value), UNKNOWN)] += times
    return counts


def digests(column: ColumnDistribution) -> tuple[int, ...]:
    """The digests of a category's known values, the commonest first."""
    return column.digests or tuple(map(digest_of, column.values))


def digest_of(value: str) -> int:
    """Sixteen bits: enough to tell a category's few values apart, and too few to give one back."""
    return zlib.crc32(values.folded(value).encode(errors="replace")) & 0xFFFF


def _cleaned(cells: np.ndarray, dataset: Dataset) -> np.ndarray:
    return values.without_sentinels(np.where(np.isinf(cells), np.nan, cells), dataset)

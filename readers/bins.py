"""Each column's cells, counted in a few bins: by quantile for numbers, and by value for words."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

import numpy as np

from ..schemas.dataset import Dataset
from ..schemas.results.reference_distribution import Usual, UsualColumn, digest_of
from .cells import values

Tensors = Mapping[str, np.ndarray]

LEVELS = (0.05, 0.25, 0.5, 0.75, 0.95)
BINS = len(LEVELS) + 2
OTHER_KNOWN, UNKNOWN, MISSING = range(BINS - 3, BINS)
"""A category's commonest values have the bins before these."""


def usual(tensors: Tensors, vocabularies: Mapping[str, Sequence[str]], dataset: Dataset) -> Usual:
    """From a sample of the training rows."""
    columns = [
        UsualColumn(name=name, shares=(), edges=edges, slack=slack)
        for names, cells in _numbers(tensors, dataset)
        for name, edges, slack in zip(names, *_edges(cells), strict=True)
    ]
    for feature in dataset.of_kind("category", "text"):
        known = vocabularies[feature.tensor] if feature.kind == "category" else ()
        columns.append(UsualColumn(name=feature.name, shares=(), values=tuple(known)))
    found = shares(tensors, columns, dataset).round(3).tolist()
    unseen = {feature.name for feature in dataset.features if feature.date or feature.ignored}
    return Usual(
        rows=len(next(iter(tensors.values()))),
        columns=tuple(
            column.model_copy(update={"shares": tuple(own), "watched": column.name not in unseen})
            for column, own in zip(columns, found, strict=True)
        ),
    )


def shares(tensors: Tensors, columns: Sequence[UsualColumn], dataset: Dataset) -> np.ndarray:
    """[columns, BINS]."""
    rest, counts = iter(columns), [np.empty((0, BINS))]
    for names, cells in _numbers(tensors, dataset):
        counts.append(_number_counts(cells, list(islice(rest, len(names)))))
    for feature, column in zip(dataset.of_kind("category", "text"), rest, strict=True):
        counts.append(_word_counts(tensors[feature.tensor], column, dataset))
    table = np.concatenate(counts)
    return table / np.maximum(table.sum(axis=1, keepdims=True), 1)


def _numbers(tensors: Tensors, dataset: Dataset) -> Iterator[tuple[list[str], np.ndarray]]:
    """Names, and cells with a column for each. A vector's or an image's are all one column."""
    plain = [
        (name, tensor.features)
        for name, tensor in dataset.tensors.items()
        if tensor.features and tensor.features[0].kind == "number"
    ]
    if plain:
        cells = [values.without_sentinels(tensors[name], dataset) for name, _ in plain]
        yield [f.name for _, features in plain for f in features], np.column_stack(cells)
    for feature in dataset.of_kind("vector", "image", "sequence"):
        cells = tensors[feature.tensor]
        if feature.kind == "sequence":
            steps = values.without_sentinels(cells.reshape(-1, feature.shape[1]), dataset)
            names = feature.channels or [f"channel {n}" for n in range(feature.shape[1])]
            yield list(names), steps[~np.isnan(steps).all(axis=1)]
        elif feature.kind == "vector":
            yield [feature.name], values.without_sentinels(cells, dataset).reshape(-1, 1)
        elif not feature.from_files:
            # Encoded files are not decoded just to be counted.
            pixels = cells.reshape(-1, 1) if cells.dtype != object else np.empty((0, 1))
            yield [feature.name], pixels.astype(np.float32)


def _edges(cells: np.ndarray) -> tuple[list[tuple[float, ...]], list[float]]:
    """Each column's quantiles, and a slack wider than the rounding of its cells."""
    # Sorting puts NaN last. The added row gives even a column with no cells a quantile.
    ordered = np.sort(np.vstack([cells, np.full(cells.shape[1], np.nan)]), axis=0)
    last = np.maximum(np.count_nonzero(~np.isnan(cells), axis=0) - 1, 0)
    ranks = np.outer([0, *LEVELS, 1], last).astype(int)
    least, *edges, most = np.nan_to_num(np.take_along_axis(ordered, ranks, axis=0))
    width = np.where(edges[-1] > edges[0], edges[-1] - edges[0], most - least)
    slack = 1e-5 * np.where(width > 0, width, abs(most) + 1e-7)
    return list(map(tuple, np.transpose(edges).tolist())), slack.tolist()


def _number_counts(cells: np.ndarray, columns: list[UsualColumn]) -> np.ndarray:
    """A cell on an edge goes to the bin below it, but the first bin is kept for lower ones."""
    slack = np.outer([-1, *[1] * (len(LEVELS) - 1)], [column.slack for column in columns])
    edges = np.transpose([column.edges for column in columns]) + slack
    present = np.count_nonzero(~np.isnan(cells), axis=0)
    above = [present, *(np.count_nonzero(cells > edge, axis=0) for edge in edges)]
    return np.column_stack([*-np.diff(above, axis=0, append=0), len(cells) - present])


def digests(column: UsualColumn) -> tuple[int, ...]:
    """Of a category's known values, the commonest first."""
    return column.digests or tuple(digest_of(values.folded(value)) for value in column.values)


def _word_counts(cells: np.ndarray, column: UsualColumn, dataset: Dataset) -> np.ndarray:
    bins = {digest: min(rank, OTHER_KNOWN) for rank, digest in enumerate(digests(column))}
    missing = set(map(values.folded, (*dataset.missing_tokens, *dataset.missing)))
    counts = np.zeros((1, BINS))
    for value, count in Counter(cells.tolist()).items():
        value = values.folded(value)
        counts[0, MISSING if value in missing else bins.get(digest_of(value), UNKNOWN)] += count
    return counts

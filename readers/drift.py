"""Detects drift: columns whose cells are distributed unlike those of a model's training rows.

`compare` is the one test of drift. It serves the warning at scoring and the report of a retrain.
"""

import math
import warnings
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ..schemas.dataset import Dataset
from ..schemas.manifest import Manifest
from ..schemas.results.reference_distribution import ColumnDistribution, ReferenceDistribution
from . import histograms
from .batch import Batch
from .cells.numeric_dates import DAY
from .column_names import quote

MIN_DISTANCE = 0.25
"""The share of a column's cells that must change bins. A normal distribution reaches it when its
mean shifts by 0.7 standard deviations."""
FALSE_ALARM_RATE = 0.001
"""Bounds the probability that rows like the training rows have any column reported."""
MIN_ROWS = 6
"""With fewer rows, chance could explain any difference."""
ROWS_SAMPLED_PER_BATCH = 256
MAX_COLUMNS_IN_WARNING = 5
ORDINALS = ("", "second ", "third ", "fourth ")


class DriftWarning(UserWarning):
    """The rows were answered, but they differ from those that the model was trained on.

    Attributes:
        moved: For each column that has drifted, the farthest first, how it differs.
    """

    def __init__(self, moved: dict[str, str]) -> None:
        super().__init__(moved)
        self.moved = moved

    def __str__(self) -> str:
        named = [f"  {quote(name)}: {change}" for name, change in self.moved.items()]
        if (more := len(named) - MAX_COLUMNS_IN_WARNING) > 0:
            named[-more:] = [f"  and {more:,} more columns"]
        start = "These rows differ from the training data. Check their units, or train on them."
        return "\n".join([start, *named])


class Difference(NamedTuple):
    """How one column differs from its reference distribution."""

    name: str
    has_drifted: bool
    description: str


class DriftMonitor:
    """Monitors the batches that a model scores, by counting a sample of each in its bins."""

    def __init__(self, manifest: Manifest) -> None:
        self._dataset, self._reference = manifest.dataset, manifest.usual
        self.counts = np.zeros((len(self._reference.columns), histograms.BINS))

    def counting(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        """Passes the batches on, and adds each to `counts` with the weight of its rows."""
        random = np.random.default_rng(0)
        for batch in batches:
            if len(batch) and self._reference.columns:
                size = min(len(batch), ROWS_SAMPLED_PER_BATCH)
                rows = random.choice(len(batch), size, replace=False)
                sample = {name: cells[rows] for name, cells in batch.tensors.items()}
                counts = histograms.count(sample, self._reference.columns, self._dataset)
                self.counts += len(batch) * histograms.shares_of(counts)
            yield batch

    def warning(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        """Like `counting`, and warns after the last batch."""
        yield from self.counting(batches)
        self.warn()

    def warn(self) -> None:
        """Issues a `DriftWarning` if any column has drifted."""
        if drifted := compare(self.counts, self._reference, self._dataset):
            warnings.warn(DriftWarning({d.name: d.description for d in drifted}), stacklevel=2)


def compare(
    counts: np.ndarray, reference: ReferenceDistribution, dataset: Dataset, at_least: int = 0
) -> list[Difference]:
    """Finds the columns that have drifted, the farthest first.

    A column has drifted if its total variation distance from the reference is over
    `MIN_DISTANCE`, and over what Hoeffding's inequality allows to chance.

    Args:
        counts: [columns, BINS], how many of the new rows fall in each bin of the reference.
        reference: The distribution of the training rows.
        dataset: The features of the new rows.
        at_least: Columns that have not drifted are added, until the list is this long.
    """
    columns, counts = reference.columns, counts.copy()
    if any(feature.is_id for feature in dataset.features):
        counts[:, histograms.MISSING] = 0  # A rating is left empty to ask for a prediction of it.
    if not (counts.any() and reference.rows):
        return []
    shares = histograms.shares_of(counts)
    distances = (shares - [column.shares for column in columns]).clip(min=0).sum(axis=1)
    # Windows that overlap are fewer independent rows than their count.
    independence = min(1, dataset.reading.stride / (dataset.reading.window or 1))
    new_rows = min(counts.sum(axis=1).max() * independence, ROWS_SAMPLED_PER_BATCH)
    scarcity = 1 / new_rows + 1 / (reference.rows * independence)
    chance = math.sqrt(
        math.log(2**histograms.BINS * len(columns) / FALSE_ALARM_RATE) * scarcity / 2
    )
    is_far = distances > max(MIN_DISTANCE, chance)
    order = [i for i in np.argsort(-distances, kind="stable") if columns[i].watched]
    return [
        Difference(columns[i].name, bool(is_far[i]), _describe(columns[i], shares[i], dataset))
        for i in order[: max(at_least, is_far[order].sum())]
    ]


def _describe(column: ColumnDistribution, shares: np.ndarray, dataset: Dataset) -> str:
    """Tells a change in the share of missing cells apart from a change in the values."""
    old_missing, new_missing = column.shares[histograms.MISSING], shares[histograms.MISSING]
    missing, missing_change = max(old_missing, new_missing), abs(new_missing - old_missing)
    of_missing = f"{new_missing:.0%} of its cells are missing, against {old_missing:.0%}"
    if missing >= 1:
        return of_missing
    old = np.array(column.shares[: histograms.MISSING]) / (1 - old_missing)
    new = shares[: histograms.MISSING] / (1 - new_missing)
    # Few filled cells say little about the values, so their distance is weighted by their share.
    if (new - old).clip(min=0).sum() * (1 - missing) < min(MIN_DISTANCE, missing_change / 2):
        return of_missing
    is_date = dataset.reading.spelling(column.name).form == "date"
    words, part = max(_ranges(column, is_date), key=lambda named: (new - old)[named[1]].sum())
    cells = "filled cells" if missing >= 0.005 else "cells"
    of_values = f"{new[part].sum():.0%} of its {cells} are {words}, against {old[part].sum():.0%}"
    return f"{of_values}; {of_missing}" if missing_change > MIN_DISTANCE / 2 else of_values


def _ranges(column: ColumnDistribution, is_date: bool) -> Iterator[tuple[str, slice]]:
    """The ranges of bins that a few words can name."""
    for index, edge in enumerate(column.edges):
        edge = 0 if abs(edge) < column.slack else edge
        shown = np.datetime64(round(edge / DAY), "D") if is_date else f"{edge:.4g}"
        yield f"{'at most' if index else 'below'} {shown}", slice(index + 1)
        yield f"{'above' if index else 'at least'} {shown}", slice(index + 1, histograms.MISSING)
    if column.values or column.digests:
        ranked = [f"its {ordinal}commonest value" for ordinal in ORDINALS[: len(column.digests)]]
        names = [
            *map(quote, column.values[: histograms.OTHER_KNOWN]),
            *ranked,
            "its less common values",
        ]
        yield from ((name, slice(index, index + 1)) for index, name in enumerate(names))
        yield "values that the model does not know", slice(histograms.UNKNOWN, histograms.MISSING)
    else:
        yield "filled", slice(histograms.MISSING)

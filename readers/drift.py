"""Naming the columns whose new cells are distributed unlike the training data's."""

import math
import warnings
from collections.abc import Iterable, Iterator

import numpy as np

from ..schemas.manifest import Manifest
from ..schemas.results.reference_distribution import UsualColumn
from . import bins
from .batch import Batch
from .cells.numeric_dates import DAY
from .names import quote

LEAST_MOVE = 0.25
"""The share of a column's cells that must change bins. A bell curve's does at 0.7 deviations."""
FALSE_ALARMS = 0.001
"""The most chance that rows like the training data's have any column named."""
FEWEST_ROWS = 6
"""With fewer, chance could explain any difference."""
SAMPLE_ROWS = 256
MOST_NAMED = 5
RANKS = ("", "second ", "third ", "fourth ")


class DriftWarning(UserWarning):
    """The rows were answered, but the model was trained on different ones."""

    def __init__(self, moved: dict[str, str]) -> None:
        super().__init__(moved)
        self.moved = moved
        """By column, the farthest first: how it differs."""

    def __str__(self) -> str:
        named = [f"  {quote(name)}: {change}" for name, change in self.moved.items()]
        more = [f"  and {len(named) - MOST_NAMED:,} more columns"] * (len(named) > MOST_NAMED)
        start = "These rows differ from the training data. Check their units, or train on them."
        return "\n".join([start, *named[:MOST_NAMED], *more])


class Watch:
    """Counts a sample of each batch in the training data's bins."""

    def __init__(self, manifest: Manifest) -> None:
        self._dataset, self._usual = manifest.dataset, manifest.usual
        self.counts = np.zeros((len(self._usual.columns), bins.BINS))

    def counting(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        random = np.random.default_rng(0)
        for batch in batches:
            if len(batch) and self._usual.columns:
                rows = random.choice(len(batch), min(len(batch), SAMPLE_ROWS), replace=False)
                sample = {name: cells[rows] for name, cells in batch.tensors.items()}
                self.counts += len(batch) * bins.shares(sample, self._usual.columns, self._dataset)
            yield batch

    def warning(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        yield from self.counting(batches)
        self.warn()

    def warn(self) -> None:
        if moved := self.moved():
            warnings.warn(DriftWarning(moved), stacklevel=2)

    def moved(self) -> dict[str, str]:
        """By total variation distance, beyond what Hoeffding's inequality allows to chance."""
        columns, counts = self._usual.columns, self.counts.copy()
        if self._dataset.of_kind("id"):
            counts[:, bins.MISSING] = 0  # A rating is left empty to ask for a prediction of it.
        rows = counts.sum(axis=1, keepdims=True)
        if not rows.any():
            return {}
        now = counts / np.maximum(rows, 1)
        gains = now - [column.shares for column in columns]
        distances = gains.clip(min=0).sum(axis=1) * [column.watched for column in columns]
        reading = self._dataset.reading
        apart = min(1, reading.stride / (reading.window or 1))  # Overlapping windows tell less.
        scarcity = 1 / min(rows.max() * apart, SAMPLE_ROWS) + 1 / (self._usual.rows * apart)
        chance = math.sqrt(math.log(2**bins.BINS * len(columns) / FALSE_ALARMS) * scarcity / 2)
        far = np.flatnonzero(distances > max(LEAST_MOVE, chance))
        return {
            columns[index].name: self._change(columns[index], now[index])
            for index in far[np.argsort(-distances[far], kind="stable")]
        }

    def _change(self, column: UsualColumn, now: np.ndarray) -> str:
        """The share of missing cells and the values of the others are judged apart."""
        usual = np.array(column.shares)
        was, is_ = usual[bins.MISSING], now[bins.MISSING]
        gaps = f"{is_:.0%} of its cells are missing, against {was:.0%}"
        if max(was, is_) >= 1:
            return gaps
        usual, now = usual[: bins.MISSING] / (1 - was), now[: bins.MISSING] / (1 - is_)
        # Few filled cells say little of the values, so their move counts only for their share.
        move = (now - usual).clip(min=0).sum() * (1 - max(was, is_))
        if move < min(LEAST_MOVE, abs(is_ - was) / 2):
            return gaps
        is_date = self._dataset.reading.spelling(column.name).form == "date"
        words, part = max(_parts(column, is_date), key=lambda named: (now - usual)[named[1]].sum())
        cells = "filled cells" if max(was, is_) >= 0.005 else "cells"
        moved = f"{now[part].sum():.0%} of its {cells} are {words}, against {usual[part].sum():.0%}"
        return f"{moved}; {gaps}" if abs(is_ - was) > LEAST_MOVE / 2 else moved


def _parts(column: UsualColumn, is_date: bool) -> Iterator[tuple[str, slice]]:
    """The runs of bins that a few words can name."""
    for index, edge in enumerate(column.edges):
        edge = 0 if abs(edge) < column.slack else edge
        shown = np.datetime64(round(edge / DAY), "D") if is_date else f"{edge:.4g}"
        yield f"{'at most' if index else 'below'} {shown}", slice(index + 1)
        yield f"{'above' if index else 'at least'} {shown}", slice(index + 1, bins.MISSING)
    if column.values or column.digests:
        ranked = [f"its {rank}commonest value" for rank in RANKS[: len(column.digests)]]
        names = [*map(quote, column.values[: bins.OTHER_KNOWN]), *ranked, "its less common values"]
        yield from ((name, slice(index, index + 1)) for index, name in enumerate(names))
        yield "values that the model does not know", slice(bins.UNKNOWN, bins.MISSING)
    else:
        yield "filled", slice(bins.MISSING)

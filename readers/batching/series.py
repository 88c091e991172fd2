"""The examples of any frames: rows, or a long table's sequences or windows."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from ...schemas.dataset import LENGTH, SHARED, Dataset
from .. import limits
from ..batch import Batch
from ..frame import Frame
from ..series.long_table import LongTable, read_long_table
from ..series.windows import Windows, sequence_keys, warn_of_gaps
from . import assembly


def examples(frames: Iterable[Frame], dataset: Dataset, training: bool = False) -> Iterator[Batch]:
    """Converts aligned frames to batches, with an example for each row, sequence or window."""
    frames = iter(frames)
    if (first := next(frames, None)) is None:
        return
    frames = chain([first], frames)
    if first.kind or not dataset.features[0].channels:
        yield from assembly.batches(frames, dataset, training)
        return
    table = read_long_table(frames, dataset, training)
    if dataset.reading.window:
        windows = Windows.of(table, dataset, training)
        if not (training or dataset.reading.timed):
            warn_of_gaps(table, dataset)
        yield from windows.batches(table.steps.take(table.rows), dataset, training)
    else:
        yield from _sequences(table, dataset)


def _sequences(table: LongTable, dataset: Dataset) -> Iterator[Batch]:
    feature, lengths = dataset.features[0], np.diff(table.bounds)
    longest = int(lengths.argmax())
    assembly.check_length(feature, lengths[longest], table.name(longest))
    offsets = np.arange(max(feature.shape[0], int(lengths[longest])))
    size = limits.batch_rows(len(offsets) * feature.shape[1])
    for at in range(0, len(lengths), size):
        starts, own = table.bounds[:-1][at : at + size], lengths[at : at + size]
        rows = table.rows[np.minimum(starts[:, None] + offsets, len(table.rows) - 1)]
        padded, first = table.steps.tensors[SHARED][rows], table.steps.take(rows[:, 0])
        padded[offsets >= own[:, None]] = np.nan
        tensors = {SHARED: padded, LENGTH: own.astype(np.int64)}
        yield replace(first, tensors=tensors, keys=sequence_keys(first, dataset))

"""Reading the data of a run, in pieces that workers can share out."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...schemas.data_options import DataOptions
from ...schemas.dataset import Dataset, Split
from ..batch import Batch
from ..sources import sharding
from ..sources.inputs import aligned_frames, hints, whole_inputs
from ..sources.sharding import Shard
from ..splitting import dependence, splits
from . import series

SAMPLED_SHARDS = 8
SAMPLED_ROWS, SAMPLED_CELLS = 200_000, 16_000_000
CELLS_OF_A_FILE = 1000
"""What an image file or a text counts for in a sample."""
TEST_BLOCKS = 5
"""Rows that follow one another are resampled in blocks, of which a test split has this many."""
WINDOWS_IN_A_BLOCK = 4
"""End to end."""


class TrainingShard(NamedTuple):
    files: Shard
    places: np.ndarray | None = None
    """Where each of its rows lies among the splits, if its own hash does not decide that."""


def training_shards(options: DataOptions, dataset: Dataset) -> list[TrainingShard]:
    """Where rows depend on each other, this reads all of them to place them."""
    divided = _divided(options, dataset)
    if dataset.split == Split():
        return list(map(TrainingShard, divided))
    counts = np.zeros(len(divided), int)

    def batches() -> Iterator[Batch]:
        for number, piece in enumerate(divided):
            for batch in unsplit(piece, options, dataset):
                counts[number] += len(batch)
                yield batch

    places = dependence.planned_places(batches(), dataset)
    return list(map(TrainingShard, divided, np.split(places, counts.cumsum()[:-1])))


def read_piece(piece: TrainingShard, options: DataOptions, dataset: Dataset) -> Iterator[Batch]:
    """With `splits` and `clusters`, and with `labels` if the data set has any."""
    reading, start = dataset.reading, 0
    for batch in unsplit(piece.files, options, dataset):
        if dataset.label and batch.labels is None:
            batch = replace(batch, labels=np.full(len(batch), "", object))
        if reading.window and not reading.group:
            chosen, clusters = batch.splits, _blocks_of_windows(batch, reading.window)
        else:
            given = None if piece.places is None else piece.places[start : start + len(batch)]
            places = splits.places(batch, dataset) if given is None else given
            chosen, clusters = splits.assign(batch, places, reading.cuts), places
            if dataset.split.in_time:
                clusters = np.floor(places * TEST_BLOCKS / (1 - reading.cuts[1]))
        if piece.files.test:
            chosen = np.full(len(batch), splits.TEST, np.int8)
        yield replace(batch, splits=chosen, clusters=clusters)
        start += len(batch)


def sample(options: DataOptions, dataset: Dataset) -> Iterator[Batch]:
    """All rows of small data. Of large data, the first rows of pieces from all over it."""
    divided = _divided(options, dataset)
    chosen = np.unique(np.linspace(0, len(divided) - 1, SAMPLED_SHARDS).round().astype(int))
    cells = sum(
        CELLS_OF_A_FILE if f.from_files or f.kind == "text" else int(np.prod(f.shape))
        for f in dataset.features
    )
    for number in chosen:
        room = max(min(SAMPLED_ROWS, SAMPLED_CELLS // cells) // len(chosen), 1)
        for batch in unsplit(divided[number], options, dataset):
            yield batch if len(batch) <= room else batch.take(np.arange(room))
            if (room := room - len(batch)) <= 0:
                break


def unsplit(piece: Shard, options: DataOptions, dataset: Dataset) -> Iterator[Batch]:
    return series.examples(aligned_frames(piece, options, dataset), dataset, not piece.test)


def _divided(options: DataOptions, dataset: Dataset) -> list[Shard]:
    known = hints(options, dataset)
    wholes = whole_inputs(options)
    return [piece for whole in wholes for piece in sharding.divided(whole, known, dataset)]


def _blocks_of_windows(batch: Batch, window: int) -> np.ndarray:
    return np.floor(batch.keys["first_row"] / (WINDOWS_IN_A_BLOCK * window))

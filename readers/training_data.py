"""Reads the data of a run: in shards that workers can share, with a split for every row."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..schemas.data_options import DataOptions
from ..schemas.dataset import SPLITS, Dataset, Split
from ..schemas.errors import InputError
from . import sharding
from .batch import Batch
from .batching import series
from .batching.inputs import aligned_frames, training_hints, whole_inputs
from .series.pieces import Piece, pieces
from .sharding import Shard
from .splitting import dependence, splits

SAMPLED_SHARDS = 8
SAMPLED_ROWS, SAMPLED_CELLS = 200_000, 16_000_000
CELLS_PER_FILE = 1000
"""What an image file or a text counts for in a sample."""
TEST_BLOCKS = 5
"""Rows that follow one another are resampled in blocks, of which a test split has this many."""
WINDOWS_PER_BLOCK = 4
"""The length of such a block, in windows laid end to end."""


MIN_ROWS = 5
ENOUGH_ROWS = 2000
"""With this many different rows, a hash is sure to fill every split."""


class TrainingShard(NamedTuple):
    """A shard of a run's data."""

    files: Shard
    places: np.ndarray | None = None
    """Each row's position from 0 to 1, which the splits are cut from, unless its hash decides."""
    piece: Piece | None = None
    """For a series, the windows to make. `files` is then only the first shard that they need."""


def training_shards(options: DataOptions, dataset: Dataset) -> list[TrainingShard]:
    """Divides DATA and `--test` into shards, in order.

    Where rows depend on each other, this reads all of them to give each its position.
    """
    if dataset.reading.window:
        known = training_hints(options, dataset)
        every = (sharding.divided(whole, known) for whole in whole_inputs(options))
        planned = (piece for shards in every for piece in pieces(shards, options, dataset))
        return [TrainingShard(piece.sources[0][0], piece=piece) for piece in planned]
    shards = _shards(options, dataset)
    if dataset.split == Split():
        return list(map(TrainingShard, shards))
    counts = np.zeros(len(shards), int)

    def batches() -> Iterator[Batch]:
        for number, shard in enumerate(shards):
            for batch in _examples(shard, options, dataset):
                counts[number] += len(batch)
                yield batch

    places = dependence.planned_places(batches(), dataset)
    return list(map(TrainingShard, shards, np.split(places, counts.cumsum()[:-1])))


def read_training_shard(
    shard: TrainingShard, options: DataOptions, dataset: Dataset
) -> Iterator[Batch]:
    """Yields a shard's batches, with `splits` and `clusters`, and `labels` if the data has any."""
    reading, start = dataset.reading, 0
    for batch in _batches(shard, options, dataset):
        if dataset.label and batch.labels is None:
            batch = replace(batch, labels=np.full(len(batch), "", object))
        if reading.window and not reading.group:
            chosen = batch.splits
            clusters = np.floor(batch.keys["first_row"] / (WINDOWS_PER_BLOCK * reading.window))
        else:
            given = None if shard.places is None else shard.places[start : start + len(batch)]
            places = splits.places(batch, dataset) if given is None else given
            chosen, clusters = splits.assign(batch, places, reading.cuts), places
            if dataset.split.in_time:
                clusters = np.floor(places * TEST_BLOCKS / (1 - reading.cuts[1]))
        if shard.files.test:
            chosen = np.full(len(batch), splits.TEST, np.int8)
        yield replace(batch, splits=chosen, clusters=clusters)
        start += len(batch)


def _sample(options: DataOptions, dataset: Dataset) -> Iterator[Batch]:
    """All the rows of small data. From large data, the first rows of shards from all over it."""
    shards = _shards(options, dataset)
    chosen = np.unique(np.linspace(0, len(shards) - 1, SAMPLED_SHARDS).round().astype(int))
    cells = sum(
        CELLS_PER_FILE if f.from_files or f.is_text else int(np.prod(f.shape))
        for f in dataset.features
    )
    for number in chosen:
        room = max(min(SAMPLED_ROWS, SAMPLED_CELLS // cells) // len(chosen), 1)
        for batch in _examples(shards[number], options, dataset):
            yield batch if len(batch) <= room else batch.take(np.arange(room))
            if (room := room - len(batch)) <= 0:
                break


def _batches(shard: TrainingShard, options: DataOptions, dataset: Dataset) -> Iterator[Batch]:
    if shard.piece:
        return shard.piece.read_windows(options, dataset)
    return _examples(shard.files, options, dataset)


def _examples(shard: Shard, options: DataOptions, dataset: Dataset) -> Iterator[Batch]:
    return series.examples(aligned_frames(shard, options, dataset), dataset, not shard.test)


def _shards(options: DataOptions, dataset: Dataset) -> list[Shard]:
    known = training_hints(options, dataset)
    wholes = whole_inputs(options)
    if dataset.features[0].channels:
        return wholes  # A sequence's steps may lie in any part of any file.
    return [shard for whole in wholes for shard in sharding.divided(whole, known)]


class TooFewRowsError(InputError):
    """The data can be read, but not trained on."""


def choose_splits(dataset: Dataset, options: DataOptions) -> Dataset:
    """Chooses how to split the rows, so that none can leak and every split gets some.

    Returns:
        The data set with its `split` and `reading.cuts` set.

    Raises:
        TooFewRowsError: The rows cannot fill the splits.
    """
    reading = dataset.reading
    is_by_hand = options.test or reading.split_column or reading.group or reading.window
    split = Split() if is_by_hand else dependence.find_split(_sample(options, dataset), dataset)
    dataset = dataset.model_copy(update={"split": split})
    if dataset.split.in_time:
        return dataset
    if dataset.split.near_copies:
        places = np.hstack([np.asarray(s.places) for s in training_shards(options, dataset)])
        return dataset.updated(cuts=splits.filling_cuts(np.unique(places), reading.cuts))
    return _split_by_hash(dataset, options)


def _split_by_hash(dataset: Dataset, options: DataOptions) -> Dataset:
    reading = dataset.reading
    shards = [TrainingShard(whole_inputs(options)[0])]
    if reading.window:
        shards = [shard for shard in training_shards(options, dataset) if not shard.files.test]
    needed = [SPLITS[index] for index in np.flatnonzero(np.diff([0, *reading.cuts, 1]))]
    if reading.window and not reading.group:
        filled = {SPLITS[i] for s in shards if s.piece for i in np.unique(s.piece.windows.splits)}
        if not filled.issuperset(needed):
            raise TooFewRowsError(
                f"{options.data} is too short to give windows of {reading.window:,} rows to "
                f"{', '.join(needed)}, with a gap between them. Use a shorter --window."
            )
        return dataset
    places = np.empty(0)
    for batch in (batch for shard in shards for batch in _batches(shard, options, dataset)):
        counted = np.full(len(batch), True)
        counted &= True if batch.splits is None else batch.splits == splits.TRAIN
        if reading.normal:
            counted &= (batch.labels == reading.normal) | (batch.labels == "")
        places = np.union1d(places, splits.places(batch, dataset)[counted])
        if len(places) >= ENOUGH_ROWS:
            return dataset
    minimum, things = (len(needed), "groups") if reading.group else (MIN_ROWS, "different rows")
    if len(places) < minimum:
        raise TooFewRowsError(
            f"{options.data} has too few {things} to train on: {len(places)}, where filling "
            f"{', '.join(needed)} takes {minimum}. Give more data."
        )
    return dataset.updated(cuts=splits.filling_cuts(places, reading.cuts))

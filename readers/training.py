"""Reading the data of a run, in pieces that workers can share out."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..schemas.data_options import DataOptions
from ..schemas.dataset import Dataset
from . import series, sources, splits
from .batch import Batch
from .inputs import aligned_frames, hints, whole_inputs
from .sources import Piece


def pieces(options: DataOptions, dataset: Dataset) -> list[Piece]:
    known = hints(options, dataset)
    wholes = whole_inputs(options)
    return [piece for whole in wholes for piece in sources.divided(whole, known, dataset)]


def read_piece(piece: Piece, options: DataOptions, dataset: Dataset) -> Iterator[Batch]:
    """With `splits`, and with `labels` if the data set has any."""
    is_split_by_time = dataset.reading.window and not dataset.reading.group
    for batch in unsplit(piece, options, dataset):
        if dataset.label and batch.labels is None:
            batch = replace(batch, labels=np.full(len(batch), "", object))
        if piece.test:
            batch = replace(batch, splits=np.full(len(batch), splits.TEST, np.int8))
        elif not is_split_by_time:
            batch = replace(batch, splits=splits.assign(batch, dataset))
        yield batch


def unsplit(piece: Piece, options: DataOptions, dataset: Dataset) -> Iterator[Batch]:
    return series.examples(aligned_frames(piece, options, dataset), dataset, not piece.test)

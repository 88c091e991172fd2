"""Reading the data of a run, in pieces that workers can share out."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..schemas.data_options import DataOptions
from ..schemas.dataset import Dataset
from . import series, sources, splits
from .alignment import aligned, hints_for
from .batch import Batch
from .frame import Frame, Hints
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


def aligned_frames(piece: Piece, options: DataOptions, dataset: Dataset) -> Iterator[Frame]:
    return aligned(sources.frames(piece, hints(options, dataset)), dataset, lenient=True)


def whole_inputs(options: DataOptions) -> list[Piece]:
    """The data, and then the test data if there is any."""
    known = first_hints(options)
    test = [sources.whole(options.test, known, test=True)] if options.test else []
    return [sources.whole(options.data, known), *test]


def first_hints(options: DataOptions) -> Hints:
    named = (options.label, options.id, options.sequence, options.order_by, options.group)
    return Hints(options.kind, options.encoding, options.header, tuple(filter(None, named)))


def hints(options: DataOptions, dataset: Dataset) -> Hints:
    return replace(hints_for(dataset), kind=options.kind, header=options.header, keep_gaps=False)

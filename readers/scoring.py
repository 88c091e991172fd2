"""Reading a file to score."""

from collections.abc import Iterator

from ..schemas.dataset import Dataset
from ..schemas.errors import InputError
from . import series, sources
from .ahead import ahead
from .alignment import aligned, hints_for
from .batch import Batch
from .sources import Piece


def read(data: str, dataset: Dataset) -> Iterator[Batch]:
    """In order, and read as the training data was."""
    batches = ahead(read_scoring_piece(sources.whole(data, hints_for(dataset)), dataset))
    if (first := next(batches, None)) is None:
        raise InputError(f"{data} has no rows. Give a file with rows of data.")
    yield first
    yield from batches


def scoring_pieces(data: str, dataset: Dataset) -> list[Piece]:
    """The work of `read` in order, for workers to share."""
    hints = hints_for(dataset)
    return sources.divided(sources.whole(data, hints), hints, dataset)


def read_scoring_piece(piece: Piece, dataset: Dataset) -> Iterator[Batch]:
    frames = sources.frames(piece, hints_for(dataset))
    # A part of a sparse file may lack a column that the rest of it has.
    return series.examples(aligned(frames, dataset, lenient=piece.span is not None), dataset)

"""Reading a file to score."""

from collections.abc import Iterator

from ...schemas.dataset import Dataset
from ...schemas.errors import InputError
from ...schemas.queries import without_password
from ..batch import Batch
from ..cells import images
from ..frame import Frame
from ..sources import databases, sharding
from ..sources.prefetch import ahead
from ..sources.sharding import Shard
from . import series
from .alignment import aligned, hints_for


def read(data: str, dataset: Dataset) -> Iterator[Batch]:
    """In order, and read as the training data was."""
    hints = hints_for(dataset)
    whole = sharding.whole(databases.as_file(data, owner=hints), hints)
    batches = ahead(read_scoring_shard(whole, dataset))
    if (first := next(batches, None)) is None:
        raise InputError(f"{without_password(data)} has no rows. Give a file with rows of data.")
    yield first
    yield from batches


def scoring_shards(data: str, dataset: Dataset) -> list[Shard]:
    """The work of `read` in order, for workers to share."""
    hints = hints_for(dataset)
    return sharding.divided(sharding.whole(databases.as_file(data, dataset), hints), hints, dataset)


def read_scoring_shard(piece: Shard, dataset: Dataset) -> Iterator[Batch]:
    def frames() -> Iterator[Frame]:
        # A part of a sparse file may lack a column that the rest of it has.
        own = sharding.frames(piece, hints_for(dataset))
        return aligned(own, dataset, lenient=piece.span is not None)

    try:
        yield from series.examples(frames(), dataset)
    except images.BrokenImageError:
        images.check_all(frames(), dataset, {})
        raise

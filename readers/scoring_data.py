"""Reading a file to score."""

from collections.abc import Iterator
from itertools import chain

from ..schemas.dataset import Dataset
from ..schemas.errors import InputError
from ..schemas.queries import without_password
from . import sharding
from .batch import Batch
from .batching import series
from .batching.alignment import aligned, hints_for
from .batching.originals import with_originals
from .cells import images
from .frame import Frame
from .sharding import Shard, prefetch
from .sources import databases


def read(data: str, dataset: Dataset, originals: bool = False) -> Iterator[Batch]:
    """Reads DATA as the training data was read.

    Args:
        data: A file, a folder, a glob or a query on a database.
        dataset: The description of the training data, from the model's manifest.
        originals: Each batch of a table is an `OriginalBatch`, which keeps its cells as they are.

    Yields:
        Batches of raw tensors, in the input's order.

    Raises:
        InputError: The data has no rows, lacks an input, or has a cell that cannot be read.
    """
    hints = hints_for(dataset)
    whole = sharding.whole(databases.as_file(data, owner=hints), hints)
    batches = prefetch(read_scoring_shard(whole, dataset, originals))
    if (first := next(batches, None)) is None:
        raise InputError(f"{without_password(data)} has no rows. Give a file with rows of data.")
    yield from chain([first], batches)


def scoring_shards(data: str, dataset: Dataset) -> list[Shard]:
    """Divides the work of `read` into shards, in order, for workers to share."""
    hints = hints_for(dataset)
    return sharding.divided(sharding.whole(databases.as_file(data, dataset), hints), hints, dataset)


def read_scoring_shard(shard: Shard, dataset: Dataset, originals: bool = False) -> Iterator[Batch]:
    """Reads one of `scoring_shards`."""
    lenient = shard.span is not None  # A part of a sparse file may lack a column that the rest has.

    def frames() -> Iterator[Frame]:
        return sharding.frames(shard, hints_for(dataset))

    try:
        if originals:
            yield from with_originals(frames(), dataset, lenient)
        else:
            yield from series.examples(aligned(frames(), dataset, lenient), dataset)
    except images.BrokenImageError:
        images.check_all(aligned(frames(), dataset, lenient), dataset, {})
        raise

"""Reading a file to score."""

from collections.abc import Callable, Iterator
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
from .sharding import Item, Shard, prefetch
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
    yield from _not_empty(prefetch(read_scoring_shard(whole, dataset, originals)), data)


def frames_of(data: str, dataset: Dataset) -> Callable[[], Iterator[Frame]]:
    """A function that yields the aligned frames of DATA, each time that it is called."""
    hints = hints_for(dataset)
    whole = sharding.whole(databases.as_file(data, owner=hints), hints)

    def frames() -> Iterator[Frame]:
        return _not_empty(prefetch(aligned(sharding.frames(whole, hints), dataset)), data)

    return frames


def _not_empty(items: Iterator[Item], data: str) -> Iterator[Item]:
    if (first := next(items, None)) is None:
        raise InputError(f"{without_password(data)} has no rows. Give a file with rows of data.")
    yield from chain([first], items)


def scoring_shards(data: str, dataset: Dataset) -> list[Shard]:
    """Divides the work of `read` into shards, in order, for workers to share."""
    hints = hints_for(dataset)
    whole = sharding.whole(databases.as_file(data, dataset), hints)
    # A sequence's steps may lie in any part of any file.
    return [whole] if dataset.features[0].channels else sharding.divided(whole, hints)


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

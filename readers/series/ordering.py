"""Reads a monitor's data with each entity's points in the order of time."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ...schemas.dataset import Dataset
from ...schemas.errors import InputError
from .. import limits
from ..batch import Batch
from ..batching.alignment import aligned
from ..frame import Frame
from ..in_memory import as_frame
from .long_table import read_long_table
from .points import points_of


def in_time_order(data: Any, dataset: Dataset) -> Iterator[tuple[Batch, np.ndarray | None]]:
    """Yields the points of files, or of data in memory.

    Points that are in order already come a batch at a time, with None. Otherwise all come as one
    batch, with the row of the input that each one is.
    """
    frames = _frames(data, dataset)
    table = read_long_table(frames(), dataset, with_values=False)
    rows, is_in_order, counts = table.rows, table.is_in_order, Counter[str]()
    del table
    batches = (points_of(frame, dataset, counts) for frame in frames())
    if is_in_order:
        yield from ((batch, None) for batch in batches)
    else:
        size = 8 * len(rows) * len(dataset.features[0].channels)
        limits.check("The size of the unsorted rows", size, limits.WHOLE_BYTES, "Sort them.")
        yield Batch.joined(list(batches)).take(rows), rows


def _frames(data: Any, dataset: Dataset) -> Callable[[], Iterable[Frame]]:
    if isinstance(data, str | Path):
        from ..scoring_data import frames_of

        return frames_of(str(data), dataset)
    frames = list(aligned([as_frame(data, dataset)], dataset))
    if not len(frames[0]):
        raise InputError("The data has no rows.")
    return lambda: frames

"""Rows that are not independent, which a hash alone would let leak across the splits.

`find_split` looks for them in a sample of the data. `planned_places` then places every row, on the
scale from 0 to 1 that the splits are cut from.
"""

from collections.abc import Iterable

import numpy as np

from ...schemas.dataset import Dataset, Split
from ..batch import Batch
from . import near_duplicates, time_order
from .sketch import cells_of, joined, points_of, scaling_of, sketches, taken

FEWEST_ROWS = 100
"""Fewer different rows cannot show how they depend on each other."""


def find_split(sample: Iterable[Batch], dataset: Dataset) -> Split:
    """`sample` holds long runs of rows, in the files' order.

    What `dataset.split` says already, as one from a served version may, still holds.
    """
    cells = joined([cells_of(batch, dataset) for batch in sample])
    cells = taken(cells, np.unique(near_duplicates.first_duplicates(cells.places)))
    if len(cells.places) < FEWEST_ROWS:
        return Split()
    points = points_of(cells, scaling_of(cells))
    apart = np.unique(near_duplicates.first_near_copies(points, cells.labels))
    split, has_copies = dataset.split, dataset.split.near_copies or len(apart) < len(points)
    if len(apart) >= FEWEST_ROWS and not split.in_time:
        split = time_order.time_split(taken(cells, apart), points[apart], dataset)
    return split.model_copy(update={"near_copies": has_copies})


def planned_places(batches: Iterable[Batch], dataset: Dataset) -> np.ndarray:
    """float64 [rows], for all rows of the data. NaN marks the unused ones between two splits.

    In time, a group of copies goes where its first row does. Otherwise the hashes alone choose
    its place, so that the order of the file moves no row.
    """
    rows = joined(list(sketches(batches, dataset)))
    firsts, copy_of = np.unique(near_duplicates.first_duplicates(rows.places), return_inverse=True)
    rows = taken(rows, firsts)
    if dataset.split.near_copies:
        leaders = near_duplicates.first_near_copies(rows.points, rows.labels)
        firsts, near_copy_of = np.unique(leaders, return_inverse=True)
        if not dataset.split.in_time:
            # By the hashes' last digits: the least of the places themselves would mostly train.
            by_lot = np.lexsort([rows.places * 2**24 % 1, near_copy_of])
            firsts = by_lot[np.unique(near_copy_of[by_lot], return_index=True)[1]]
        rows, copy_of = taken(rows, firsts), near_copy_of[copy_of]
    if dataset.split.in_time:
        strata = time_order.runs(rows.points) if dataset.split.in_runs else rows.strata
        return time_order.places_in_time(rows.dates, strata, dataset.reading.cuts)[copy_of]
    return rows.places[copy_of]

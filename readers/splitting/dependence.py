"""Rows that are not independent, which a hash alone would let leak across the splits.

`find_split` looks for them in a sample of the data. `planned_places` then places every row, on the
scale from 0 to 1 that the splits are cut from.
"""

from collections.abc import Iterable

import numpy as np

from ...schemas.dataset import Dataset, Split
from ..batch import Batch
from . import near_duplicates, time_order
from .sketch import RowMatrices, fit_scaling, project, sketches, to_matrices

MIN_ROWS = 100
"""Fewer different rows cannot show how they depend on each other."""


def find_split(sample: Iterable[Batch], dataset: Dataset) -> Split:
    """Looks for time order and near copies in long runs of rows, in the files' order.

    What `dataset.split` says already, as one from a served version may, still holds.
    """
    cells = RowMatrices.joined(to_matrices(batch, dataset) for batch in sample)
    cells = cells.take(np.unique(near_duplicates.first_duplicates(cells.places)))
    if len(cells.places) < MIN_ROWS:
        return Split()
    points = project(cells, fit_scaling(cells))
    apart = np.unique(near_duplicates.first_near_copies(points, cells.labels))
    split, has_copies = dataset.split, dataset.split.near_copies or len(apart) < len(points)
    if len(apart) >= MIN_ROWS and not split.in_time:
        split = time_order.time_split(cells.take(apart), points[apart], dataset)
    return split.model_copy(update={"near_copies": has_copies})


def planned_places(batches: Iterable[Batch], dataset: Dataset) -> np.ndarray:
    """float64 [rows]: the place of every row of the data. NaN marks the gap before a split.

    In time order, a group of copies goes where its first row does. Otherwise the hashes alone
    choose its place, so that the order of the file moves no row.
    """
    rows, split = Batch.joined(list(sketches(batches, dataset))).tensors, dataset.split
    duplicate_of = near_duplicates.first_duplicates(rows["places"])
    kept, copy_of = np.unique(duplicate_of, return_inverse=True)
    if split.near_copies:
        leaders = near_duplicates.first_near_copies(rows["points"][kept], rows["labels"][kept])
        firsts, group = np.unique(leaders, return_inverse=True)
        if not split.in_time:
            # By the hashes' last digits: the least of the places themselves would mostly train.
            by_lot = np.lexsort([rows["places"][kept] * 2**24 % 1, group])
            firsts = by_lot[np.unique(group[by_lot], return_index=True)[1]]
        kept, copy_of = kept[firsts], group[copy_of]
    if not split.in_time:
        return rows["places"][kept][copy_of]
    strata = time_order.runs(rows["points"][kept]) if split.in_runs else rows["strata"][kept]
    return time_order.places_in_time(rows["dates"][kept], strata, dataset.reading.cuts)[copy_of]

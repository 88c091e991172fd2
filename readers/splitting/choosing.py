"""Choosing the splits: so that rows cannot leak, and each split gets some however few there are."""

from dataclasses import replace

import numpy as np

from ...schemas.data_options import DataOptions
from ...schemas.dataset import SPLITS, Dataset, Split
from ...schemas.errors import InputError
from ..batching import training
from ..sources.inputs import whole_inputs
from . import dependence, splits

FEWEST_ROWS = 5
PLENTY = 2000
"""With this many different rows, a hash is sure to fill every split."""


class TooFewRowsError(InputError):
    """The data can be read, but not trained on."""


def with_filled_splits(dataset: Dataset, options: DataOptions) -> Dataset:
    reading = dataset.reading
    is_by_hand = options.test or reading.split_column or reading.group or reading.window
    sample = training.sample(options, dataset)
    dataset = dataset.replaced(
        split=Split() if is_by_hand else dependence.find_split(sample, dataset)
    )
    if dataset.split.in_time:
        return dataset
    if dataset.split.near_copies:
        places = np.hstack(
            [np.asarray(piece.places) for piece in training.training_shards(options, dataset)]
        )
        return dataset.updated(cuts=splits.filling_cuts(np.unique(places), reading.cuts))
    return _with_filled_hash(dataset, options)


def _with_filled_hash(dataset: Dataset, options: DataOptions) -> Dataset:
    reading = dataset.reading
    whole = replace(whole_inputs(options)[0], peek=True)
    batches = training.unsplit(whole, options, dataset)
    needed = [SPLITS[index] for index in np.flatnonzero(np.diff([0, *reading.cuts, 1]))]
    if reading.window and not reading.group:
        filled = {SPLITS[i] for batch in batches for i in np.unique(np.asarray(batch.splits))}
        if not filled.issuperset(needed):
            raise TooFewRowsError(
                f"{options.data} is too short to give windows of {reading.window:,} rows to "
                f"{', '.join(needed)}, with a gap between them. Use a shorter --window."
            )
        return dataset
    places = np.empty(0)
    for batch in batches:
        counted = (
            np.full(len(batch), True) if batch.splits is None else batch.splits == splits.TRAIN
        )
        counted &= batch.labels == reading.normal if reading.normal else True
        places = np.union1d(places, splits.places(batch, dataset)[counted])
        if len(places) >= PLENTY:
            return dataset
    fewest, things = (len(needed), "groups") if reading.group else (FEWEST_ROWS, "different rows")
    if len(places) < fewest:
        raise TooFewRowsError(
            f"{options.data} has too few {things} to train on: {len(places)}, where filling "
            f"{', '.join(needed)} takes {fewest}. Give more data."
        )
    return dataset.updated(cuts=splits.filling_cuts(places, reading.cuts))

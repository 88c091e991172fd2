"""Where a long table's windows start, which split each is in, and cutting them out."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...schemas.dataset import LENGTH, SHARED, Dataset
from ...schemas.errors import InputError
from .. import limits
from ..batch import Batch
from ..cells import values
from ..splitting.splits import TRAIN
from .clock import format_interval
from .long_table import ID, LongTable


class GapWarning(UserWarning):
    """A series has gaps in time, and the windows that would span them are left out."""


@dataclass(frozen=True)
class Windows:
    """The plan of some windows, without their values."""

    rows: np.ndarray
    """The input's rows that they are cut from, series by series and each in its order."""
    rarity: np.ndarray
    """For each of `rows`. A window takes its rarest label, so one anomalous step marks it."""
    starts: np.ndarray
    """Where each window starts in `rows`."""
    splits: np.ndarray

    @classmethod
    def of(
        cls, table: LongTable, dataset: Dataset, training: bool, lenient: bool = False
    ) -> "Windows":
        """All that a table has. To train on, they are split by time unless groups decide.

        A series that is too short for one is an error, except in training or if `lenient`.
        """
        window, lengths = dataset.features[0].shape[0], np.diff(table.bounds)
        lenient = lenient or training or dataset.reading.timed
        short = int(lengths.argmax() if lenient else lengths.argmin())
        if lengths[short] < window:
            raise InputError(
                f"{table.name(short)} has {lengths[short]:,} rows, fewer than one window of "
                f"{window:,}. Give more rows, or train with a shorter --window."
            )
        starts, splits = _starts(table, dataset, by_time=training and not dataset.reading.group)
        if not len(starts):
            raise InputError(
                f"{table.source} has {describe_gaps(table, dataset)}, and no {window:,} rows lie "
                "between two of them. Give more rows, or train with a shorter --window."
            )
        rarity = _label_rarity(table.steps, dataset.reading.normal)
        return cls(table.rows, rarity[table.rows], starts, splits)

    def only(self, chosen: np.ndarray, window: int) -> "Windows":
        """The chosen windows, with just the rows that they need."""
        starts = self.starts[chosen]
        added = np.minimum(np.diff(starts, prepend=-window), window)
        ends = np.cumsum(added)
        used = np.arange(added.sum()) + np.repeat(starts + window - ends, added)
        return Windows(self.rows[used], self.rarity[used], ends - window, self.splits[chosen])

    def batches(self, steps: Batch, dataset: Dataset, training: bool) -> Iterator[Batch]:
        """Cuts them from `steps`, which are the input's `rows`."""
        window, channels = dataset.features[0].shape
        size = limits.batch_rows(window * channels)
        for at in range(0, len(self.starts), size):
            places = self.starts[at : at + size, None] + np.arange(window)
            first = steps.take(places[:, 0])
            rarest = places[:, 0] + self.rarity[places].argmax(axis=1)
            yield Batch(
                {SHARED: steps.tensors[SHARED][places], LENGTH: np.full(len(places), window)},
                keys=sequence_keys(first, dataset)
                | {"first_row": self.rows[places[:, 0]], "last_row": self.rows[places[:, -1]]},
                labels=None if steps.labels is None else steps.labels[rarest],
                splits=self.splits[at : at + size] if training else None,
                groups=first.groups,
            )


def sequence_keys(first: Batch, dataset: Dataset) -> dict[str, np.ndarray]:
    """The column that names each sequence in results, given its first step."""
    return {dataset.reading.sequence: first.keys[ID]} if dataset.reading.sequence else {}


def gaps(table: LongTable, dataset: Dataset) -> np.ndarray:
    """The places in `table.rows` of the steps that follow a gap."""
    return np.flatnonzero(table.intervals > (dataset.reading.max_step or np.inf))


def describe_gaps(table: LongTable, dataset: Dataset) -> str:
    """Such as `2 gaps in time, the longest of 3h before row 120`. Empty if there is none."""
    if not (count := len(gaps(table, dataset))):
        return ""
    longest = int(table.intervals.argmax())
    which = "a gap in time," if count == 1 else f"{count:,} gaps in time, the longest"
    length = format_interval(table.intervals[longest], dataset)
    return f"{which} of {length} before row {table.rows[longest] + 1:,}"


def warn_of_gaps(table: LongTable, dataset: Dataset) -> None:
    """Gives a `GapWarning` if there are any."""
    if found := describe_gaps(table, dataset):
        message = f"{table.source} has {found}. No window spans a gap."
        warnings.warn(GapWarning(message), stacklevel=2)


def _starts(table: LongTable, dataset: Dataset, by_time: bool) -> tuple[np.ndarray, np.ndarray]:
    """The first step of each window, and its split.

    No window spans a gap, two series or two splits, and a window of unused rows lies at each cut.
    """
    window, stride = dataset.features[0].shape[0], dataset.reading.stride
    given = np.full(len(table.rows), TRAIN, np.int8)
    if table.steps.splits is not None:
        given = table.steps.splits[table.rows]
    bounds = np.union1d(table.bounds, np.flatnonzero(np.diff(given)) + 1)
    stretches = pairwise(np.union1d(bounds, gaps(table, dataset)))
    every = np.concatenate([np.arange(a, b - window + 1, stride) for a, b in stretches])
    shares = np.diff([0, *dataset.reading.cuts, 1])
    unused = -(-2 * window // stride) - 1
    starts, splits = [], []
    for begin, run in zip(bounds, np.split(every, every.searchsorted(bounds[1:-1])), strict=False):
        usable = len(run) - unused * np.count_nonzero(shares[1:])
        if by_time and given[begin] == TRAIN and usable >= 3:
            for split in np.flatnonzero(shares[1:])[::-1] + 1:
                size = max(1, round(float(usable * shares[split])))
                starts.append(run[-size:])
                splits.append(np.full(size, split, np.int8))
                run = run[: -size - unused]
        starts.append(run)
        splits.append(np.full(len(run), given[begin]))
    order = np.argsort(np.concatenate(starts))
    return np.concatenate(starts)[order], np.concatenate(splits)[order]


def _label_rarity(steps: Batch, normal: str | None) -> np.ndarray:
    if steps.labels is None:
        return np.zeros(len(steps), np.float32)
    codes = values.numbered(steps.labels)
    rarity = np.where(steps.labels == normal, 0, 1 / np.bincount(codes)[codes])
    return np.where(steps.labels == "", -1, rarity).astype(np.float32)

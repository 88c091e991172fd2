"""Long tables, with a row for each step, as sequences or as windows."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, pairwise

import numpy as np

from ...schemas.dataset import LENGTH, SHARED, Dataset
from ...schemas.errors import InputError
from .. import limits
from ..batch import Batch
from ..cells import values
from ..column_names import quote
from ..frame import Frame
from ..splitting.splits import TRAIN
from . import assembly

_ORDER, _ID = "order", "id"


@dataclass(frozen=True)
class LongTable:
    """A table with a row for each step. Steps may lie anywhere, so all are held in memory."""

    steps: Batch
    """One row for each step, in the input's order."""
    rows: np.ndarray
    """The indices of the steps, sequence by sequence and each in its order."""
    bounds: np.ndarray
    """Where each sequence starts in `rows`, and where the last one ends."""
    source: str

    def name(self, index: int) -> str:
        """What a message calls the sequence at this index."""
        if _ID not in self.steps.keys:
            return self.source
        key = self.steps.keys[_ID][self.rows[self.bounds[index]]]
        return f"The sequence {quote(key)} of {self.source}"


def examples(frames: Iterable[Frame], dataset: Dataset, training: bool = False) -> Iterator[Batch]:
    """Converts aligned frames to batches, with an example for each row, sequence or window."""
    frames = iter(frames)
    if (first := next(frames, None)) is None:
        return
    frames = chain([first], frames)
    if first.kind or not dataset.features[0].channels:
        yield from assembly.batches(frames, dataset, training)
    elif dataset.reading.window:
        yield from _windows(read_long_table(frames, dataset, training), dataset, training)
    else:
        yield from _sequences(read_long_table(frames, dataset, training), dataset)


def read_long_table(frames: Iterable[Frame], dataset: Dataset, training: bool = False) -> LongTable:
    """Reads all the steps of aligned frames, and sorts them into sequences."""
    parts, size, source = [], 0, ""
    for frame in frames:
        parts.append(_steps(frame, dataset, training))
        size, source = size + parts[-1].tensors[SHARED].nbytes, frame.source
        limits.check("The size of the long table", size, limits.WHOLE_BYTES, "Use a 3-D .npy.")
    steps = Batch.joined(parts)
    sequence = values.numbered(steps.keys.get(_ID, np.zeros(len(steps))))
    rows = np.lexsort((steps.tensors.get(_ORDER, sequence), sequence))
    return LongTable(steps, rows, np.cumsum([0, *np.bincount(sequence)]), source)


def _steps(frame: Frame, dataset: Dataset, training: bool) -> Batch:
    tensors = {SHARED: assembly.matrix(frame, dataset.features[0].channels, dataset)}
    if name := frame.roles.get("order_by"):
        tensors[_ORDER] = values.numbers(frame, name, dataset)
        _check_filled(np.isnan(tensors[_ORDER]), frame, name)

    keys = {}
    if name := frame.roles.get("sequence"):
        _check_filled(values.strings(frame.columns[name]) == "", frame, name)
        keys[_ID] = values.identifiers(frame.columns[name])
    return replace(assembly.with_roles(tensors, frame, dataset, training), keys=keys)


def _check_filled(is_empty: np.ndarray, frame: Frame, name: str) -> None:
    if is_empty.any():
        place = frame.place(name, int(is_empty.argmax()))
        raise InputError(f"The cell in {place} is empty, so that step has no place. Fill it in.")


def _sequences(table: LongTable, dataset: Dataset) -> Iterator[Batch]:
    lengths = np.diff(table.bounds)
    longest = int(lengths.argmax())
    assembly.check_length(dataset.features[0], lengths[longest], table.name(longest))
    steps = max(dataset.features[0].shape[0], int(lengths[longest]))
    for part in _batch_slices(len(lengths), steps, dataset):
        tensors, first = _padded(table, table.bounds[part], lengths[part], steps)
        yield replace(first, tensors=tensors, keys=_keys(first, dataset))


def _windows(table: LongTable, dataset: Dataset, training: bool) -> Iterator[Batch]:
    window = dataset.features[0].shape[0]
    lengths = np.diff(table.bounds)
    short = int(lengths.argmax() if training else lengths.argmin())
    if lengths[short] < window:
        raise InputError(
            f"{table.name(short)} has {lengths[short]:,} rows, fewer than one window of "
            f"{window:,}. Give more rows, or train with a shorter --window."
        )
    starts, splits = _window_starts(table, dataset, by_time=training and not dataset.reading.group)
    rarity = _label_rarity(table.steps.labels, dataset.reading.normal)
    for part in _batch_slices(len(starts), window, dataset):
        rows = table.rows[starts[part, None] + np.arange(window)]
        tensors, first = _padded(table, starts[part], np.full(len(rows), window), window)
        keys = {**_keys(first, dataset), "first_row": rows[:, 0], "last_row": rows[:, -1]}
        labels = table.steps.labels
        if labels is not None:
            labels = labels[rows[np.arange(len(rows)), rarity[rows].argmax(axis=1)]]
        yield Batch(tensors, keys, labels, splits[part] if training else None, first.groups)


def _window_starts(
    table: LongTable, dataset: Dataset, by_time: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The first step of each window, and its split.

    No window spans two series or two splits, and a window of unused rows lies at each cut.
    """
    window, stride = dataset.features[0].shape[0], dataset.reading.stride
    given = np.full(len(table.rows), TRAIN, np.int8)
    if table.steps.splits is not None:
        given = table.steps.splits[table.rows]
    shares = np.diff([0, *dataset.reading.cuts, 1])
    gap = -(-2 * window // stride) - 1
    starts, splits = [], []
    for begin, end in pairwise(np.union1d(table.bounds, np.flatnonzero(np.diff(given)) + 1)):
        run = np.arange(begin, end - window + 1, stride)
        usable = len(run) - gap * np.count_nonzero(shares[1:])
        if by_time and given[begin] == TRAIN and usable >= 3:
            for split in np.flatnonzero(shares[1:])[::-1] + 1:
                size = max(1, round(float(usable * shares[split])))
                starts.append(run[-size:])
                splits.append(np.full(size, split, np.int8))
                run = run[: -size - gap]
        starts.append(run)
        splits.append(np.full(len(run), given[begin]))
    order = np.argsort(np.concatenate(starts))
    return np.concatenate(starts)[order], np.concatenate(splits)[order]


def _label_rarity(labels: np.ndarray | None, normal: str | None) -> np.ndarray:
    """A window takes its rarest label, so that one anomalous step makes it anomalous."""
    if labels is None:
        return np.empty(0)
    codes = values.numbered(labels)
    rarity = np.where(labels == normal, 0, 1 / np.bincount(codes)[codes])
    return np.where(labels == "", -1, rarity)


def _batch_slices(total: int, steps: int, dataset: Dataset) -> Iterator[slice]:
    size = limits.batch_rows(steps * dataset.features[0].shape[1])
    return (slice(start, min(start + size, total)) for start in range(0, total, size))


def _padded(
    table: LongTable, starts: np.ndarray, lengths: np.ndarray, steps: int
) -> tuple[dict[str, np.ndarray], Batch]:
    """The tensors of these sequences, padded to `steps`, and the first step of each."""
    offsets = np.arange(steps)
    rows = table.rows[np.minimum(starts[:, None] + offsets, len(table.rows) - 1)]
    padded = table.steps.tensors[SHARED][rows]
    padded[offsets >= lengths[:, None]] = np.nan
    return {SHARED: padded, LENGTH: lengths.astype(np.int64)}, table.steps.take(rows[:, 0])


def _keys(first: Batch, dataset: Dataset) -> dict[str, np.ndarray]:
    return {dataset.reading.sequence: first.keys[_ID]} if dataset.reading.sequence else {}

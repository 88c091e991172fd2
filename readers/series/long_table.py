"""The steps of a long table, and the order in which they make sequences."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from ...schemas.dataset import SHARED, Dataset
from ...schemas.errors import InputError
from .. import limits
from ..batch import Batch
from ..batching import assembly
from ..cells import values
from ..column_names import quote
from ..frame import Frame
from . import clock

ORDER, ID = "order", "id"


@dataclass(frozen=True)
class LongTable:
    """A table with a row for each step. A sequence's steps may lie anywhere in it."""

    steps: Batch
    """One row for each step, in the input's order."""
    rows: np.ndarray
    """The indices of the steps, sequence by sequence and each in its order."""
    bounds: np.ndarray
    """Where each sequence starts in `rows`, and where the last one ends."""
    source: str

    @classmethod
    def of(cls, parts: Iterable[Batch], dataset: Dataset, source: str) -> "LongTable":
        """Sorts the steps that `steps_of` gave."""
        steps = Batch.joined(list(parts))
        sequence = values.numbered(steps.keys.get(ID, np.zeros(len(steps), np.int8)))
        order = clock.sort_keys(steps.tensors[ORDER], sequence, dataset)
        rows = np.lexsort((order, sequence))
        return cls(steps, rows, np.cumsum([0, *np.bincount(sequence)]), source)

    @property
    def intervals(self) -> np.ndarray:
        """For each of `rows`, the time since its sequence's step before. A first step has 0."""
        intervals = np.diff(self.steps.tensors[ORDER][self.rows], prepend=0)
        intervals[self.bounds[:-1]] = 0
        return intervals

    @property
    def is_in_order(self) -> bool:
        """Whether the input has each sequence's steps in their order."""
        return bool(np.isin(np.flatnonzero(np.diff(self.rows) < 0) + 1, self.bounds).all())

    def name(self, index: int) -> str:
        """What a message calls the sequence at this index."""
        if ID not in self.steps.keys:
            return self.source
        key = self.steps.keys[ID][self.rows[self.bounds[index]]]
        return f"The sequence {quote(key)} of {self.source}"


def read_long_table(
    frames: Iterable[Frame], dataset: Dataset, training: bool = False, with_values: bool = True
) -> LongTable:
    """Reads the steps of aligned frames. Without their values, a table may have any size."""
    parts, size, source = [], 0, ""
    for frame in frames:
        parts.append(steps_of(frame, dataset, training, with_values))
        source = frame.source
        if with_values:
            size += parts[-1].tensors[SHARED].nbytes
            limits.check("The size of the long table", size, limits.WHOLE_BYTES, "Divide it.")
    return LongTable.of(parts, dataset, source)


def steps_of(frame: Frame, dataset: Dataset, training: bool, with_values: bool = True) -> Batch:
    """A frame's rows, with their `ORDER`, which is 0 if no column gives it, and their `ID`."""
    tensors = {ORDER: np.zeros(len(frame))}
    if name := frame.roles.get("order_by"):
        tensors[ORDER] = values.numbers(frame, name, dataset)
        _check_filled(~np.isfinite(tensors[ORDER]), frame, name)
    if with_values:
        tensors[SHARED] = assembly.matrix(frame, dataset.features[0].channels, dataset)

    keys = {}
    if name := frame.roles.get("sequence"):
        keys[ID] = _shared(values.identifiers(frame.columns[name]))
        is_empty = keys[ID] == "" if keys[ID].dtype == object else np.ma.getmaskarray(keys[ID])
        _check_filled(is_empty, frame, name)
    return replace(assembly.with_roles(tensors, frame, dataset, training), keys=keys)


def _shared(ids: np.ndarray) -> np.ndarray:
    """Equal strings become one object, so that a row costs only a pointer."""
    return ids if ids.dtype != object else np.fromiter(map(sys.intern, ids), object, len(ids))


def _check_filled(is_empty: np.ndarray, frame: Frame, name: str) -> None:
    if is_empty.any():
        place = frame.place(name, int(is_empty.argmax()))
        raise InputError(f"The cell in {place} is empty, so that step has no place. Fill it in.")

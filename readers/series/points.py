"""The rows of a series as a monitor takes them: each with its entity, its time and its values."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ...schemas.dataset import MISSING_TOKENS, SHARED, Dataset
from .. import limits
from ..batch import Batch
from ..cells import values
from ..frame import Column, Frame
from . import clock
from .long_table import ID, ORDER, read_long_table, steps_of

ENTITY, TIME, OFFSET = "entity", "time", "offset"
"""Beside `SHARED`, the tensors of points. `TIME` plus `OFFSET` is the time on the wall."""


def points_of(frame: Frame, dataset: Dataset, counts: Counter[str] | None = None) -> Batch:
    """An aligned frame's rows. Their keys are the entity, the time and the id, as written.

    Where there is no time column, `counts` of each entity's earlier points give the times, and
    these points are added to them.
    """
    steps = steps_of(frame, dataset, training=False, with_values=False)
    entities = entity_names(steps)
    times = steps.tensors[ORDER].astype(np.float64)
    if counts is not None and not dataset.reading.order_by:
        for row, entity in enumerate(entities):
            times[row] = counts[entity]
            counts[entity] += 1
    sensors = [values.numbers(frame, name, dataset) for name in dataset.features[0].channels]
    tensors = {
        ENTITY: entities,
        TIME: times,
        OFFSET: clock.utc_offsets(frame, times, dataset),
        SHARED: values.without_sentinels(np.stack(sensors, axis=1, dtype=np.float64), dataset),
    }
    keys = {frame.roles["sequence"]: steps.keys[ID]} if ID in steps.keys else {}
    for name in (frame.roles.get("order_by"), clock.time_format(dataset).time_column):
        if name in frame.columns:
            keys[name] = _as_written(frame.columns[name])
    if name := frame.roles.get("id"):
        keys[name] = values.identifiers(frame.columns[name])
    return replace(steps, tensors=tensors, keys=keys)


def entity_names(steps: Batch) -> np.ndarray:
    """One spelling for each step's entity, whether its column holds numbers or text."""
    ids = steps.keys.get(ID, np.full(len(steps), "", object))
    return values.mapped(ids, lambda name: values.label(str(name), MISSING_TOKENS), object)


def in_time_order(
    frames: Callable[[], Iterable[Frame]], dataset: Dataset
) -> Iterator[tuple[Batch, np.ndarray | None]]:
    """Yields points with each entity's in the order of time.

    Points that are in order already come a batch at a time, with None. Otherwise all come as one
    batch, with the row of the input that each one is.
    """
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


def _as_written(column: Column) -> Any:
    if isinstance(column, np.ndarray):
        return column
    from ..cells import arrow

    cells = arrow.to_arrow(column)
    is_zoned = getattr(cells.type, "tz", None)
    return cells.to_pandas().to_numpy() if is_zoned else cells.to_numpy(zero_copy_only=False)

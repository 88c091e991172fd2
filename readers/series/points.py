"""The rows of a series as a monitor takes them: each with its entity, its time and its values."""

from collections import Counter
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from ...schemas.dataset import MISSING_TOKENS, SHARED, Dataset
from .. import limits
from ..batch import Batch
from ..cells import values
from ..frame import Column, Frame
from . import clock
from .long_table import ID, ORDER, steps_of

ENTITY, TIME, OFFSET = "entity", "time", "offset"
"""Beside `SHARED`, the tensors of points. `TIME` plus `OFFSET` is the time on the wall."""


def points_of(frame: Frame, dataset: Dataset, counts: Counter[str] | None = None) -> Batch:
    """An aligned frame's rows. Their keys are the entity, the time and the id, as written.

    Where there is no time column, `counts` of each entity's earlier points give the times, and
    these points are added to them.
    """
    steps = steps_of(frame, dataset, training=False, with_values=False)
    ids = steps.keys.get(ID, np.full(len(steps), "", object))
    entities = np.fromiter(map(entity_name, ids.tolist()), object, len(ids))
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


@lru_cache(limits.ENTITIES, typed=True)
def entity_name(written: Any) -> str:
    """One spelling for an entity, whether its column holds numbers or text."""
    return values.label(str(written), MISSING_TOKENS)


def _as_written(column: Column) -> Any:
    if isinstance(column, np.ndarray):
        return column
    from ..cells import arrow

    cells = arrow.to_arrow(column)
    is_zoned = getattr(cells.type, "tz", None)
    return cells.to_pandas().to_numpy() if is_zoned else cells.to_numpy(zero_copy_only=False)

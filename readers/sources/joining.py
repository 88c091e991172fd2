"""The frames of small files as one, since work on a frame has a cost for each column."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from .. import limits
from ..frame import Column, Frame

SMALL_ROWS = 2000
MOST_JOINED = 1000


def joined(frames: Iterable[Frame]) -> Iterator[Frame]:
    """The same rows in the same order. Each still knows its file and its place there."""
    held: list[Frame] = []
    form, rows, size = None, 0, 0
    for frame in frames:
        is_small = len(frame) < SMALL_ROWS and frame.start == 0
        own_form = _form(frame) if is_small else None
        is_full = size >= limits.BATCH_BYTES or len(held) >= MOST_JOINED
        if held and (own_form != form or is_full or rows + len(frame) > _most_rows(frame)):
            yield _concatenated(held)
            held, rows, size = [], 0, 0
        if is_small:
            held.append(frame)
            form, rows = own_form, rows + len(frame)
            size += sum(map(_size, frame.columns.values()))
        else:
            yield frame
    if held:
        yield _concatenated(held)


def _form(frame: Frame) -> object:
    types = [
        (name, (cells.dtype, cells.shape[1:]) if isinstance(cells, np.ndarray) else cells.type)
        for name, cells in frame.columns.items()
    ]
    return types, frame.named, frame.sparse, frame.kind, frame.roles, frame.declared


def _most_rows(frame: Frame) -> int:
    return limits.batch_rows(len(frame.columns))


def _size(cells: Column) -> int:
    return cells.nbytes if isinstance(cells, np.ndarray) else cells.get_total_buffer_size()


def _concatenated(frames: list[Frame]) -> Frame:
    if len(frames) == 1:
        return frames[0]
    columns = {
        name: (np.concatenate if isinstance(first, np.ndarray) else pa.concat_arrays)(
            [frame.columns[name] for frame in frames]
        )
        for name, first in frames[0].columns.items()
    }
    starts = np.cumsum([0, *map(len, frames)]).tolist()
    origins = (
        origin._replace(row=start + origin.row)
        for frame, start in zip(frames, starts, strict=False)
        for origin in frame.origins
    )
    rare = tuple(name for frame in frames for name in frame.rare)
    return replace(frames[0], columns=columns, origins=tuple(origins), rare=rare)

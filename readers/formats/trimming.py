"""Rows of a text file or a sheet that are not data: empty ones, and totals at the end."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from ..cells import compute, texts
from ..frame import Frame

_TOTAL = re.compile(r"\s*((grand )?totals?|sum):?\s*", re.IGNORECASE)


def trimmed(frames: Iterable[Frame], keep_gaps: bool, ends_file: bool = True) -> Iterator[Frame]:
    """`keep_gaps` keeps the empty rows that have data after them."""
    tail: list[Frame] = []  # The last frame with data, and the empty ones since.
    for frame in frames:
        filled = _filled(frame)
        if filled.any():
            yield from tail
            tail = [frame if keep_gaps or filled.all() else _filtered(frame, filled)]
        elif keep_gaps:
            tail.append(frame)
    if not ends_file:
        yield from tail
    elif tail and (filled := _filled(tail[0])).any():
        yield _without_totals(tail[0].rows(0, int(np.flatnonzero(filled)[-1]) + 1))


def _filled(frame: Frame) -> np.ndarray:
    filled = np.full(len(frame), False)
    for column in frame.columns.values():
        filled |= texts.flags(compute.not_equal(texts.trimmed(column), ""))
        if filled.all():
            break
    return filled


def _filtered(frame: Frame, kept: np.ndarray) -> Frame:
    mask = pa.array(kept)
    return replace(
        frame, columns={name: cells.filter(mask) for name, cells in frame.columns.items()}
    )


def _without_totals(frame: Frame) -> Frame:
    """A last row that starts with "Total", unlike any above it, sums the table up."""
    column = next(cells for cells in frame.columns.values() if (cells[-1].as_py() or "").strip())
    start = column[-1].as_py()
    if _TOTAL.fullmatch(start) and len(frame) > 1 and start not in column[:-1].to_pylist():
        return replace(
            frame.rows(0, len(frame) - 1), read_as={**frame.read_as, "totals": "left out"}
        )
    return frame

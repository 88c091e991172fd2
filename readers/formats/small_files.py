"""Reads many small files together, since each file and each frame has a fixed cost."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import accumulate
from pathlib import Path

import numpy as np
import pyarrow as pa

from .. import limits
from ..frame import Column, Frame, Origin, ReadHints
from ..sources.files import READ_ERRORS, open_stored
from .json_records import READ_AS
from .records import object_frames
from .tables.delimited import CsvLayout, parse_block
from .tables.footers import has_data, may_be_footer
from .tables.separator_detection import sample_rows

SMALL_BYTES = 64 << 10
MAX_FILES = 1000
MAX_BYTES = 2 << 20


SMALL_ROWS = 2000


def read_together(paths: Sequence[Path], hints: ReadHints) -> tuple[int, Frame | None]:
    """Parses the first few CSV or JSON Lines files in one go, if they are like the one before.

    Returns:
        How many files that covers, and their rows, or None if they must be read one by one.
    """
    layout = hints.layout
    if isinstance(layout, CsvLayout) and layout.suits_arrow:
        top = "".join(layout.top).encode(layout.encoding)
        body_of, frame_of = partial(_table_body, top, layout), partial(_table_frame, layout)
    elif layout == "JSON":
        body_of, frame_of = _json_body, partial(_json_frame, paths[0], hints)
    else:
        return 0, None
    bodies, size = [], 0
    with suppress(*READ_ERRORS):  # Reading that file alone will name the fault.
        for path in paths:
            with open_stored(path) as file:
                content = file.read(SMALL_BYTES + 1)
            if len(content) > SMALL_BYTES or size > MAX_BYTES or not (body := body_of(content)):
                break
            bodies.append(body + b"\n")
            size += len(body)
    starts = list(accumulate((body.count(b"\n") for body in bodies), initial=0))
    with suppress(ValueError, RecursionError):
        # Only with a row on each line is it known which file a row came from.
        if bodies and (frame := frame_of(b"".join(bodies))) and len(frame) == starts[-1]:
            origins = (Origin(row, path, 0) for row, path in zip(starts[:-1], paths, strict=False))
            return len(bodies), replace(frame, origins=tuple(origins), layout=layout)
    return len(bodies), None


def _table_body(top: bytes, layout: CsvLayout, content: bytes) -> bytes | None:
    """The lines under the header, if neither the first nor the last is anything but data."""
    if not content.startswith(top) or f'{layout.dialect.separator} "'.encode() in content:
        return None
    body = content[len(top) :].removesuffix(b"\n")
    ends = body.partition(b"\n")[0].decode(), body.rpartition(b"\n")[2].decode()
    first, last = (row for _, row in sample_rows(list(ends), layout.dialect))
    is_plain = layout.table.starts_with(first) and not may_be_footer(last, len(layout.table.names))
    return body if is_plain else None


def _table_frame(layout: CsvLayout, lines: bytes) -> Frame | None:
    columns = [column.combine_chunks() for column in parse_block(lines, layout, 0).columns]
    frame = layout.table.frame(columns, layout.read_as)
    return frame if has_data(frame).all() else None


def _json_body(content: bytes) -> bytes | None:
    """One line alone may be a whole document."""
    body = content.strip()
    is_lines = body.startswith(b"{") and (b"}\n{" in body or b"}\r\n{" in body)
    return body if is_lines or (body.count(b"{") == 1 and b"[" not in body) else None


def _json_frame(path: Path, hints: ReadHints, lines: bytes) -> Frame | None:
    records = [json.loads(line) for line in lines.decode().split("\n")[:-1]]
    if not all(isinstance(record, dict) for record in records):
        return None
    frame = next(object_frames(((record, 0) for record in records), path, hints, READ_AS))
    return frame if frame.columns else None


def join_small_frames(frames: Iterable[Frame]) -> Iterator[Frame]:
    """Concatenates small frames of one schema, in order. Each row keeps its file and its place."""
    held: list[Frame] = []
    schema, rows, size = None, 0, 0
    for frame in frames:
        is_small = len(frame) < SMALL_ROWS and frame.start == 0
        own_schema = _schema(frame) if is_small else None
        max_rows = limits.batch_rows(len(frame.columns))
        is_full = size >= limits.BATCH_BYTES or len(held) >= MAX_FILES
        if held and (own_schema != schema or is_full or rows + len(frame) > max_rows):
            yield _concatenated(held)
            held, rows, size = [], 0, 0
        if is_small:
            held.append(frame)
            schema, rows = own_schema, rows + len(frame)
            size += sum(map(_size, frame.columns.values()))
        else:
            yield frame
    if held:
        yield _concatenated(held)


def _schema(frame: Frame) -> object:
    types = [
        (name, (cells.dtype, cells.shape[1:]) if isinstance(cells, np.ndarray) else cells.type)
        for name, cells in frame.columns.items()
    ]
    return types, frame.named, frame.sparse, frame.kind, frame.roles, frame.metadata


def _size(cells: Column) -> int:
    return cells.nbytes if isinstance(cells, np.ndarray) else cells.get_total_buffer_size()


def _concatenated(frames: list[Frame]) -> Frame:
    if len(frames) == 1:
        return frames[0]
    columns = {}
    for name, first in frames[0].columns.items():
        concatenate = np.concatenate if isinstance(first, np.ndarray) else pa.concat_arrays
        columns[name] = concatenate([frame.columns[name] for frame in frames])
    starts = np.cumsum([0, *map(len, frames)]).tolist()
    by_frame = zip(frames, starts, strict=False)
    origins = (o._replace(row=start + o.row) for frame, start in by_frame for o in frame.origins)
    rare = tuple(name for frame in frames for name in frame.rare)
    return replace(frames[0], columns=columns, origins=tuple(origins), rare=rare)

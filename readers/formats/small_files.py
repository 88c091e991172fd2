"""Small CSV or JSON files of one layout, parsed in one go. Each alone costs a millisecond."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import accumulate
from pathlib import Path

from ..frame import Frame, Hints, Origin
from ..sources.files import DAMAGE, open_stored
from .records import json_records
from .tables.delimited import Layout, parsed
from .tables.dialects import sample_rows
from .tables.trimming import has_data, may_be_trimmed

SMALL_BYTES = 64 << 10
MOST_FILES = 1000
MOST_BYTES = 2 << 20


def read_together(paths: Sequence[Path], hints: Hints) -> tuple[int, Frame | None]:
    """How many of the first files are like the one before them, with a row a line, and those rows.

    There is no frame if a closer look shows that the files must be read one by one.
    """
    layout = hints.layout
    if isinstance(layout, Layout) and layout.suits_arrow:
        top = "".join(layout.top).encode(layout.encoding)
        body_of, frame_of = partial(_table_body, top, layout), partial(_table_frame, layout)
    elif layout == json_records.OBJECTS:
        body_of, frame_of = _json_body, partial(_json_frame, paths[0], hints)
    else:
        return 0, None
    bodies, size = [], 0
    with suppress(*DAMAGE):  # Reading that file alone will name the fault.
        for path in paths:
            with open_stored(path) as file:
                content = file.read(SMALL_BYTES + 1)
            if len(content) > SMALL_BYTES or size > MOST_BYTES or not (body := body_of(content)):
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


def _table_body(top: bytes, layout: Layout, content: bytes) -> bytes | None:
    """The lines under the header, if neither the first nor the last is anything but data."""
    if not content.startswith(top) or f'{layout.dialect.separator} "'.encode() in content:
        return None
    body = content[len(top) :].removesuffix(b"\n")
    ends = body.partition(b"\n")[0].decode(), body.rpartition(b"\n")[2].decode()
    first, last = (row for _, row in sample_rows(list(ends), layout.dialect))
    is_plain = layout.grid.starts_with(first) and not may_be_trimmed(last, len(layout.grid.names))
    return body if is_plain else None


def _table_frame(layout: Layout, lines: bytes) -> Frame | None:
    columns = [column.combine_chunks() for column in parsed(lines, layout, 0).columns]
    frame = layout.grid.frame(columns, layout.read_as)
    return frame if has_data(frame).all() else None


def _json_body(content: bytes) -> bytes | None:
    """One line alone may be a whole document."""
    body = content.strip()
    is_lines = body.startswith(b"{") and (b"}\n{" in body or b"}\r\n{" in body)
    return body if is_lines or (body.count(b"{") == 1 and b"[" not in body) else None


def _json_frame(path: Path, hints: Hints, lines: bytes) -> Frame | None:
    records = [json.loads(line) for line in lines.decode().split("\n")[:-1]]
    if not all(isinstance(record, dict) for record in records):
        return None
    frame = next(json_records.record_frames(((record, 0) for record in records), path, hints))
    return frame if frame.columns else None

"""Small CSV files that are laid out alike, parsed in one go. Each alone costs a millisecond."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

import pyarrow as pa

from .. import limits
from ..files import DAMAGE, open_stored
from ..frame import Frame, Origin
from .delimited import Layout, parsed
from .dialects import sample_rows
from .trimming import has_data, may_be_trimmed

SMALL_BYTES = 64 << 10
MOST_FILES = 1000


def read_together(paths: Sequence[Path], layout: object) -> tuple[int, Frame | None]:
    """How many of the first files have only plain rows in this layout, and those rows.

    There is no frame if a closer look shows that the files must be read one by one.
    """
    if not (isinstance(layout, Layout) and layout.suits_arrow):
        return 0, None
    top, bodies, size = "".join(layout.top).encode(layout.encoding), [], 0
    for path in paths[:MOST_FILES]:
        if size >= limits.BATCH_BYTES // 4 or (body := _body(path, top, layout)) is None:
            break
        bodies.append(body)
        size += len(body)
    if not bodies:
        return 0, None
    starts = list(accumulate((body.count(b"\n") for body in bodies), initial=0))
    try:
        columns = parsed(b"".join(bodies), layout, 0).columns
    except pa.ArrowInvalid:
        return len(bodies), None
    frame = layout.grid.frame([column.combine_chunks() for column in columns], layout.read_as)
    # Only with a row on each line is it known which file a row came from.
    if len(frame) != starts[-1] or not has_data(frame).all():
        return len(bodies), None
    origins = (Origin(row, path, 0) for row, path in zip(starts[:-1], paths, strict=False))
    return len(bodies), replace(frame, origins=tuple(origins), layout=layout)


def _body(path: Path, top: bytes, layout: Layout) -> bytes | None:
    """The lines under the header, if neither the first nor the last is anything but data."""
    with suppress(*DAMAGE), open_stored(path) as file:  # Reading it alone will name the fault.
        content = file.read(SMALL_BYTES + 1)
        if len(content) > SMALL_BYTES or not content.startswith(top):
            return None
        if f'{layout.dialect.separator} "'.encode() in content:
            return None
        body = content[len(top) :].removesuffix(b"\n")
        ends = body.partition(b"\n")[0].decode(), body.rpartition(b"\n")[2].decode()
        first, last = (row for _, row in sample_rows(list(ends), layout.dialect))
        if layout.grid.starts_with(first) and not may_be_trimmed(last, len(layout.grid.names)):
            return body + b"\n"
    return None

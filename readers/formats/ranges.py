"""Cuts a file into spans, which workers can read apart."""

import io
import math
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import IO

import numpy as np

from .. import limits
from ..sources.files import open_bytes, open_stored, size_of

Span = tuple[int, int]
"""From a start up to a stop, in a format's own units: bytes, rows or row groups."""

MAX_LINES_IN_QUOTES = 10_000


def even_spans(start: int, stop: int, max_size: int) -> list[Span]:
    """The fewest spans of at most `max_size`, all about equal so that workers get equal shares."""
    count = max(1, math.ceil((stop - start) / max_size))
    return list(pairwise(start + (stop - start) * part // count for part in range(count + 1)))


def equal_parts(total: int, count: int) -> list[Span]:
    """At most `count` spans of one size, which cover the numbers from 0 up to `total`."""
    return even_spans(0, total, math.ceil(total / count)) if total else []


def line_spans(path: Path, count: int) -> list[Span]:
    """About `count` ranges of bytes that each end at a line end. It reads only around the cuts."""
    total, cuts = size_of(path), {0}
    with open_stored(path) as file:
        for _, stop in equal_parts(total, count):
            file.seek(stop)
            if not file.readline(limits.ROW_BYTES).endswith(b"\n") and file.tell() < total:
                return []
            cuts.add(file.tell())
    return list(pairwise(sorted(cuts)))


def quoted_blocks(file: IO[bytes], size: int) -> Iterator[tuple[bytes, bool]]:
    """Yields blocks that end at a line end, and whether their quotes are in pairs.

    A block with an open quote is extended by a limited count of lines to close it.
    """
    while block := file.read(size):
        parts = [block, file.readline(limits.ROW_BYTES)]
        quotes, room = sum(map(_quotes_in, parts)), limits.ROW_BYTES
        while quotes % 2 and parts[-1] and room > 0 and len(parts) < MAX_LINES_IN_QUOTES:
            parts.append(file.readline(room))
            quotes, room = quotes + _quotes_in(parts[-1]), room - len(parts[-1])
        yield b"".join(parts), quotes % 2 == 0


def _quotes_in(text: bytes) -> int:
    """Counts the double quotes, several times as fast as `text.count` does."""
    return np.count_nonzero(np.frombuffer(text, np.uint8) == ord('"'))


def open_span(path: Path, span: Span | None) -> IO[bytes]:
    """Opens this range of the file's bytes, or else all its content."""
    if span is None:
        return open_bytes(path)
    with open_stored(path) as file:
        file.seek(span[0])
        return io.BytesIO(file.read(span[1] - span[0]))

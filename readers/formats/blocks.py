"""Cutting a file into parts that can be read apart."""

import math
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import IO

import numpy as np

from .. import limits
from ..sources.files import open_stored

Span = tuple[int, int]

MOST_LINES_IN_QUOTES = 10_000


def even_spans(start: int, stop: int, most: int) -> list[Span]:
    """Of one size, or workers that take them in turn would get unequal shares."""
    count = max(1, math.ceil((stop - start) / most))
    return list(pairwise(start + (stop - start) * part // count for part in range(count + 1)))


def even_size(total: int, most: int) -> int:
    """The least that needs no more parts than `most` does."""
    return math.ceil(total / math.ceil(total / most))


def line_spans(path: Path, size: int) -> list[Span]:
    """Ranges of bytes that each end at a line end. It reads only around the cuts."""
    total, cuts = path.stat().st_size, {0}
    with open_stored(path) as file:
        for _, stop in even_spans(0, total, size):
            file.seek(stop)
            if not file.readline(limits.ROW_BYTES).endswith(b"\n") and file.tell() < total:
                return []
            cuts.add(file.tell())
    return list(pairwise(sorted(cuts)))


def quoted_blocks(file: IO[bytes], size: int) -> Iterator[tuple[bytes, bool]]:
    """Each ends at a line end, with its quotes in pairs if a few more lines can make them so."""
    while block := file.read(size):
        parts = [block, file.readline(limits.ROW_BYTES)]
        quotes, room = sum(map(_quotes_in, parts)), limits.ROW_BYTES
        while quotes % 2 and parts[-1] and room > 0 and len(parts) < MOST_LINES_IN_QUOTES:
            parts.append(file.readline(room))
            quotes, room = quotes + _quotes_in(parts[-1]), room - len(parts[-1])
        yield b"".join(parts), quotes % 2 == 0


def _quotes_in(text: bytes) -> int:
    """Several times as fast as `text.count`."""
    return np.count_nonzero(np.frombuffer(text, np.uint8) == ord('"'))


def read_span(path: Path, span: Span) -> bytes:
    with open_stored(path) as file:
        file.seek(span[0])
        return file.read(span[1] - span[0])

"""CSV and its kin.

Arrow reads regular UTF-8 quickly. The `csv` module reads everything else, takes over at the first
block that Arrow refuses, and names the line that is at fault.
"""

import io
import math
from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace
from itertools import accumulate, islice, pairwise
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.csv

from ... import limits
from ...frame import Frame, Hints
from ...sources.files import lines, open_bytes, open_stored, size_of
from ..blocks import Span, even_size, quoted_blocks, read_span
from .dialects import Dialect, sample_rows
from .grid import Grid, find_grid, from_start_row
from .sniffing import first_lines, sampled
from .trimming import trimmed

BLOCK_BYTES = 8 << 20
BLOCK_BYTES_PER_COLUMN = 32 << 10
"""A block of a wide table needs enough rows that the work for each column does not dominate."""
SCANNED_BYTES = 1 << 20

# On Python 3.10, Arrow would search all the process's objects for a harmless cycle at each block.
vars(pa.lib)["have_signal_refcycle"] = False


@dataclass(frozen=True)
class Layout:
    encoding: str
    dialect: Dialect
    grid: Grid
    top: list[str]
    """The lines before the data."""
    suits_arrow: bool

    @property
    def read_as(self) -> dict[str, str]:
        separator = self.dialect.name
        return {"format": "delimited text", "separator": separator, "encoding": self.encoding}


def frames(
    path: Path, encoding: str, hints: Hints, span: Span | None, peek: bool
) -> Iterator[Frame]:
    layout = _layout(path, encoding, hints)
    ends_file = span is None or span[1] == size_of(path)
    for frame in trimmed(_frames(path, layout, span, peek), hints.keep_gaps, ends_file):
        yield replace(frame, layout=layout)


def _frames(path: Path, layout: Layout, span: Span | None, peek: bool) -> Iterator[Frame]:
    skipped = 0 if span and span[0] else layout.grid.skipped
    last_line = ""

    def opened() -> IO[bytes]:
        return io.BytesIO(read_span(path, span)) if span else open_bytes(path)

    def data_lines() -> Iterator[str]:
        nonlocal last_line
        for line in islice(lines(opened(), layout.encoding, path), skipped, None):
            last_line = line
            yield line

    wanted = max(BLOCK_BYTES, len(layout.grid.names) * BLOCK_BYTES_PER_COLUMN)
    size = BLOCK_BYTES // 4 if peek else min(wanted, 4 * BLOCK_BYTES)
    size = even_size(span[1] - span[0], size) if span else size
    rows_read = 0
    if layout.suits_arrow:
        rows_read = yield from _arrow_frames(opened(), size, layout, skipped)
    if rows_read is not None:
        rows = layout.dialect.rows(data_lines(), path, skipped)
        if len(layout.grid.names) == 1:
            rows = ((line, row or [""]) for line, row in rows)
        data = islice(((line, row) for line, row in rows if row), rows_read, None)
        yield from layout.grid.frames(
            data,
            path,
            layout.read_as,
            lambda: not last_line.endswith(("\n", "\r")),
            layout.dialect.separator != " ",
        )


def spans(path: Path, encoding: str, hints: Hints, size: int) -> list[Span]:
    """Ranges of bytes that each end at a line end outside quotes."""
    if not _layout(path, encoding, hints).suits_arrow:
        return []
    # In small blocks, which stay in the processor's cache.
    count = math.ceil(size / SCANNED_BYTES)
    with open_stored(path) as file:
        scanned = quoted_blocks(file, math.ceil(size / count))
        blocks = [(len(block), paired and block.endswith(b"\n")) for block, paired in scanned]
    if not all(is_clean for _, is_clean in blocks[:-1]):
        return []
    ends = list(accumulate((length for length, _ in blocks), initial=0))
    return list(pairwise(sorted({*ends[::count], ends[-1]})))


def _layout(path: Path, encoding: str, hints: Hints) -> Layout:
    start = first_lines(path, encoding, hints.start_row or 1)
    if isinstance(hints.layout, Layout) and _starts_alike(start, encoding, hints.layout):
        return hints.layout

    def lay_out(start_row: int | None) -> tuple[Grid, Dialect]:
        dialect, numbered = sampled(start, path, hints, start_row)
        is_prose = not dialect.quoted and hints.expect_header is None and hints.kind == "text"
        known = replace(hints, expect_header=False) if is_prose else hints
        return find_grid(numbered, known, path, is_pinned=bool(start_row)), dialect

    grid, dialect = from_start_row(lay_out, hints)
    return Layout(
        encoding, dialect, grid, start[: grid.skipped], _suits_arrow(start, encoding, dialect)
    )


def _suits_arrow(start: list[str], encoding: str, dialect: Dialect) -> bool:
    has_spaced_quotes = f'{dialect.separator} "' in "".join(start)
    return encoding.startswith("utf-8") and dialect.is_plain and not has_spaced_quotes


def _starts_alike(start: list[str], encoding: str, known: Layout) -> bool:
    """The file has the same lines above its data as the one before it, and then such a row."""
    if encoding != known.encoding or start[: len(known.top)] != known.top:
        return False
    if known.dialect.cuts or known.suits_arrow != _suits_arrow(start, encoding, known.dialect):
        return False
    _, row = next(sample_rows(start[len(known.top) :], known.dialect), (0, []))
    return known.grid.starts_with(row)


def _arrow_frames(
    file: IO[bytes], size: int, layout: Layout, skipped: int
) -> Generator[Frame, None, int | None]:
    """Returns None if it read everything, and otherwise how many rows it read."""
    rows_read = 0
    with file:
        for number, (block, _) in enumerate(quoted_blocks(file, size)):
            if len(block) >= size + limits.ROW_BYTES:  # It may end within a line.
                return rows_read
            try:
                table = parsed(block, layout, 0 if number else skipped)
            except pa.ArrowInvalid:
                return rows_read
            for batch in table.combine_chunks().to_batches() if len(table) else ():
                if _is_unclosed(batch.columns[-1][-1].as_py() or "", block):
                    return rows_read
                yield layout.grid.frame(batch.columns, layout.read_as)
                rows_read += len(batch)
    return None


def parsed(block: bytes, layout: Layout, skipped_lines: int) -> pa.Table:
    """From memory. Arrow's threads can deadlock on a Python file, as one in a store is."""
    names = layout.grid.names
    return pyarrow.csv.read_csv(
        pa.BufferReader(block),
        pyarrow.csv.ReadOptions(
            column_names=names,
            skip_rows=skipped_lines,
            block_size=max(2 << 20, len(block) // 4),
            # After a bad row, a pool of one thread can wait on itself for ever.
            use_threads=pa.cpu_count() > 1 and len(block) > 2 << 20,
        ),
        pyarrow.csv.ParseOptions(
            delimiter=layout.dialect.separator,
            quote_char='"' if layout.dialect.quoted else False,
            newlines_in_values=True,
            # With one column, an empty line is an empty cell.
            ignore_empty_lines=len(names) > 1,
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
        ),
    )


def _is_unclosed(last_cell: str, block: bytes) -> bool:
    """Arrow lets an unclosed quote swallow the rest of the block."""
    return last_cell.endswith("\n") or ("\n" in last_cell and not block.rstrip().endswith(b'"'))

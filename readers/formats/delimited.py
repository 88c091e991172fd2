"""CSV and its kin.

Arrow reads regular UTF-8 quickly. The `csv` module reads everything else, takes over at the first
block that Arrow refuses, and names the line that is at fault.
"""

import io
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from .. import limits
from ..files import encoding_of, is_gzipped, lines, open_bytes
from ..frame import Frame, Hints
from .dialects import SEPARATORS, Dialect, first_lines, sample_rows, sniff
from .grid import SAMPLE_ROWS, Grid, find_grid


@dataclass(frozen=True)
class Layout:
    encoding: str
    dialect: Dialect
    grid: Grid
    skipped_lines: int
    suits_arrow: bool

    @property
    def read_as(self) -> dict[str, str]:
        separator = SEPARATORS.get(self.dialect.separator, "none")
        return {"format": "delimited text", "separator": separator, "encoding": self.encoding}


def frames(path: Path, hints: Hints, span: tuple[int, int] | None) -> Iterator[Frame]:
    layout = _layout(path, hints)
    part = None
    if span:
        with path.open("rb") as file:
            file.seek(span[0])
            part = file.read(span[1] - span[0])
        layout = replace(layout, skipped_lines=0) if span[0] else layout
    rows_read = (yield from _arrow_frames(path, part, layout)) if layout.suits_arrow else 0
    if rows_read is not None:
        text = lines(open_bytes(path) if part is None else io.BytesIO(part), layout.encoding, path)
        rows = layout.dialect.rows(text, path)
        if len(layout.grid.names) == 1:
            rows = ((line, row or [""]) for line, row in rows)
        data = ((line, row) for line, row in rows if row and line > layout.skipped_lines)
        yield from layout.grid.frames(islice(data, rows_read, None), path, layout.read_as)


def spans(path: Path, hints: Hints, size: int) -> list[tuple[int, int]]:
    """Ranges of bytes that each end at a line end outside quotes."""
    if is_gzipped(path) or not _layout(path, hints).suits_arrow:
        return []
    result, start, quotes = [], 0, 0
    with path.open("rb") as file:
        while block := file.read(size) + file.readline(limits.ROW_BYTES):
            quotes += block.count(b'"')
            for _ in range(SAMPLE_ROWS):
                if quotes % 2:
                    block = file.readline(limits.ROW_BYTES)
                    quotes += block.count(b'"')
            if file.peek(1) and (quotes % 2 or not block.endswith(b"\n")):
                return []
            result.append((start, file.tell()))
            start = file.tell()
    return result


def _layout(path: Path, hints: Hints) -> Layout:
    encoding = encoding_of(path, hints.encoding)
    sample = first_lines(path, encoding)
    dialect = sniff(sample, path, hints)
    numbered = list(sample_rows(sample, dialect))
    if not dialect.quoted and hints.expect_header is None and hints.kind == "text":
        hints = replace(hints, expect_header=False)
    grid = find_grid([row for _, row in numbered], hints, path)
    has_spaced_quotes = any(f'{dialect.separator} "' in line for line in sample)
    return Layout(
        encoding,
        dialect,
        grid,
        skipped_lines=numbered[grid.skipped - 1][0] if grid.skipped else 0,
        suits_arrow=encoding.startswith("utf-8")
        and dialect.separator != " "
        and not has_spaced_quotes,
    )


def _arrow_frames(
    path: Path, part: bytes | None, layout: Layout
) -> Generator[Frame, None, int | None]:
    """Returns None if it read everything, and otherwise how many rows it read."""
    names, rows_read, last_cell = layout.grid.names, 0, ""
    compression = "gzip" if is_gzipped(path) else None
    try:
        reader = pyarrow.csv.open_csv(
            pa.input_stream(str(path) if part is None else pa.py_buffer(part), compression),
            pyarrow.csv.ReadOptions(
                column_names=names,
                skip_rows=layout.skipped_lines,
                block_size=min(max(2 << 20, len(names) << 14), 8 << 20),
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
        for batch in filter(len, _joined(reader)):
            yield layout.grid.frame(batch.columns, layout.read_as)
            rows_read += len(batch)
            last_cell = batch.columns[-1][-1].as_py() or ""
    except (pa.ArrowInvalid, OSError):
        return rows_read
    # Arrow lets an unclosed quote swallow the rest of the file.
    return rows_read if "\n" in last_cell else None


def _joined(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """A block of a very wide table has so few rows that the work for each column would dominate."""
    held: list[pa.RecordBatch] = []
    for batch in batches:
        held.append(batch)
        if len(held) == 4 or len(batch) > 1000:
            yield from pa.Table.from_batches(held).combine_chunks().to_batches()
            held = []
    if held:
        yield from pa.Table.from_batches(held).combine_chunks().to_batches()

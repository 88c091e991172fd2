"""CSV and its kin.

Arrow reads regular UTF-8 quickly. The `csv` module reads everything else, takes over at the first
block that Arrow refuses, and names the line that is at fault.
"""

import csv
import io
import re
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from ...schemas.errors import InputError
from .. import limits
from ..files import encoding_of, is_gzipped, lines, open_bytes, suffix
from ..frame import Frame, Hints
from .grid import SAMPLE_ROWS, Grid, common_width, find_grid
from .header import Row, is_numeric

# In order of preference: a file with both semicolons and commas has decimal commas.
SEPARATORS = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma", " ": "space"}
NO_SEPARATOR = "\x1f"
_END = "\x1e"


@dataclass(frozen=True)
class Dialect:
    separator: str
    quoted: bool = True

    def rows(self, text: Iterable[str], source: object) -> Iterator[tuple[int, Row]]:
        """Each row with the number of its last line."""
        csv.field_size_limit(limits.ROW_BYTES)
        reader = csv.reader(
            chain(text, [_END]),
            delimiter=self.separator,
            skipinitialspace=True,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
        )
        line = 0
        try:
            for row in reader:
                if row and row[-1].endswith(_END):
                    if row != [_END]:
                        raise csv.Error("a quote is never closed")
                    return
                line = reader.line_num
                yield line, row
        except csv.Error as error:
            raise InputError(
                f"Cannot read line {line + 1} of {source}: {error}. Mend it."
            ) from None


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


def is_table(path: Path, hints: Hints) -> bool:
    sample = _sample(path, encoding_of(path, hints.encoding))
    rows = _parsed(sample, _dialect(sample, path, hints))
    width, share = common_width(rows)
    return len(rows) > 2 and width > 1 and share > 0.9 and any(map(is_numeric, rows[-1]))


def _sample(path: Path, encoding: str) -> list[str]:
    sample, size = [], 0
    for line in lines(open_bytes(path), encoding, path):
        sample.append(line)
        size += len(line)
        if len(sample) >= SAMPLE_ROWS or (size > 1 << 20 and len(sample) > 5):
            break
    return sample


def _numbered(sample: list[str], dialect: Dialect) -> Iterator[tuple[int, Row]]:
    try:
        yield from dialect.rows(sample, "the sample")
    except InputError:
        return  # The sample may end inside quotes. A true fault is named when it is read.


def _parsed(sample: list[str], dialect: Dialect) -> list[Row]:
    return [row for _, row in _numbered(sample, dialect)]


def _dialect(sample: list[str], path: Path, hints: Hints) -> Dialect:
    is_plain_text = suffix(path) in (".txt", ".md")
    best, best_share = Dialect(NO_SEPARATOR, quoted=not is_plain_text), 0.8 * is_plain_text
    if is_plain_text and hints.kind == "text":
        return best
    for separator in SEPARATORS:
        if not any(separator in line for line in sample) or (separator == " " and best_share > 0.8):
            continue
        rows = _parsed(sample, Dialect(separator))
        width, share = common_width(rows)
        if width > 1 and share > best_share and _separates(separator, rows):
            best, best_share = Dialect(separator), share
    return best


def _separates(separator: str, rows: list[Row]) -> bool:
    """Spaces also lie between words, and commas inside the numbers of a single column."""
    body = [row for row in rows[1:] if row]
    if separator == " ":
        cells = [cell for row in body[-5:] for cell in row if cell]
        is_one_column = len(rows[0]) == 1 and common_width(rows)[0] == 2
        return not is_one_column and sum(map(is_numeric, cells)) > len(cells) / 2
    if separator == "," and len(rows[0]) == 1:
        return not all(re.fullmatch(r"-?[\d.]+(,\d+)?", ",".join(row)) for row in body)
    return True


def _layout(path: Path, hints: Hints) -> Layout:
    encoding = encoding_of(path, hints.encoding)
    sample = _sample(path, encoding)
    dialect = _dialect(sample, path, hints)
    numbered = list(_numbered(sample, dialect))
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

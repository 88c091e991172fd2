"""CSV and other delimited text.

Arrow reads regular UTF-8 quickly. The `csv` module reads everything else, takes over at the first
block that Arrow refuses, and names the line that is at fault.
"""

import math
import re
from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace
from itertools import accumulate, islice, pairwise, takewhile
from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from ... import limits
from ...frame import Frame, ReadHints
from ...sources.files import lines, open_bytes, open_stored, size_of
from ..ranges import Span, even_spans, open_span, quoted_blocks
from .footers import without_footer
from .header_detection import ColumnSample, NumberedRow, filled, is_header, looks_numeric
from .layout import SAMPLE_ROWS, TableLayout, find_layout, from_start_row
from .separator_detection import Dialect, consistency, detect_dialect, sample_rows

BLOCK_BYTES = 8 << 20
BLOCK_BYTES_PER_COLUMN = 32 << 10
"""A block of a wide table needs enough rows that the work for each column does not dominate."""
SCANNED_BYTES = 1 << 20


MAX_COMMENT_LINES = 10_000

_COMMENT = re.compile(r"(#+|%+|//+|!) ?")


@dataclass(frozen=True)
class CsvLayout:
    """All that was detected about a delimited file."""

    encoding: str
    dialect: Dialect
    table: TableLayout
    top: list[str]
    """The lines before the data."""
    suits_arrow: bool
    """Arrow's reader can parse the file, and so it can also be cut into spans."""

    @property
    def read_as(self) -> dict[str, str]:
        """What `inspect` shows of it."""
        separator = self.dialect.name
        return {"format": "delimited text", "separator": separator, "encoding": self.encoding}


def frames(path: Path, encoding: str, hints: ReadHints, span: Span | None) -> Iterator[Frame]:
    """Reads the rows in a range of bytes, or all of them, as columns of strings."""
    layout = _layout(path, encoding, hints)
    ends_file = span is None or span[1] == size_of(path)
    for frame in without_footer(_frames(path, layout, span), hints.keep_gaps, ends_file):
        yield replace(frame, layout=layout)


def _frames(path: Path, layout: CsvLayout, span: Span | None) -> Iterator[Frame]:
    skipped = 0 if span and span[0] else layout.table.skipped
    rows_read = (yield from _arrow_frames(path, span, layout, skipped)) if layout.suits_arrow else 0
    if rows_read is None:
        return
    last_line = ""
    text = islice(lines(open_span(path, span), layout.encoding, path), skipped, None)
    rows = layout.dialect.rows(((last_line := line) for line in text), path, skipped)
    if len(layout.table.names) == 1:
        rows = ((line, row or [""]) for line, row in rows)
    yield from layout.table.frames(
        islice(((line, row) for line, row in rows if row), rows_read, None),
        path,
        layout.read_as,
        ends_within_line=lambda: not last_line.endswith(("\n", "\r")),
        has_separators=layout.dialect.separator != " ",
    )


def spans(path: Path, encoding: str, hints: ReadHints, count: int) -> list[Span]:
    """Ranges of bytes that each end at a line end outside quotes."""
    if not _layout(path, encoding, hints).suits_arrow:
        return []
    # In small blocks, which stay in the processor's cache.
    size = math.ceil(size_of(path) / count)
    per_span = math.ceil(size / SCANNED_BYTES)
    with open_stored(path) as file:
        scanned = quoted_blocks(file, math.ceil(size / per_span))
        blocks = [(len(block), paired and block.endswith(b"\n")) for block, paired in scanned]
    if not all(is_clean for _, is_clean in blocks[:-1]):
        return []
    ends = list(accumulate((length for length, _ in blocks), initial=0))
    return list(pairwise(sorted({*ends[::per_span], ends[-1]})))


def _layout(path: Path, encoding: str, hints: ReadHints) -> CsvLayout:
    start = _first_lines(path, encoding, hints.start_row or 1)
    if isinstance(hints.layout, CsvLayout) and _starts_alike(start, encoding, hints.layout):
        return hints.layout

    def lay_out(start_row: int | None) -> tuple[TableLayout, Dialect]:
        dialect, numbered = _sample(start, path, hints, start_row)
        is_prose = not dialect.quoted and hints.expect_header is None and hints.kind == "text"
        known = replace(hints, expect_header=False) if is_prose else hints
        return find_layout(numbered, known, path, is_pinned=bool(start_row)), dialect

    table, dialect = from_start_row(lay_out, hints)
    suits_arrow = _suits_arrow(start, encoding, dialect)
    return CsvLayout(encoding, dialect, table, start[: table.skipped], suits_arrow)


def _suits_arrow(start: list[str], encoding: str, dialect: Dialect) -> bool:
    has_spaced_quotes = f'{dialect.separator} "' in "".join(start)
    return encoding.startswith("utf-8") and dialect.is_plain and not has_spaced_quotes


def _starts_alike(start: list[str], encoding: str, known: CsvLayout) -> bool:
    """Whether the file has the previous file's lines above its data, and then a like row."""
    if encoding != known.encoding or start[: len(known.top)] != known.top:
        return False
    if known.dialect.cuts or known.suits_arrow != _suits_arrow(start, encoding, known.dialect):
        return False
    _, row = next(sample_rows(start[len(known.top) :], known.dialect), (0, []))
    return known.table.starts_with(row)


def _arrow_frames(
    path: Path, span: Span | None, layout: CsvLayout, skipped: int
) -> Generator[Frame, None, int | None]:
    """Returns None if it read everything, and otherwise how many rows it read."""
    size = min(max(BLOCK_BYTES, len(layout.table.names) * BLOCK_BYTES_PER_COLUMN), 4 * BLOCK_BYTES)
    size = max(stop - start for start, stop in even_spans(*span, size)) if span else size
    rows_read = 0
    with open_span(path, span) as file:
        for number, (block, _) in enumerate(quoted_blocks(file, size)):
            if len(block) >= size + limits.ROW_BYTES:  # It may end within a line.
                return rows_read
            try:
                rows = parse_block(block, layout, 0 if number else skipped)
            except pa.ArrowInvalid:
                return rows_read
            for batch in rows.combine_chunks().to_batches() if len(rows) else ():
                if _is_unclosed(batch.columns[-1][-1].as_py() or "", block):
                    return rows_read
                yield layout.table.frame(batch.columns, layout.read_as)
                rows_read += len(batch)
    return None


def parse_block(block: bytes, layout: CsvLayout, skipped_lines: int) -> pa.Table:
    """Parses whole lines to strings, from memory: Arrow's threads can deadlock on a Python file."""
    names, csv = layout.table.names, pyarrow.csv
    read = csv.ReadOptions(
        use_threads=False, block_size=len(block) + 1, skip_rows=skipped_lines, column_names=names
    )
    parse = csv.ParseOptions(
        delimiter=layout.dialect.separator,
        quote_char='"' if layout.dialect.quoted else False,
        newlines_in_values=True,
        ignore_empty_lines=len(names) > 1,  # With one column, an empty line is an empty cell.
    )
    types = dict.fromkeys(names, pa.string())
    convert = csv.ConvertOptions(column_types=types, null_values=[""], strings_can_be_null=True)
    # On Python 3.10, `read_csv` would scan all the process's objects for a cycle at each call.
    return csv.open_csv(pa.BufferReader(block), read, parse, convert).read_all()


def _is_unclosed(last_cell: str, block: bytes) -> bool:
    """Arrow lets an unclosed quote swallow the rest of the block."""
    return last_cell.endswith("\n") or ("\n" in last_cell and not block.rstrip().endswith(b'"'))


def is_table(path: Path, encoding: str, hints: ReadHints) -> bool:
    """Whether a text file is a table and not a document."""
    _, numbered = _sample(_first_lines(path, encoding), path, hints)
    rows = [row for _, row in numbered]
    share, _, width = consistency(rows)
    return len(rows) > 2 and width > 1 and share > 0.9 and any(map(looks_numeric, rows[-1]))


def _first_lines(path: Path, encoding: str, start_row: int = 1) -> list[str]:
    """Enough lines to reach well into the table."""
    sample, above, size = [], 0, 0
    for line in lines(open_bytes(path), encoding, path):
        is_comment = above == len(sample) < MAX_COMMENT_LINES and _is_comment(line)
        above += is_comment or len(sample) < start_row - 1
        sample.append(line)
        size += len(line) * (len(sample) >= start_row)
        if len(sample) >= above + SAMPLE_ROWS or (size > 1 << 20 and len(sample) > start_row + 4):
            break
    return sample


def _sample(
    start: list[str], path: Path, hints: ReadHints, start_row: int | None = None
) -> tuple[Dialect, list[NumberedRow]]:
    """The dialect, and the first rows that are no comments."""
    skipped = (start_row or 1) - 1
    comments = 0 if start_row else len(list(takewhile(_is_comment, start)))
    if 0 < comments < len(start) and hints.kind != "text":
        dialect = detect_dialect(start[comments:], path, hints)
        numbered = list(sample_rows(start[comments:], dialect, comments))
        body = ColumnSample.of([row for _, row in numbered], hints.missing)
        if (body.width > 1 or body.numeric) and not body.has_hashes:
            return dialect, _with_header(start[:comments], numbered, dialect, hints)
    sample = start[skipped : skipped + SAMPLE_ROWS]
    dialect = detect_dialect(sample, path, hints)
    return dialect, list(sample_rows(sample, dialect, skipped))


def _is_comment(line: str) -> bool:
    return not line.strip() or _COMMENT.match(line) is not None


def _with_header(
    comments: list[str], numbered: list[NumberedRow], dialect: Dialect, hints: ReadHints
) -> list[NumberedRow]:
    """The last comment may be the header, as NumPy writes it, or a row that starts with `#`."""
    index = max((index for index, line in enumerate(comments) if line.strip()), default=0)
    line, rows = comments[index], [row for _, row in numbered]
    body = ColumnSample.of(rows, hints.missing)
    # `# a,b` has a comment's mark. `#,a`, `# of a,b` and `% a,b` have a heading's own.
    first_cell = line.split(dialect.separator)[0]
    has_mark = dialect.separator == " " or re.match(r"#+ (?!of )", first_cell) is not None
    found = list(sample_rows([_COMMENT.sub("", line, 1) if has_mark else line], dialect, index))
    row = found[0][1] if found else []
    if len(row) < body.width or not filled(row):
        return numbered
    if not has_mark and body.is_data(row):
        return [*found, *numbered]
    is_sentence = dialect.separator == " " and re.search(r"[.:,](\s|$)", line) is not None
    if has_mark and (is_sentence or len(filled(row)) > body.width or body.coverage(row) < 1):
        return numbered
    # Where all cells are words, the row below may only seem to be a header.
    has_header_below = (has_mark or body.numeric) and is_header(rows[0], rows[1:], ReadHints())
    return [*found, *numbered] if is_header(row, rows, hints) and not has_header_below else numbered

"""The layout of a table in rows of text: its column names, and which of its rows are data."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, pairwise
from typing import TypeVar

import numpy as np
import pyarrow as pa

from ....schemas.errors import InputError
from ... import limits
from ...cells import arrow
from ...cells.arrow import compute
from ...column_names import column_names, is_positional, match
from ...frame import Frame, ReadHints
from . import header_detection
from .footers import MAX_NOTE_ROWS, rows_before_notes, without_footer
from .header_detection import ColumnSample, NumberedRow, Row, filled, is_header

SAMPLE_ROWS = 200

More = TypeVar("More")


OFTEN_EMPTY = 0.05
"""In this share of the rows, a column is often empty."""


@dataclass(frozen=True)
class TableLayout:
    """Where a table's data starts, and what its columns are called."""

    names: list[str]
    header: Row | None
    skipped: int
    """How many lines come before the first row of data."""
    titles: int
    """How many of those lie above the header."""
    body: ColumnSample
    has_units: bool = False

    def frame(self, columns: Sequence[pa.Array], read_as: dict[str, str]) -> Frame:
        """A frame of these columns, without comments or a header repeated among the rows."""
        read_as = {**read_as, "header": "yes" if self.header else "no"}
        read_as |= {"rows above the table": str(self.titles)} if self.titles else {}
        read_as |= {"row of units": "left out"} if self.has_units else {}
        cells = dict(zip(self.names, columns, strict=True))
        frame = Frame(cells, named=bool(self.header), read_as=read_as)
        suspects = arrow.to_mask(compute.starts_with(columns[0], "#"))
        if self.header and (place := filled(self.header)[:1]) and len(self.names) > 1:
            heading = compute.equal(columns[place[0]], self.header[place[0]])
            suspects = suspects | arrow.to_mask(heading)
        if self.body.has_hashes or not suspects.any():
            return frame
        kept = np.full(len(frame), True)
        odd = (cells.fill_null("").to_pylist() for cells in frame.where(suspects).columns.values())
        kept[suspects] = [not self.is_not_data(row) for row in zip(*odd, strict=True)]
        return frame.where(kept)

    def starts_with(self, row: Row) -> bool:
        """Whether this row could start the data in a file with the same lines above it."""
        return self.body.is_data(row) if self.body.numeric else bool(self.header)

    def is_not_data(self, row: Row) -> bool:
        """Whether the row is a comment, a ruled line or the header again."""
        if len(self.names) == 1 and not self.body.numeric:
            return False
        if row[0].startswith("#") and not self.body.has_hashes:
            is_odd = self.body.over_numbers(row)[0] or len(filled(row)) == 1
            if len(row) != len(self.names) or (is_odd and re.match(r"#+\s", row[0])):
                return True
        if len(row) != len(self.names) and re.fullmatch(r"[-+=|` ]{3,}", "".join(row)):
            return True
        return self.header is not None and list(row) == list(self.header)

    def frames(
        self,
        rows: Iterable[NumberedRow],
        source: object,
        read_as: dict[str, str],
        ends_within_line: Callable[[], bool] = bool,
        has_separators: bool = True,
    ) -> Iterator[Frame]:
        """Turns rows of data into frames, and pads or refuses those of another width.

        Without `has_separators`, as between spaces, a short row does not show which cell it lacks.
        """
        width, named = len(self.names), len(self.names)
        while self.header and named and is_positional(self.names[named - 1]):
            named -= 1
        padder = RowPadder(width, named, bool(self.header) and has_separators, source)
        data = ((line, row) for line, row in rows if len(row) == width or self._is_ragged(row))
        chunks = limits.chunked(data, limits.batch_rows(width), lambda r: len("".join(r[1])))
        for chunk, following in pairwise(chain(chunks, [[]])):
            padded = padder.pad(chunk) if following else padder.pad_last(chunk, ends_within_line())
            if columns := [pa.array(cells, pa.string()) for cells in zip(*padded, strict=True)]:
                yield self.frame(columns, read_as)

    def _is_ragged(self, row: Row) -> bool:
        """Whether a row of another width is data all the same."""
        return not self.is_not_data(row) and (bool(filled(row)) or len(row) > len(self.names))


def table_frames(
    rows: Callable[[], Iterable[Row]], hints: ReadHints, source: object, read_as: dict[str, str]
) -> Iterator[Frame]:
    """Reads a table whose rows are in memory, such as a sheet. `rows` iterates them anew."""

    def lay_out(start: int | None) -> tuple[TableLayout, None]:
        sample = islice(enumerate(rows(), 1), (start or 1) - 1, (start or 1) + SAMPLE_ROWS)
        return find_layout(list(sample), hints, source, is_pinned=bool(start)), None

    table, _ = from_start_row(lay_out, hints)
    data = islice(enumerate(rows(), 1), table.skipped, None)
    return without_footer(table.frames(data, source, read_as), hints.keep_gaps)


def cell_text(cell: object) -> str:
    """A typed cell as a CSV file would have it, since a column of a sheet may mix types."""
    if cell is None:
        return ""
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def from_start_row(
    lay_out: Callable[[int | None], tuple[TableLayout, More]], hints: ReadHints
) -> tuple[TableLayout, More]:
    """Calls `lay_out` with `--start-row`, or without it if the file does not follow it.

    A file to score may lack the training file's titles, and must then lose no row.
    """
    if hints.start_row is None or hints.strict:
        return lay_out(hints.start_row)
    try:
        pinned = lay_out(hints.start_row)
    except InputError:
        return lay_out(None)
    if pinned[0].header and hints.expect_header and match(hints.names, pinned[0].names):
        return pinned
    found = lay_out(None)
    has_titles = found[0].titles or len(found[0].names) != len(pinned[0].names)
    return pinned if has_titles and not hints.expect_header else found


def find_layout(
    numbered: Sequence[NumberedRow], hints: ReadHints, source: object, is_pinned: bool = False
) -> TableLayout:
    """Detects the layout from the first rows. With `is_pinned`, no titles are looked for."""
    rows = [row for _, row in numbered]
    body = ColumnSample.of(rows, hints.missing)
    if not body.width:
        below = f" from row {hints.start_row} on" if is_pinned else ""
        raise InputError(f"{source} is empty{below}. Give a file with rows of data.")
    limits.check_columns(source, body.width)
    if is_pinned:
        index = next(index for index, row in enumerate(rows) if filled(row))
        has_header = is_header(rows[index], rows[index + 1 :], hints)
    else:
        index, has_header = header_detection.header_index(rows, body, hints)
    above = numbered[index - 1][0] if index else numbered[0][0] - 1 - _line_ends(rows[0])
    if not has_header:
        return TableLayout(column_names([""] * body.width), None, above, above, body)
    header, below = rows[index], rows[index + 1 :]
    if index and any(map(filled, below)):
        body = ColumnSample.of([header, *below], hints.missing)
    cells = [*header, *[""] * (body.width - len(header))]
    if len(header) == body.width - 1 and body.width - 1 in body.used:
        cells = ["", *header]  # R leaves its row names without a heading.
    units = header_detection.unit_rows(header, below, body)
    if units and header_detection.names_the_index(header, below[units - 1], body):
        cells[0] = below[units - 1][0]
    body, skipped = replace(body, width=len(cells)), numbered[index + units][0]
    return TableLayout(column_names(cells), header, skipped, above, body, has_units=units > 0)


def _line_ends(row: Row) -> int:
    return len(re.findall(r"\r\n?|\n", "".join(row)))


class RowPadder:
    """Pads rows that leave off their empty last cells, as spreadsheets write them.

    A lone short row among full ones is refused: it has lost a separator, which would shift its
    cells.
    """

    def __init__(self, width: int, named: int, may_pad: bool, source: object) -> None:
        """The columns after the first `named` have no heading: a separator trails the header."""
        self._width, self._may_pad, self._source = width, may_pad, source
        self._named = named
        self._usual: set[int] = set()
        """The counts of cells at which this file's rows are known to stop."""

    def pad(self, rows: Sequence[NumberedRow]) -> list[Row]:
        """The rows, each as wide as the table."""
        counts = Counter(len(row) for _, row in rows)
        for cells in counts.keys() - self._usual if self._may_pad else ():
            if cells < self._width and self._is_usual(cells, counts[cells], rows):
                self._usual.add(cells)
        if len(counts) == 1 < len(rows):
            self._usual.update(counts)  # Headings of several words, say. No cell is shifted.
        return [row if len(row) == self._width else self._pad_row(line, row) for line, row in rows]

    def pad_last(self, rows: Sequence[NumberedRow], ends_within_line: bool) -> list[Row]:
        """Pads the file's last rows, without the notes below the table."""
        tail = [row for _, row in rows[-2 * MAX_NOTE_ROWS :]]
        kept = rows[: len(rows) - len(tail) + rows_before_notes(tail, self._width)]
        if ends_within_line and len(kept) == len(rows):
            *others, (line, last) = rows
            lengths = self._usual | {len(row) for _, row in others}
            if len(last) < self._named and len(last) not in lengths:
                raise self._error(line, last, "The file seems to be cut short.")
        return self.pad(kept)

    def _is_usual(self, cells: int, count: int, rows: Sequence[NumberedRow]) -> bool:
        """Whether the columns left off are often empty, or the short rows come in a run."""
        empty = sum(not filled(row[cells:]) for _, row in rows)
        if empty > max(1, len(rows) / 2) or (count > 1 and empty >= OFTEN_EMPTY * len(rows)):
            return True
        is_short = [len(row) == cells for _, row in rows]
        return sum(one and other for one, other in pairwise(is_short)) > 2

    def _pad_row(self, line: int, row: Row) -> Row:
        if filled(row[self._width :]) or (len(row) < self._named and len(row) not in self._usual):
            advice = "Mend or remove that line, and quote any cell that holds a separator."
            raise self._error(line, row, advice)
        return [*row[: self._width], *[""] * (self._width - len(row))]

    def _error(self, line: int, row: Row, advice: str) -> InputError:
        return InputError(
            f"Line {line} of {self._source} has {len(row)} cells, but the table has "
            f"{self._width} columns. {advice}"
        )

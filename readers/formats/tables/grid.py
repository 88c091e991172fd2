"""A table in rows of text: its names, where its data starts, and its frames."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import TypeVar

import numpy as np
import pyarrow as pa

from ....schemas.errors import InputError
from ... import limits
from ...cells import texts
from ...cells.texts import compute
from ...frame import Frame, Hints
from ...names import column_names, is_positional, match
from . import titles
from .column_types import Body, filled
from .header import Row, is_header
from .ragged import Numbered, Padding
from .trimming import trimmed

SAMPLE_ROWS = 200

More = TypeVar("More")


@dataclass(frozen=True)
class Grid:
    names: list[str]
    header: Row | None
    skipped: int
    """The lines before the first row of data."""
    titles: int
    """Those of them that lie above the table."""
    body: Body
    has_units: bool = False

    def frame(self, columns: Sequence[pa.Array], read_as: dict[str, str]) -> Frame:
        """Without comments, or the header where files were joined end to end."""
        read_as = {**read_as, "header": "yes" if self.header else "no"}
        read_as |= {"rows above the table": str(self.titles)} if self.titles else {}
        read_as |= {"row of units": "left out"} if self.has_units else {}
        cells = dict(zip(self.names, columns, strict=True))
        frame = Frame(cells, named=bool(self.header), read_as=read_as)
        suspects = texts.flags(compute.starts_with(columns[0], "#"))
        if self.header and (place := filled(self.header)[:1]) and len(self.names) > 1:
            heading = compute.equal(columns[place[0]], self.header[place[0]])
            suspects = suspects | texts.flags(heading)
        if self.body.has_hashes or not suspects.any():
            return frame
        kept = np.full(len(frame), True)
        odd = (cells.fill_null("").to_pylist() for cells in frame.where(suspects).columns.values())
        kept[suspects] = [not self.is_aside(row) for row in zip(*odd, strict=True)]
        return frame.where(kept)

    def starts_with(self, row: Row) -> bool:
        """Under the same lines in another file, this row would be the first of its data."""
        return self.body.is_data(row) if self.body.numeric else bool(self.header)

    def is_aside(self, row: Row) -> bool:
        """A comment, a ruled line or the header again."""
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
        rows: Iterable[Numbered],
        source: object,
        read_as: dict[str, str],
        ends_within_line: Callable[[], bool] = bool,
        has_separators: bool = True,
    ) -> Iterator[Frame]:
        """From rows of data. Between spaces, a short row does not show which cell it lacks."""
        width, named = len(self.names), len(self.names)
        while self.header and named and is_positional(self.names[named - 1]):
            named -= 1
        padding = Padding(width, named, bool(self.header) and has_separators, source)
        most, held, size = limits.batch_rows(width), [], 0
        for line, row in rows:
            text = "".join(row)
            if len(row) == width or (not self.is_aside(row) and (text.strip() or len(row) > width)):
                if len(held) >= most or size >= limits.BATCH_BYTES:
                    yield self._transposed(padding.fitted(held), read_as)
                    held, size = [], 0
                held.append((line, row))
                size += len(text)
        if held and (last := padding.fitted_last(held, ends_within_line())):
            yield self._transposed(last, read_as)

    def _transposed(self, rows: list[Row], read_as: dict[str, str]) -> Frame:
        columns = zip(*rows, strict=True)
        return self.frame([pa.array(column, pa.string()) for column in columns], read_as)


def table_frames(
    rows: Callable[[], Iterable[Row]], hints: Hints, source: object, read_as: dict[str, str]
) -> Iterator[Frame]:
    """Of rows that are in memory, such as a sheet's. `rows` starts them anew."""

    def lay_out(start: int | None) -> tuple[Grid, None]:
        sample = islice(enumerate(rows(), 1), (start or 1) - 1, (start or 1) + SAMPLE_ROWS)
        return find_grid(list(sample), hints, source, is_pinned=bool(start)), None

    grid, _ = from_start_row(lay_out, hints)
    data = islice(enumerate(rows(), 1), grid.skipped, None)
    return trimmed(grid.frames(data, source, read_as), hints.keep_gaps)


def cell_text(cell: object) -> str:
    """A column of a sheet may mix types, so it is read as the text of a CSV file is."""
    if cell is None:
        return ""
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def from_start_row(
    lay_out: Callable[[int | None], tuple[Grid, More]], hints: Hints
) -> tuple[Grid, More]:
    """A file to score may lack the training file's titles, and must then lose no row."""
    if hints.start_row is None or hints.insist:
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


def find_grid(
    numbered: Sequence[Numbered], hints: Hints, source: object, is_pinned: bool = False
) -> Grid:
    """`is_pinned` says that the table starts at the first row that holds anything."""
    rows = [row for _, row in numbered]
    body = Body.of(rows, hints.missing)
    if not body.width:
        below = f" from row {hints.start_row} on" if is_pinned else ""
        raise InputError(f"{source} is empty{below}. Give a file with rows of data.")
    limits.check_columns(source, body.width)
    if is_pinned:
        index = next(index for index, row in enumerate(rows) if filled(row))
        has_header = is_header(rows[index], rows[index + 1 :], hints)
    else:
        index, has_header = titles.header_index(rows, body, hints)
    above = numbered[index - 1][0] if index else numbered[0][0] - 1 - _line_ends(rows[0])
    if not has_header:
        return Grid(column_names([""] * body.width), None, above, above, body)
    header, below = rows[index], rows[index + 1 :]
    if index and any(map(filled, below)):
        body = Body.of([header, *below], hints.missing)
    cells = [*header, *[""] * (body.width - len(header))]
    if len(header) == body.width - 1 and body.width - 1 in body.used:
        cells = ["", *header]  # R leaves its row names without a heading.
    units = titles.unit_rows(header, below, body)
    if units and titles.names_the_index(header, below[units - 1], body):
        cells[0] = below[units - 1][0]
    body = replace(body, width=len(cells))
    return Grid(column_names(cells), header, numbered[index + units][0], above, body, units > 0)


def _line_ends(row: Row) -> int:
    return len(re.findall(r"\r\n?|\n", "".join(row)))

"""Rows with too few or too many cells: a spreadsheet's habit is mended, and damage is refused."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from ....schemas.errors import InputError
from .column_types import filled
from .header import Row
from .trimming import MOST_NOTE_ROWS, rows_before_notes

Numbered = tuple[int, Row]
"""A row, after the number of its last line."""

OFTEN = 0.05
"""In this share of the rows, a column is often empty."""


class Padding:
    """A lone short row among full ones has lost a separator, which would shift its cells."""

    def __init__(self, width: int, named: int, may_pad: bool, source: object) -> None:
        """The columns after the first `named` have no heading: a separator trails the header."""
        self._width, self._may_pad, self._source = width, may_pad, source
        self._named = named
        self._usual: set[int] = set()
        """The counts of cells at which this file's rows are known to stop."""

    def fitted(self, rows: Sequence[Numbered]) -> list[Row]:
        """Each as wide as the table."""
        counts = Counter(len(row) for _, row in rows)
        for cells in counts.keys() - self._usual if self._may_pad else ():
            if cells < self._width and self._is_habit(cells, counts[cells], rows):
                self._usual.add(cells)
        if len(counts) == 1 < len(rows):
            self._usual.update(counts)  # Headings of several words, say. No cell is shifted.
        return [row if len(row) == self._width else self._fit(line, row) for line, row in rows]

    def fitted_last(self, rows: Sequence[Numbered], ends_within_line: bool) -> list[Row]:
        """The file's last rows, without notes below the table."""
        tail = [row for _, row in rows[-2 * MOST_NOTE_ROWS :]]
        kept = rows[: len(rows) - len(tail) + rows_before_notes(tail, self._width)]
        if ends_within_line and len(kept) == len(rows):
            *others, (line, last) = rows
            lengths = self._usual | {len(row) for _, row in others}
            if len(last) < self._named and len(last) not in lengths:
                raise self._refusal(line, last, "The file seems to be cut short.")
        return self.fitted(kept)

    def _is_habit(self, cells: int, count: int, rows: Sequence[Numbered]) -> bool:
        """The columns left off are often empty, or the short rows come in a run."""
        empty = sum(not filled(row[cells:]) for _, row in rows)
        if empty > max(1, len(rows) / 2) or (count > 1 and empty >= OFTEN * len(rows)):
            return True
        is_short = [len(row) == cells for _, row in rows]
        return sum(one and other for one, other in pairwise(is_short)) > 2

    def _fit(self, line: int, row: Row) -> Row:
        if filled(row[self._width :]) or (len(row) < self._named and len(row) not in self._usual):
            advice = (
                "Mend or remove that line, and put quotes around any cell that holds a separator."
            )
            raise self._refusal(line, row, advice)
        return [*row[: self._width], *[""] * (self._width - len(row))]

    def _refusal(self, line: int, row: Row, advice: str) -> InputError:
        return InputError(
            f"Line {line} of {self._source} has {len(row)} cells, but the table has "
            f"{self._width} columns. {advice}"
        )

"""Detects whether a row is a header, by comparing it with the columns below it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress, count, islice, pairwise, zip_longest

from ....schemas.dataset import MISSING_TOKENS
from ...cells.numbers import NO_NUMBER
from ...frame import ReadHints
from ...names import fold

Row = Sequence[str]

VOTING_ROWS = 50
VOTING_COLUMNS = 300

_NUMERIC = re.compile(r"[-+\u2212($€£¥. ]*\d[\d.,:/' \u00a0\u202fT+-]*(e[-+]?\d+)?[Z%)€ ]*", re.I)


NumberedRow = tuple[int, Row]
"""A row, after the number of its last line."""


@dataclass(frozen=True)
class ColumnSample:
    """What the later rows of a sample show about the columns, to compare the first rows with."""

    width: int
    used: frozenset[int]
    """The columns that hold anything."""
    numeric: tuple[int, ...]
    """Those of the first columns that hold numbers, dates or times."""
    blanks: frozenset[str]
    """The spellings of a missing number."""
    has_hashes: bool
    """Cells of the first column start with `#`, so that such a line is no comment."""

    @classmethod
    def of(cls, rows: Sequence[Row], missing: Sequence[str]) -> "ColumnSample":
        """Summarises the first rows of a table. `missing` has the user's missing tokens."""
        rows = [row for row in rows if any(map(str.strip, row))]
        # Titles and notes are narrow, and in a short file they may outnumber the rows.
        counts = Counter(map(len, rows))
        width = max(counts, key=lambda width: (counts[width] * width, width), default=0)
        later = [row for row in rows if len(row) == width]
        later = later[len(later) // 2 :]
        columns = list(islice(zip_longest(*later, fillvalue=""), width))
        blanks = frozenset(token.lower() for token in (*MISSING_TOKENS, *NO_NUMBER, *missing))
        numeric = []
        for index, column in enumerate(columns[:VOTING_COLUMNS]):
            cells = [cell for cell in column[-VOTING_ROWS:] if cell.strip().lower() not in blanks]
            if sum(map(looks_numeric, cells)) > len(cells) / 2:
                numeric.append(index)
        used = frozenset(index for index, cells in enumerate(columns) if any(map(str.strip, cells)))
        hashes = sum(row[0].startswith("#") and not row[0].startswith("# ") for row in later)
        return cls(width, used, tuple(numeric), blanks, hashes > len(later) / 10)

    def over_numbers(self, row: Row) -> tuple[list[str], int]:
        """The row's words in the numeric columns, and the count of its numbers there."""
        cells = [row[index].strip() for index in self.numeric if index < len(row)]
        cells = [cell for cell in cells if cell.lower() not in self.blanks]
        words = [cell for cell in cells if not looks_numeric(cell)]
        return words, len(cells) - len(words)

    def is_data(self, row: Row) -> bool:
        """Whether the row is as wide as the table, and has numbers where the table does."""
        words, numbers = self.over_numbers(row)
        return len(row) == self.width and numbers > 0 and not words

    def coverage(self, row: Row) -> float:
        """The share of the columns in use that the row fills. An index needs no heading."""
        needed = self.used - {0} or self.used
        return len(needed.intersection(filled(row))) / max(1, len(needed))


def filled(row: Row) -> list[int]:
    """The indices of the cells that are not blank."""
    return list(compress(count(), map(str.strip, row)))


def looks_numeric(cell: str) -> bool:
    """Whether the cell looks like a number, a date or a time, in any format."""
    return len(cell) < 40 and _NUMERIC.fullmatch(cell.strip()) is not None


def is_header(row: Row, below: Sequence[Row], hints: ReadHints) -> bool:
    """Whether the row names the columns of the rows below it."""
    if hints.header is not None:
        return hints.header
    if {fold(name) for name in hints.names if not looks_numeric(name)} & set(map(fold, row)):
        return True
    over_numbers, looks_like_data = [], []
    for index, cell in enumerate(map(str.strip, row[:VOTING_COLUMNS])):
        if cell.lower() in MISSING_TOKENS:
            continue
        cells = [other[index].strip() for other in below[:VOTING_ROWS] if index < len(other)]
        cells = [other for other in cells if other.lower() not in MISSING_TOKENS]
        if sum(map(looks_numeric, cells)) > len(cells) / 2 or (not cells and looks_numeric(cell)):
            over_numbers.append((cell, cells))
        else:
            looks_like_data.append(cell in cells or len(cell.split()) > 8)
    if sum(looks_numeric(cell) for cell, _ in over_numbers) > len(over_numbers) / 2:
        return not any(looks_like_data) and _are_numbered_headings(over_numbers)
    if over_numbers:
        return True
    if hints.expect_header is not None:
        return hints.expect_header
    return sum(looks_like_data) < len(looks_like_data) / 2


def _are_numbered_headings(columns: list[tuple[str, list[str]]]) -> bool:
    """Whether they are like 0, 1, 2, years or wavelengths: in order, and unlike the cells below."""
    try:
        pairs = [
            (_float(top), [*map(_float, cells)]) for top, cells in columns if looks_numeric(top)
        ]
    except ValueError:
        return False
    pairs = [(top, cells) for top, cells in pairs if cells]
    tops = [top for top, _ in pairs]
    if len(tops) < 2 or len({second > first for first, second in pairwise(tops)}) > 1:
        return False
    if tops == list(range(len(tops))) or (len(tops) > 2 and tops == list(range(1, len(tops) + 1))):
        return tops not in map(list, zip(*(cells for _, cells in pairs), strict=False))
    if _are_evenly_spaced(tops) and all(1800 <= top <= 2200 for top in tops):
        rows = zip(*(cells for _, cells in pairs), strict=False)
        return not any(_are_evenly_spaced(row) and abs(row[0] - tops[0]) < 99 for row in rows)
    return len(set(tops)) == len(tops) and all(
        len(cells) >= 10 and not 2 * min(cells) - max(cells) <= top <= 2 * max(cells) - min(cells)
        for top, cells in pairs
    )


def _are_evenly_spaced(numbers: Sequence[float]) -> bool:
    steps = {second - first for first, second in pairwise(numbers)}
    return len(steps) == 1 and (abs(*steps) == 1 or (len(numbers) > 2 and steps != {0}))


def _float(cell: str) -> float:
    return float(cell.replace(",", "."))

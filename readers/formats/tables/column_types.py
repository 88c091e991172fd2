"""What a table's later rows show of its columns, by which the rows above them are judged."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress, count, islice, zip_longest

from ....schemas.dataset import MISSING_TOKENS
from ...cells.numbers import NO_NUMBER
from .header import VOTING_COLUMNS, VOTING_ROWS, Row, is_numeric


@dataclass(frozen=True)
class Body:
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
    def of(cls, rows: Sequence[Row], missing: Sequence[str]) -> "Body":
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
            if sum(map(is_numeric, cells)) > len(cells) / 2:
                numeric.append(index)
        used = frozenset(index for index, cells in enumerate(columns) if any(map(str.strip, cells)))
        hashes = sum(row[0].startswith("#") and not row[0].startswith("# ") for row in later)
        return cls(width, used, tuple(numeric), blanks, hashes > len(later) / 10)

    def over_numbers(self, row: Row) -> tuple[list[str], int]:
        """The row's words in the numeric columns, and the count of its numbers there."""
        cells = [row[index].strip() for index in self.numeric if index < len(row)]
        cells = [cell for cell in cells if cell.lower() not in self.blanks]
        words = [cell for cell in cells if not is_numeric(cell)]
        return words, len(cells) - len(words)

    def is_data(self, row: Row) -> bool:
        """It is as wide as the table, and has numbers where the table does."""
        words, numbers = self.over_numbers(row)
        return len(row) == self.width and numbers > 0 and not words

    def coverage(self, row: Row) -> float:
        """The share of the columns in use that the row fills. An index needs no heading."""
        needed = self.used - {0} or self.used
        return len(needed.intersection(filled(row))) / max(1, len(needed))


def filled(row: Row) -> list[int]:
    """The places of the cells that hold something."""
    return list(compress(count(), map(str.strip, row)))

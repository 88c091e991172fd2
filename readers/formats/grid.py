"""Finding the table in rows of text: past any title, and with or without a header."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

import pyarrow as pa

from ...schemas.dataset import MISSING_TOKENS
from ...schemas.errors import InputError
from .. import limits
from ..frame import Frame, Hints
from ..names import column_names, fold, is_positional

Row = Sequence[str]

SAMPLE_ROWS = 200
MOST_TITLE_ROWS = 50
VOTING_COLUMNS = 300

_NUMERIC = re.compile(r"[-+\u2212($€£¥. ]*\d[\d.,:/' \u00a0\u202fT+-]*(e[-+]?\d+)?[Z%)€ ]*", re.I)


@dataclass(frozen=True)
class Grid:
    names: list[str]
    header: bool
    skipped: int
    """The rows before the first row of data."""

    def frame(self, columns: Iterable[pa.Array], read_as: dict[str, str]) -> Frame:
        read_as = {**read_as, "header": "yes" if self.header else "no"}
        if titles := self.skipped - self.header:
            read_as["rows above the table"] = str(titles)
        return Frame(
            dict(zip(self.names, columns, strict=True)), named=self.header, read_as=read_as
        )

    def frames(
        self, rows: Iterable[tuple[int, Row]], source: object, read_as: dict[str, str]
    ) -> Iterator[Frame]:
        """From rows of data, each with its line number."""
        most, held, size = limits.batch_rows(len(self.names)), [], 0
        for line, row in rows:
            text = "".join(row)
            if text.strip() or len(row) >= len(self.names):
                held.append(row if len(row) == len(self.names) else self._fit(row, line, source))
                size += len(text)
            if len(held) >= most or size >= limits.BATCH_BYTES:
                yield self._transposed(held, read_as)
                held, size = [], 0
        if held:
            yield self._transposed(held, read_as)

    def _transposed(self, rows: list[Row], read_as: dict[str, str]) -> Frame:
        columns = zip(*rows, strict=True)
        return self.frame((pa.array(column, pa.string()) for column in columns), read_as)

    def _fit(self, row: Row, line: int, source: object) -> Row:
        """Separators may trail a row, or fail to. Any other difference would shift cells."""
        width = len(self.names)
        lacking = self.names[len(row) :]
        if _filled(row[width:]) or (lacking and not (self.header and is_positional(lacking[0]))):
            raise InputError(
                f"Line {line} of {source} has {len(row)} cells, but the table has {width} columns. "
                "Mend or remove that line, and put quotes around any cell that holds a separator."
            )
        return [*row[:width], *[""] * len(lacking)]


def common_width(rows: Sequence[Row]) -> tuple[int, float]:
    """The commonest count of cells, and the share of rows that have it."""
    widths = Counter(len(row) for row in rows if _filled(row))
    width = max(widths, key=lambda width: (widths[width], width), default=0)
    return width, widths[width] / max(1, widths.total())


def find_grid(rows: Sequence[Row], hints: Hints, source: object) -> Grid:
    width, _ = common_width(rows)
    if not width:
        raise InputError(f"{source} is empty. Give a file with rows of data.")
    limits.check_columns(source, width)
    filled = [set(_filled(row)) for row in rows]
    used = set().union(*filled[len(rows) // 2 :]) & set(range(width))
    top = [index for index in range(len(rows)) if filled[index]][:MOST_TITLE_ROWS]
    first = next((index for index in top if len(filled[index]) > min(1, len(used) - 1)), top[0])
    # Past notes such as "Exported, 2024", a header names every column in use but an index.
    titles = takewhile(lambda index: len(filled[index]) <= max(2, len(used) / 2), top)
    candidates = top[: len(list(titles)) + 1]
    full = next((index for index in candidates if used - {0} <= filled[index]), first)
    for index in dict.fromkeys([full, first]):
        if _is_header(rows[index], rows[index + 1 :], hints):
            header = [*rows[index], *[""] * (width - len(rows[index]))]
            if len(rows[index]) == width - 1 and width - 1 in used:
                header = ["", *rows[index]]  # R leaves its row names without a heading.
            return Grid(column_names(header), header=True, skipped=index + 1)
    return Grid(column_names([""] * width), header=False, skipped=first)


def is_numeric(cell: str) -> bool:
    """Loosely: a number, a date or a time, in any spelling."""
    return len(cell) < 40 and _NUMERIC.fullmatch(cell.strip()) is not None


def _filled(row: Row) -> list[int]:
    return [index for index, cell in enumerate(row) if cell.strip()]


def _is_header(row: Row, below: Sequence[Row], hints: Hints) -> bool:
    if hints.header is not None:
        return hints.header
    known = {fold(name) for name in hints.names if not is_numeric(name)}
    if known & set(map(fold, row)):
        return True
    over_numbers, recurs = [], []
    for index, cell in enumerate(row[:VOTING_COLUMNS]):
        cells = [other[index].strip() for other in below[:50] if index < len(other)]
        cells = [other for other in cells if other.lower() not in MISSING_TOKENS]
        if cell.strip().lower() in MISSING_TOKENS:
            continue
        if sum(map(is_numeric, cells)) > len(cells) / 2 or (not cells and is_numeric(cell)):
            over_numbers.append(cell)
        else:
            recurs.append(cell.strip() in cells or len(cell.split()) > 8)
    if over_numbers:
        are_words = sum(map(is_numeric, over_numbers)) <= len(over_numbers) / 2
        counts_alone = _counts_up(row) and bool(below) and not any(map(_counts_up, below))
        return are_words or (counts_alone and not any(recurs))
    if hints.expect_header is not None:
        return hints.expect_header
    return sum(recurs) < len(recurs) / 2


def _counts_up(row: Row) -> bool:
    """As headings such as 0, 1, 2 or 2020, 2021, 2022 do."""
    numbers = [int(cell) for cell in row if cell.strip().isdecimal() and len(cell) < 10]
    is_rising = all(second == first + 1 for first, second in pairwise(numbers))
    return (
        len(numbers) >= max(2, sum(map(is_numeric, row)))
        and is_rising
        and (numbers[0] == 0 or len(numbers) > 2)
    )

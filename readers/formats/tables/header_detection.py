"""Finds a table's header, below any titles and above any units, from the columns under it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress, count, islice, pairwise, zip_longest

from ....schemas.dataset import MISSING_TOKENS
from ...cells.numbers import NO_NUMBER
from ...column_names import fold
from ...frame import ReadHints

Row = Sequence[str]

VOTING_ROWS = 50
VOTING_COLUMNS = 300

_NUMERIC = re.compile(r"[-+\u2212($€£¥. ]*\d[\d.,:/' \u00a0\u202fT+-]*(e[-+]?\d+)?[Z%)€ ]*", re.I)


NumberedRow = tuple[int, Row]
"""A row, after the number of its last line."""


MAX_TITLE_ROWS = 100
MAX_UNIT_ROWS = 3

_UNIT = re.compile(
    r"[\[({].*[\])}]|.*[%°/²³µ^$€£].*|-{3,}|in .*"
    r"|[kmcnuMGTPdh]?(m|g|s|l|L|V|A|W|Wh|J|N|Pa|Hz|B|bar|mol|t|K)[23]?"
    r"|(?i:deg ?[cfn]?|degrees?.*|sec(ond)?s?|min(ute)?s?|h|hrs?|hours?|days?|years?|pp[mb]|psi"
    r"|rpm|db|ft|lbs?|mph|kph|usd|eur|gbp|percent|tonnes|count|units?|utc|[cf]|yyyy.*|hh:mm.*)"
)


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


def header_index(rows: Sequence[Row], body: ColumnSample, hints: ReadHints) -> tuple[int, bool]:
    """The index of the table's first row, and whether that row is a header."""
    top = [index for index, row in enumerate(rows) if filled(row)][:MAX_TITLE_ROWS]
    if hints.header is not False:
        index = _header_by_names(rows, top, body, hints)
        index = _header_by_words(rows, top, body, hints) if index is None else index
        if index is not None:
            return index, True
    min_cells = min(1, len(body.used) - 1)
    first = next((index for index in top if len(filled(rows[index])) > min_cells), top[0])
    full = next((index for index in top if body.coverage(rows[index]) == 1), first)
    above = [rows[index] for index in top if index < full]
    is_set_apart = full > 0 and not filled(rows[full - 1])
    are_narrow = all(len(filled(row)) <= max(2, len(body.used) / 2) for row in above)
    are_worded = all(_is_title(row, body) for row in above)
    has_titles = is_set_apart or are_narrow or are_worded
    for index in dict.fromkeys([full, first] if has_titles else [first]):
        if is_header(rows[index], rows[index + 1 :], hints):
            return index, True
    is_data_above = sum(map(body.is_data, above)) > len(above) / 2
    return (full if are_worded or (is_set_apart and not is_data_above) else first), False


def unit_rows(header: Row, below: Sequence[Row], body: ColumnSample) -> int:
    """How many rows under the header describe the columns further."""
    last = 0
    for index, row in enumerate(below[: min(2 * MAX_UNIT_ROWS, len(below) - 1)]):
        if _are_units(row, below[index + 1 :], body) or names_the_index(header, row, body):
            last = index + 1
        elif filled(row):
            break
    return last


def names_the_index(header: Row, row: Row, body: ColumnSample) -> bool:
    """Whether the row only names the index, as pandas writes under headings of several levels."""
    is_lone_word = filled(row) == [0] and body.width > 2 and row[0].lower() not in body.blanks
    return is_lone_word and not looks_numeric(row[0]) and 0 in body.numeric and len(header) > 2


def _header_by_names(
    rows: Sequence[Row], top: list[int], body: ColumnSample, hints: ReadHints
) -> int | None:
    """The row with the most of the training data's names."""
    if not hints.expect_header:
        return None
    names = set(map(fold, hints.names))
    worded = {fold(name) for name in hints.names if not looks_numeric(name)}
    best, best_count = None, min(1, len(worded) - 1) if worded else 1
    for index, _ in _above_the_data(rows, top, body):
        cells = {fold(cell) for cell in rows[index] if cell.strip()}
        if cells == names and (worded or len(names) > 2):
            return index
        if len(cells & worded) > best_count:
            best, best_count = index, len(cells & worded)
    return best


def _header_by_words(
    rows: Sequence[Row], top: list[int], body: ColumnSample, hints: ReadHints
) -> int | None:
    """The best of the rows that have words where the table has numbers."""
    best = None
    for index, data_rows in _above_the_data(rows, top[:-1], body):
        row = rows[index]
        words, numbers = body.over_numbers(row)
        if len(words) <= numbers or body.coverage(row) <= 0.5:
            continue
        may_be_data = bool(numbers) or _recurs(row, rows[index + 1 :], body)
        if best is not None:
            if not may_be_data and _is_better_header(rows, index, best, body, bool(data_rows)):
                best = index
        elif not data_rows:
            best = index
        elif not may_be_data and hints.expect_header is not False:
            is_set_apart = not filled(rows[index - 1])
            best = index if is_set_apart or (len(body.used) > 1 and data_rows <= 2) else None
    if best is None or body.coverage(rows[best]) == 1:
        return best
    # Headings such as years are no words, and a title above them is not their header.
    full = next((i for i in top if i > best and body.coverage(rows[i]) == 1), None)
    if full is None or body.over_numbers(rows[full])[0]:
        return best
    return None if is_header(rows[full], rows[full + 1 :], ReadHints()) else best


def _above_the_data(
    rows: Sequence[Row], top: list[int], body: ColumnSample
) -> Iterator[tuple[int, int]]:
    """Each row that may still be a header, with the count of those so far that look like data."""
    data_rows = 0
    for index in top:
        yield index, data_rows
        data_rows += body.is_data(rows[index]) and body.coverage(rows[index]) > 0.5
        # In two columns, a title such as "Year, 2024" looks like data.
        if data_rows > (2 if len(body.used) > 2 else 10):
            return


def _is_better_header(
    rows: Sequence[Row], later: int, earlier: int, body: ColumnSample, is_after_data: bool
) -> bool:
    """Whether the later row is a better header, or as good a one after an empty row."""
    if rows[later] == rows[earlier] or _has_units(rows[later]):
        return False
    score, to_beat = _header_score(rows[later], body), _header_score(rows[earlier], body)
    # Where every row has an empty one after it, they set nothing apart.
    is_double_spaced = later == earlier + 2 and not filled(rows[later + 1])
    if not (filled(rows[later - 1]) or is_double_spaced):
        return score >= to_beat
    return score > to_beat and not is_after_data


def _header_score(row: Row, body: ColumnSample) -> tuple[float, ...]:
    """How well the row would do as a header."""
    cells = [cell.strip() for cell in row if cell.strip()]
    is_varied = len(set(cells)) > len(cells) * 0.7
    is_plain = not any(looks_numeric(cell) or cell.endswith(":") for cell in cells)
    return len(row) >= body.width - 1, is_varied, body.coverage(row), is_plain


def _recurs(row: Row, below: Sequence[Row], body: ColumnSample) -> bool:
    """Whether a word of the row is also a value of its column."""
    words = {
        index: cell
        for index, cell in enumerate(row[:VOTING_COLUMNS])
        if cell.strip().lower() not in body.blanks and not looks_numeric(cell)
    }
    others = (other for other in below if other != row and len(other) == len(row))
    return any(other[index] == cell for other in others for index, cell in words.items())


def _is_title(row: Row, body: ColumnSample) -> bool:
    words, numbers = body.over_numbers(row)
    is_narrow = len(row) != body.width and not looks_numeric(row[0])
    return is_narrow or len(words) > numbers


def _has_units(row: Row) -> bool:
    cells = [cell.strip() for cell in row if cell.strip()]
    return 2 * sum(_UNIT.fullmatch(cell) is not None for cell in cells) > len(cells)


def _are_units(row: Row, below: Sequence[Row], body: ColumnSample) -> bool:
    """Whether the row holds units. One invalid word in the first row of data does not."""
    words, numbers = body.over_numbers(row)
    cells = [row[index].strip() for index in filled(row)]
    if all(re.fullmatch(r"[-=: +]{3,}", cell) for cell in cells):
        return bool(cells)
    if set(cells) == {"-"}:  # Numbers without a unit, where other columns have not even a dash.
        return set(filled(row)) <= set(body.numeric) and len(cells) < len(body.used)
    if len(words) <= 2 * numbers or _recurs(row, below[MAX_UNIT_ROWS:] or below, body):
        return False
    if _has_units(words):
        return True
    has_text = bool(body.used.intersection(filled(row)).difference(body.numeric))
    lacks_text = len(body.used) > len(body.numeric) and not has_text
    return not numbers and len(below) > 2 and (lacks_text or len(set(words)) > 1)

"""Whether a row names the columns below it."""

import re
from collections.abc import Sequence
from itertools import pairwise

from ....schemas.dataset import MISSING_TOKENS
from ...frame import Hints
from ...names import fold

Row = Sequence[str]

VOTING_ROWS = 50
VOTING_COLUMNS = 300

_NUMERIC = re.compile(r"[-+\u2212($€£¥. ]*\d[\d.,:/' \u00a0\u202fT+-]*(e[-+]?\d+)?[Z%)€ ]*", re.I)


def is_numeric(cell: str) -> bool:
    """Loosely: a number, a date or a time, in any spelling."""
    return len(cell) < 40 and _NUMERIC.fullmatch(cell.strip()) is not None


def is_header(row: Row, below: Sequence[Row], hints: Hints) -> bool:
    if hints.header is not None:
        return hints.header
    if {fold(name) for name in hints.names if not is_numeric(name)} & set(map(fold, row)):
        return True
    over_numbers, looks_like_data = [], []
    for index, cell in enumerate(map(str.strip, row[:VOTING_COLUMNS])):
        if cell.lower() in MISSING_TOKENS:
            continue
        cells = [other[index].strip() for other in below[:VOTING_ROWS] if index < len(other)]
        cells = [other for other in cells if other.lower() not in MISSING_TOKENS]
        if sum(map(is_numeric, cells)) > len(cells) / 2 or (not cells and is_numeric(cell)):
            over_numbers.append((cell, cells))
        else:
            looks_like_data.append(cell in cells or len(cell.split()) > 8)
    if sum(is_numeric(cell) for cell, _ in over_numbers) > len(over_numbers) / 2:
        return not any(looks_like_data) and _are_numbered_headings(over_numbers)
    if over_numbers:
        return True
    if hints.expect_header is not None:
        return hints.expect_header
    return sum(looks_like_data) < len(looks_like_data) / 2


def _are_numbered_headings(columns: list[tuple[str, list[str]]]) -> bool:
    """Such as 0, 1, 2, or years, or wavelengths: in order, and unlike the numbers below."""
    try:
        pairs = [(_float(top), [*map(_float, cells)]) for top, cells in columns if is_numeric(top)]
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

"""What parts the cells in a text file's lines: a mark, several marks, spaces or their places."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...frame import Hints
from ...sources.files import suffix
from .column_types import Body
from .dialects import NO_SEPARATOR, SEPARATORS, Dialect, sample_rows
from .header import Row, is_numeric

MOST_ALIGNED_CHARACTERS = 2000

_MARKS = re.compile(r"[:|~^;!#$*@=%&<>\t¦§þ]+")
_SPACED_NUMBERS = re.compile(r" *-?[\d.]+( {2,}-?[\d.]+){2,} *")
_COLON_IN_A_VALUE = re.compile(r"(?<![\d.:])[012]?\d:[0-5]\d(?![\d.])|:[/ \\]|::|^(\w\w:){5}")


class Fit(NamedTuple):
    share: float
    """Of the rows that have `width` cells: of all, or of the later ones, past any titles."""
    overall: float
    """Of all the rows."""
    width: int


def sniff(sample: list[str], path: Path, hints: Hints) -> Dialect:
    """The dialect that gives the most lines the same count of cells."""
    is_plain_text = suffix(path) in (".txt", ".md")
    best = Dialect(NO_SEPARATOR, quoted=not is_plain_text)
    if is_plain_text and hints.kind == "text":
        return best
    text, best_fit = "".join(sample), Fit(0.8 * is_plain_text, 1, 1)
    for separator in [*list(SEPARATORS)[:-1], *_other_separators(sample)]:
        rows = _parsed(sample, Dialect(separator)) if separator in text else []
        fit = fit_of(rows)
        if (
            fit.width > 1
            and _beats(separator, fit, best.separator, best_fit)
            and _separates(separator, rows)
        ):
            best, best_fit = Dialect(separator), fit
    best_share = best_fit.share
    may_be_spaced = best.separator == "\t" or (best_share <= 0.8 and " " in text)
    if not may_be_spaced or hints.kind == "text":
        return best
    rows = _parsed(sample, Dialect(" "))
    share, _, width = fit_of(rows)
    if share < 1 and best.separator == NO_SEPARATOR and (aligned := _aligned(sample)):
        return aligned
    is_better = share > best_share and best_share <= 0.8
    if best.separator == "\t" and not is_better:
        is_better = share > 0.9 and _has_loose_tabs(_parsed(sample, best), rows)
    return Dialect(" ") if width > 1 and is_better and _spaces_separate(rows, share) else best


def _parsed(sample: list[str], dialect: Dialect) -> list[Row]:
    return [row for _, row in sample_rows(sample, dialect)]


def fit_of(rows: Sequence[Row]) -> Fit:
    """How well the rows keep to one count of cells."""
    widths = [len(row) for row in rows if any(map(str.strip, row)) and row[0][:2] != "# "]
    counts, found = Counter(widths), [Fit(0, 0, 0)]
    for part in [widths, widths[len(widths) // 2 :]] if len(widths) > 10 else [widths]:
        found += [
            Fit(count / len(part), counts[width] / len(widths), width)
            for width, count in Counter(part).items()
        ]
    return max(found)


def _beats(separator: str, fit: Fit, best: str, best_fit: Fit) -> bool:
    """A mark that is in every row but the header lies within one column's values."""
    if best == NO_SEPARATOR:
        return fit.share > best_fit.share
    if separator in SEPARATORS or best_fit.share <= 0.8:
        return fit.share + fit.overall > best_fit.share + best_fit.overall
    is_wider = separator != ":" and fit.width > best_fit.width and fit.overall >= best_fit.overall
    return best in separator or is_wider


def _other_separators(sample: list[str]) -> list[str]:
    """Marks such as `::` or `~|~` that nearly all the later lines hold equally often."""
    later = [line for line in sample[len(sample) // 2 :] if line.strip()][:50]
    marks = {mark for line in later[:3] for mark in _MARKS.findall(line)} - SEPARATORS.keys()
    found = []
    for mark in sorted(marks, key=lambda mark: (len(mark), mark))[:8] if len(later) > 1 else ():
        [(count, lines_with_it)] = Counter(line.count(mark) for line in later).most_common(1)
        if count and lines_with_it > 0.8 * len(later) and _may_separate(mark, sample, later[0]):
            found.append(mark)
    return found


def _may_separate(mark: str, sample: list[str], line: str) -> bool:
    if mark == ":":
        return line.count(" ") < 3 and not _COLON_IN_A_VALUE.search(line)
    # In `5%;`, or where `;;` is an empty cell, other places show the separator alone.
    within = [usual for usual in SEPARATORS if usual in mark]
    if any(usual in other.replace(mark, "") for usual in within for other in sample):
        return False
    return mark in _MARKS.findall(line) and (len(mark) > 1 or mark in "~^¦§þ")


def _separates(separator: str, rows: list[Row]) -> bool:
    """Commas also lie inside the numbers of a single column, and any mark inside its words."""
    body = [row for row in rows[1:] if row]
    if separator == "," and len(rows[0]) == 1:
        return not all(re.fullmatch(r"-?[\d.]+(,\d+)?", ",".join(row)) for row in body)
    if separator in SEPARATORS:
        return True
    # Under a lone heading, cells such as `a::1` are the values of one column.
    is_under_heading = len(rows[0]) == 1 and len(rows[1]) > 1
    return not is_under_heading or (
        not any(map(is_numeric, rows[1])) and any(map(is_numeric, body[len(body) // 2]))
    )


def _has_loose_tabs(by_tabs: list[Row], by_spaces: list[Row]) -> bool:
    """Tabs and spaces only lay the cells out: rows differ in their tabs, or a cell has numbers."""
    tabbed = {len(row) for row in by_tabs if len(row) > 1}
    is_uneven = len(tabbed) > 1 and len({len(row) for row in by_spaces if row}) == 1
    return is_uneven or any(_SPACED_NUMBERS.fullmatch(cell) for cell in by_tabs[len(by_tabs) // 2])


def _spaces_separate(rows: list[Row], share: float) -> bool:
    """They also lie between words, and between a date and its time."""
    body = [row for row in rows[1:] if row]
    if len(rows[0]) == 1 and fit_of(rows).width == 2:
        return False
    cells = [cell for row in body[-5:] for cell in row if cell]
    if sum(map(is_numeric, cells)) > len(cells) / 2:
        return True
    later = body[len(body) // 2 :]
    if share < 1 or len(later) < 3 or len({len(row) for row in later}) > 1 or len(rows[0]) == 1:
        return False
    columns = list(zip(*later, strict=True))
    # Sentences from a template differ in few of their words.
    is_varied = sum(len(set(column)) > 1 for column in columns) > len(columns) * 0.6
    return is_varied and any(all(map(is_numeric, column)) for column in columns)


def _aligned(sample: list[str]) -> Dialect | None:
    """Columns of fixed width, whose cells may hold spaces or be empty."""
    text = [line.rstrip() for line in sample if line.strip()]
    if len(text) < 5 or "\t" in "".join(text) or not all("  " in line for line in text[1:]):
        return None
    if (longest := max(map(len, text))) > MOST_ALIGNED_CHARACTERS:
        return None
    is_gap = np.all([np.array(list(line.ljust(longest))) == " " for line in text], axis=0)
    edges = np.flatnonzero(np.diff(np.concatenate([[True], is_gap, [True]])))
    starts, stops = edges[::2].tolist(), edges[1::2].tolist()
    has_heading = [bool(text[0][a:b].strip()) for a, b in zip(starts, stops, strict=True)]
    # One space beside a strip without a heading lies between the words of a cell.
    cuts = (
        (stop + start + 1) // 2
        for stop, start, headings in zip(stops, starts[1:], pairwise(has_heading), strict=False)
        if start - stop > 1 or all(headings)
    )
    dialect = Dialect(" ", cuts=tuple(cuts))
    return dialect if dialect.cuts and Body.of(_parsed(sample, dialect), ()).numeric else None

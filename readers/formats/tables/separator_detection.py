"""Detects what separates the cells of a text file, and splits its lines accordingly."""

import csv
import re
import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ....schemas.errors import InputError
from ... import limits
from ...frame import ReadHints
from ...sources.files import suffix
from .header_detection import ColumnSample, NumberedRow, Row, looks_numeric

# In order of preference: a file with both semicolons and commas has decimal commas.
SEPARATORS = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma", " ": "space"}
NO_SEPARATOR = "\x1f"
_FIELD_LIMIT_LOCK = threading.Lock()
_END = "\x1e"
_PLACEHOLDER = "\x1d"
"""Takes the place of a separator of several characters, which the `csv` module refuses."""


MAX_ALIGNED_CHARACTERS = 2000

_MARKS = re.compile(r"[:|~^;!#$*@=%&<>\t¦§þ]+")
_SPACED_NUMBERS = re.compile(r" *-?[\d.]+( {2,}-?[\d.]+){2,} *")
_COLON_IN_A_VALUE = re.compile(r"(?<![\d.:])[012]?\d:[0-5]\d(?![\d.])|:[/ \\]|::|^(\w\w:){5}")


@dataclass(frozen=True)
class Dialect:
    """How a text file separates and quotes its cells."""

    separator: str
    """A space stands for any run of spaces and tabs."""
    quoted: bool = True
    cuts: tuple[int, ...] = ()
    """The places between the columns, if they are aligned in place of being separated."""

    @property
    def name(self) -> str:
        """What `inspect` calls the separator."""
        if self.cuts:
            return "aligned columns"
        named = SEPARATORS.get(self.separator, repr(self.separator))
        return "none" if self.separator == NO_SEPARATOR else named

    @property
    def is_plain(self) -> bool:
        """Whether one byte separates the cells."""
        return len(self.separator.encode()) == 1 and self.separator != " "

    def rows(self, text: Iterable[str], source: object, skipped: int = 0) -> Iterator[NumberedRow]:
        """Each row with the number of its last line. `skipped` lines came before `text`."""
        if self.cuts:
            return self._aligned(text, source, skipped)
        if self.separator == " ":
            text = (line.replace("\t", " ").strip(" \r\n") + "\n" for line in text)
        if len(self.separator) == 1:
            return self._parsed(text, self.separator, source, skipped)
        text = (line.replace(self.separator, _PLACEHOLDER) for line in text)
        return (
            (line, [cell.replace(_PLACEHOLDER, self.separator) for cell in row])
            for line, row in self._parsed(text, _PLACEHOLDER, source, skipped)
        )

    def _parsed(
        self, text: Iterable[str], separator: str, source: object, skipped: int
    ) -> Iterator[NumberedRow]:

        reader = csv.reader(
            chain(text, [_END]),
            delimiter=separator,
            skipinitialspace=True,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
        )
        line = skipped
        try:
            while (row := _next_row(reader)) is not None:
                if row and row[-1].endswith(_END):
                    if row != [_END]:
                        raise csv.Error("a quote is never closed")
                    return
                line = skipped + reader.line_num
                yield line, row
        except csv.Error as error:
            message = f"Cannot read line {line + 1} of {source}: {error}. Mend it."
            raise InputError(message) from None

    def _aligned(self, text: Iterable[str], source: object, skipped: int) -> Iterator[NumberedRow]:
        for number, line in enumerate(text, skipped + 1):
            if any(len(line[cut - 1 : cut + 1].strip()) == 2 for cut in self.cuts):
                raise InputError(
                    f"{source} has aligned columns, but line {number} runs across two of them. "
                    "Save the table as CSV."
                )
            cells = [line[start:stop].strip() for start, stop in pairwise((0, *self.cuts, None))]
            yield number, cells if line.strip() else []


def _next_row(reader: Iterator[list[str]]) -> list[str] | None:
    """The `csv` module's limit on a cell is the whole process's, so it is raised only meanwhile."""
    with _FIELD_LIMIT_LOCK:
        before = csv.field_size_limit(limits.ROW_BYTES)
        try:
            return next(reader, None)
        finally:
            csv.field_size_limit(before)


def sample_rows(sample: list[str], dialect: Dialect, skipped: int = 0) -> Iterator[NumberedRow]:
    """The rows of a file's first lines, up to any that cannot be parsed."""
    try:
        yield from dialect.rows(sample, "the sample", skipped)
    except InputError:
        return  # The sample may end inside quotes. A true fault is named when it is read.


class Consistency(NamedTuple):
    """How well a dialect splits the sample into rows of one width."""

    share: float
    """The share of rows with `width` cells: among all, or among the later ones, past any titles."""
    overall: float
    """That share among all the rows."""
    width: int


def detect_dialect(sample: list[str], path: Path, hints: ReadHints) -> Dialect:
    """The dialect that gives the most lines of the sample the same count of cells."""
    is_plain_text = suffix(path) in (".txt", ".md")
    best = Dialect(NO_SEPARATOR, quoted=not is_plain_text)
    if is_plain_text and hints.kind == "text":
        return best
    text, best_score = "".join(sample), Consistency(0.8 * is_plain_text, 1, 1)
    for separator in [*list(SEPARATORS)[:-1], *_other_separators(sample)]:
        rows = _rows(sample, Dialect(separator)) if separator in text else []
        score = consistency(rows)
        is_better = score.width > 1 and _is_better(separator, score, best.separator, best_score)
        if is_better and _separates(separator, rows):
            best, best_score = Dialect(separator), score
    best_share = best_score.share
    may_be_spaced = best.separator == "\t" or (best_share <= 0.8 and " " in text)
    if not may_be_spaced or hints.kind == "text":
        return best
    rows = _rows(sample, Dialect(" "))
    share, _, width = consistency(rows)
    if share < 1 and best.separator == NO_SEPARATOR and (aligned := _aligned(sample)):
        return aligned
    is_better = share > best_share and best_share <= 0.8
    if best.separator == "\t" and not is_better:
        is_better = share > 0.9 and _has_loose_tabs(_rows(sample, best), rows)
    return Dialect(" ") if width > 1 and is_better and _spaces_separate(rows, share) else best


def _rows(sample: list[str], dialect: Dialect) -> list[Row]:
    return [row for _, row in sample_rows(sample, dialect)]


def consistency(rows: Sequence[Row]) -> Consistency:
    """How well the rows keep to one count of cells."""
    widths = [len(row) for row in rows if any(map(str.strip, row)) and row[0][:2] != "# "]
    counts, found = Counter(widths), [Consistency(0, 0, 0)]
    for part in [widths, widths[len(widths) // 2 :]] if len(widths) > 10 else [widths]:
        found += [
            Consistency(count / len(part), counts[width] / len(widths), width)
            for width, count in Counter(part).items()
        ]
    return max(found)


def _is_better(separator: str, score: Consistency, best: str, best_score: Consistency) -> bool:
    """A mark that is in every row but the header lies within one column's values."""
    if best == NO_SEPARATOR:
        return score.share > best_score.share
    if separator in SEPARATORS or best_score.share <= 0.8:
        return score.share + score.overall > best_score.share + best_score.overall
    is_wider = score.width > best_score.width and score.overall >= best_score.overall
    return best in separator or (is_wider and separator != ":")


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
    """Whether the mark separates cells. It may lie inside the values of a single column."""
    body = [row for row in rows[1:] if row]
    if separator == "," and len(rows[0]) == 1:
        return not all(re.fullmatch(r"-?[\d.]+(,\d+)?", ",".join(row)) for row in body)
    if separator in SEPARATORS:
        return True
    # Under a lone heading, cells such as `a::1` are the values of one column.
    is_under_heading = len(rows[0]) == 1 and len(rows[1]) > 1
    return not is_under_heading or (
        not any(map(looks_numeric, rows[1])) and any(map(looks_numeric, body[len(body) // 2]))
    )


def _has_loose_tabs(by_tabs: list[Row], by_spaces: list[Row]) -> bool:
    """Whether tabs only align the cells: their count varies, or one cell has several numbers."""
    tabbed = {len(row) for row in by_tabs if len(row) > 1}
    is_uneven = len(tabbed) > 1 and len({len(row) for row in by_spaces if row}) == 1
    return is_uneven or any(_SPACED_NUMBERS.fullmatch(cell) for cell in by_tabs[len(by_tabs) // 2])


def _spaces_separate(rows: list[Row], share: float) -> bool:
    """Whether spaces separate cells. They also lie between words, and after a date."""
    body = [row for row in rows[1:] if row]
    if len(rows[0]) == 1 and consistency(rows).width == 2:
        return False
    cells = [cell for row in body[-5:] for cell in row if cell]
    if sum(map(looks_numeric, cells)) > len(cells) / 2:
        return True
    later = body[len(body) // 2 :]
    if share < 1 or len(later) < 3 or len({len(row) for row in later}) > 1 or len(rows[0]) == 1:
        return False
    columns = list(zip(*later, strict=True))
    # Sentences from a template differ in few of their words.
    is_varied = sum(len(set(column)) > 1 for column in columns) > len(columns) * 0.6
    return is_varied and any(all(map(looks_numeric, column)) for column in columns)


def _aligned(sample: list[str]) -> Dialect | None:
    """The dialect of columns of fixed width, whose cells may hold spaces or be empty."""
    text = [line.rstrip() for line in sample if line.strip()]
    if len(text) < 5 or "\t" in "".join(text) or not all("  " in line for line in text[1:]):
        return None
    if (longest := max(map(len, text))) > MAX_ALIGNED_CHARACTERS:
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
    return dialect if dialect.cuts and ColumnSample.of(_rows(sample, dialect), ()).numeric else None

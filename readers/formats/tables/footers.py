"""Drops what follows a table's data, such as totals and notes, and its empty rows."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from ...cells import arrow
from ...cells.arrow import compute
from ...frame import Frame
from .header_detection import Row, filled, looks_numeric

MAX_NOTE_ROWS = 50

_TOTAL = re.compile(r"\s*((grand )?totals?|sum):?\s*", re.IGNORECASE)
_NOTE = re.compile(
    r"\s*((data )?(sources?|notes?|footnotes?|quelle)\s*(:|$)|©|\*+ ?\w|\(?\d+ (rows?|records?)\b"
    r"|(copyright|generated|exported|printed|downloaded|last updated|end of)\b.{3})",
    re.IGNORECASE,
)


def without_footer(
    frames: Iterable[Frame], keep_gaps: bool, ends_file: bool = True
) -> Iterator[Frame]:
    """Yields the frames without empty rows and, if they end the file, without its footer.

    `keep_gaps` keeps the empty rows that have data after them.
    """
    tail: list[Frame] = []  # The last frame with data, and the empty ones since.
    end = 0  # Of the data in the first of them.
    for frame in frames:
        kept = has_data(frame)
        if kept.any():
            yield from tail
            tail = [frame if keep_gaps else frame.where(kept)]
            end = int(np.flatnonzero(kept)[-1]) + 1 if keep_gaps else len(tail[0])
        elif keep_gaps:
            tail.append(frame)
    if not ends_file:
        yield from tail
    elif end:
        yield _without_totals(_without_notes(tail[0].rows(0, end)))


def rows_before_notes(rows: Sequence[Row], width: int) -> int:
    """How many of a table's last rows come before the notes below it."""
    start = len(rows)
    while start > max(1, len(rows) - MAX_NOTE_ROWS) and _is_sparse_row(rows[start - 1], width):
        start -= 1
    notes = (index for index in range(start, len(rows)) if _is_note(rows[index], rows[:start]))
    end = next(notes, len(rows)) if width > 1 else len(rows)
    while end < len(rows) and end and not filled(rows[end - 1]):
        end -= 1
    return end


def may_be_footer(last: Row, width: int) -> bool:
    """Whether a file's last row could be a note or a total."""
    return _is_sparse_row(last, width) or _TOTAL.fullmatch(last[filled(last)[0]]) is not None


def _is_sparse_row(row: Row, width: int) -> bool:
    places = filled(row)
    if len(places) <= 1 or (len(row) != width and not any(map(looks_numeric, row))):
        return True
    is_marked = _NOTE.match(row[places[0]]) is not None
    return is_marked and (len(row) != width or len(places) == 2 < width)


def _is_note(row: Row, above: Sequence[Row]) -> bool:
    """Whether the row starts as notes do, or is a sentence in a column that has none."""
    if not (places := filled(row)):
        return False
    cells = [other[places[0]] for other in above if places[0] < len(other)]
    if sum(map(_word_count, cells)) >= 3 * len(cells) or row[places[0]] in cells:
        return False
    if _NOTE.match(row[places[0]]):
        return not any(map(_NOTE.match, cells))
    text = " ".join(row)
    if sum(map(looks_numeric, cells)) > len(cells) / 2:
        return _word_count(text) > 1
    return _word_count(text) > 2 and len(text.strip()) > 1.5 * max(map(len, cells))


def _word_count(text: str) -> int:
    return len(re.findall(r"[^\W\d_]{2,}", text))


def has_data(frame: Frame) -> np.ndarray:
    """Which rows are not empty."""
    kept = np.full(len(frame), False)
    for column in frame.columns.values():
        kept |= arrow.to_mask(compute.match_substring_regex(column, r"[^\s\p{Z}]"))
        if kept.all():
            break
    return kept


def _without_notes(frame: Frame) -> Frame:
    columns = list(frame.columns.values())
    if not _is_sparse_row([cells[-1].as_py() or "" for cells in columns], len(columns)):
        return frame
    tail = (cells[-2 * MAX_NOTE_ROWS :].fill_null("").to_pylist() for cells in columns)
    rows = list(zip(*tail, strict=True))
    notes = len(rows) - rows_before_notes(rows, len(columns))
    read_as = {**frame.read_as, "rows below the table": str(notes)}
    return replace(frame.rows(0, len(frame) - notes), read_as=read_as) if notes else frame


def _without_totals(frame: Frame) -> Frame:
    """A last row that starts with "Total", unlike any above it, sums the table up."""
    if len(frame) < 2:
        return frame
    column = next(cells for cells in frame.columns.values() if (cells[-1].as_py() or "").strip())
    start = column[-1].as_py()
    if _TOTAL.fullmatch(start) and start not in column[:-1].to_pylist():
        read_as = frame.read_as | {"totals": "left out"}
        return replace(frame.rows(0, len(frame) - 1), read_as=read_as)
    return frame

"""Finding a text file's dialect from its first lines, past any comments above them."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, takewhile
from pathlib import Path

import numpy as np

from ..files import encoding_of, lines, open_bytes, suffix
from ..frame import Hints
from .body import Body, filled
from .dialects import NO_SEPARATOR, SEPARATORS, Dialect, sample_rows
from .grid import SAMPLE_ROWS
from .header import Row, is_header, is_numeric
from .ragged import Numbered

MOST_COMMENT_LINES = 10_000

_COMMENT = re.compile(r"(#+|%+|//+|!) ?")
_MARKS = re.compile(r"[:|~^;!#$*@=%&<>\t¦§þ]+")
_SPACED_NUMBERS = re.compile(r" *-?[\d.]+( {2,}-?[\d.]+){2,} *")
_COLON_IN_A_VALUE = re.compile(r"(?<![\d.:])[012]?\d:[0-5]\d(?![\d.])|:[/ \\]|::|^(\w\w:){5}")


def is_table(path: Path, hints: Hints) -> bool:
    """And not a document."""
    _, numbered = sampled(first_lines(path, encoding_of(path, hints.encoding)), path, hints)
    rows = [row for _, row in numbered]
    width, share = _common_width(rows)
    return len(rows) > 2 and width > 1 and share > 0.9 and any(map(is_numeric, rows[-1]))


def first_lines(path: Path, encoding: str, start_row: int = 1) -> list[str]:
    """Enough to reach well into the table."""
    sample, above, size = [], 0, 0
    for line in lines(open_bytes(path), encoding, path):
        is_comment = above == len(sample) < MOST_COMMENT_LINES and _is_comment(line)
        above += is_comment or len(sample) < start_row - 1
        sample.append(line)
        size += len(line) * (len(sample) >= start_row)
        if len(sample) >= above + SAMPLE_ROWS or (size > 1 << 20 and len(sample) > start_row + 4):
            break
    return sample


def sampled(
    start: list[str], path: Path, hints: Hints, start_row: int | None = None
) -> tuple[Dialect, list[Numbered]]:
    """The dialect, and the first rows that are no comments."""
    skipped = (start_row or 1) - 1
    comments = 0 if start_row else len(list(takewhile(_is_comment, start)))
    if 0 < comments < len(start) and hints.kind != "text":
        dialect = _sniff(start[comments:], path, hints)
        numbered = list(sample_rows(start[comments:], dialect, comments))
        body = Body.of([row for _, row in numbered], hints.missing)
        if (body.width > 1 or body.numeric) and not body.has_hashes:
            return dialect, _with_header(start[:comments], numbered, dialect, body, hints)
    sample = start[skipped : skipped + SAMPLE_ROWS]
    dialect = _sniff(sample, path, hints)
    return dialect, list(sample_rows(sample, dialect, skipped))


def _is_comment(line: str) -> bool:
    return not line.strip() or _COMMENT.match(line) is not None


def _with_header(
    comments: list[str], numbered: list[Numbered], dialect: Dialect, body: Body, hints: Hints
) -> list[Numbered]:
    """The last comment may be the header, as NumPy writes it, or a row that starts with `#`."""
    index = max((index for index, line in enumerate(comments) if line.strip()), default=0)
    line, rows = comments[index], [row for _, row in numbered]
    is_own_mark = dialect.separator != " " and not re.match(
        r"\S+ (?!of )", line.split(dialect.separator)[0]
    )
    found = list(sample_rows([line if is_own_mark else _COMMENT.sub("", line, 1)], dialect, index))
    if not (found and len(found[0][1]) >= body.width and filled(found[0][1])):
        return numbered
    row = found[0][1]
    if is_own_mark and body.is_data(row):
        return [*found, *numbered]
    has_header_below = bool(body.numeric) and is_header(rows[0], rows[1:], Hints(names=hints.names))
    is_named = len(filled(row)) == len(filled(row[: body.width])) >= len(body.used)
    is_heading = (body.numeric or is_own_mark) and body.width > 1 and is_header(row, rows, hints)
    is_sentence = dialect.separator == " " and re.search(r"[.:,](\s|$)", line)
    return (
        [*found, *numbered]
        if is_named and is_heading and not (has_header_below or is_sentence)
        else numbered
    )


def _sniff(sample: list[str], path: Path, hints: Hints) -> Dialect:
    is_plain_text = suffix(path) in (".txt", ".md")
    best, best_share = Dialect(NO_SEPARATOR, quoted=not is_plain_text), 0.8 * is_plain_text
    if is_plain_text and hints.kind == "text":
        return best
    text, others = "".join(sample), _other_separators(sample)
    longer = [other for other in others if len(other) > 1]
    for separator in dict.fromkeys([*longer, *list(SEPARATORS)[:-1], *others]):
        if separator in text and not (separator == ":" and best_share > 0.8):
            rows = _parsed(sample, Dialect(separator))
            width, share = _common_width(rows)
            if width > 1 and share > best_share and _separates(separator, rows):
                best, best_share = Dialect(separator), share
    may_be_spaced = best.separator == "\t" or (best_share <= 0.8 and " " in text)
    if not may_be_spaced or hints.kind == "text":
        return best
    rows = _parsed(sample, Dialect(" "))
    width, share = _common_width(rows)
    if share < 1 and best.separator == NO_SEPARATOR and (aligned := _aligned(sample)):
        return aligned
    is_better = share > best_share and best_share <= 0.8
    if best.separator == "\t" and not is_better:
        is_better = share > 0.9 and _has_loose_tabs(_parsed(sample, best), rows)
    return Dialect(" ") if width > 1 and is_better and _spaces_separate(rows, share) else best


def _parsed(sample: list[str], dialect: Dialect) -> list[Row]:
    return [row for _, row in sample_rows(sample, dialect)]


def _common_width(rows: Sequence[Row]) -> tuple[int, float]:
    """The commonest count of cells, and the share of rows that have it. Titles do not count."""
    widths = [len(row) for row in rows if any(map(str.strip, row)) and row[0][:2] != "# "]
    found = [(0.0, 0)]
    for part in [widths, widths[len(widths) // 2 :]] if len(widths) > 10 else [widths]:
        found += [(count / len(part), width) for width, count in Counter(part).items()]
    share, width = max(found)
    return width, share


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
    if len(set(mark)) == 1 and mark[0] in SEPARATORS:
        # Else these are empty cells, as a header or another row shows.
        return not any(mark[0] in other.replace(mark, "") for other in sample)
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
    if len(rows[0]) == 1 and _common_width(rows)[0] == 2:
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
    longest = max(map(len, text))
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

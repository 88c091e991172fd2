"""A text file's first rows, past any comments above them."""

import re
from itertools import takewhile
from pathlib import Path

from ...frame import Hints
from ...sources.files import encoding_of, lines, open_bytes
from .column_types import Body, filled
from .dialects import Dialect, sample_rows
from .grid import SAMPLE_ROWS
from .header import is_header, is_numeric
from .ragged import Numbered
from .separators import fit_of, sniff

MOST_COMMENT_LINES = 10_000

_COMMENT = re.compile(r"(#+|%+|//+|!) ?")


def is_table(path: Path, hints: Hints) -> bool:
    """And not a document."""
    _, numbered = sampled(first_lines(path, encoding_of(path, hints.encoding)), path, hints)
    rows = [row for _, row in numbered]
    share, _, width = fit_of(rows)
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
        dialect = sniff(start[comments:], path, hints)
        numbered = list(sample_rows(start[comments:], dialect, comments))
        body = Body.of([row for _, row in numbered], hints.missing)
        if (body.width > 1 or body.numeric) and not body.has_hashes:
            return dialect, _with_header(start[:comments], numbered, dialect, body, hints)
    sample = start[skipped : skipped + SAMPLE_ROWS]
    dialect = sniff(sample, path, hints)
    return dialect, list(sample_rows(sample, dialect, skipped))


def _is_comment(line: str) -> bool:
    return not line.strip() or _COMMENT.match(line) is not None


def _with_header(
    comments: list[str], numbered: list[Numbered], dialect: Dialect, body: Body, hints: Hints
) -> list[Numbered]:
    """The last comment may be the header, as NumPy writes it, or a row that starts with `#`."""
    index = max((index for index, line in enumerate(comments) if line.strip()), default=0)
    line, rows = comments[index], [row for _, row in numbered]
    # `# a,b` has a comment's mark. `#,a`, `# of a,b` and `% a,b` have a heading's own.
    first_cell = line.split(dialect.separator)[0]
    has_mark = dialect.separator == " " or re.match(r"#+ (?!of )", first_cell) is not None
    found = list(sample_rows([_COMMENT.sub("", line, 1) if has_mark else line], dialect, index))
    row = found[0][1] if found else []
    if len(row) < body.width or not filled(row):
        return numbered
    if not has_mark and body.is_data(row):
        return [*found, *numbered]
    is_sentence = dialect.separator == " " and re.search(r"[.:,](\s|$)", line) is not None
    if has_mark and (is_sentence or len(filled(row)) > body.width or body.coverage(row) < 1):
        return numbered
    # Where all cells are words, the row below may only seem to be a header.
    has_header_below = (has_mark or bool(body.numeric)) and is_header(rows[0], rows[1:], Hints())
    return [*found, *numbered] if is_header(row, rows, hints) and not has_header_below else numbered

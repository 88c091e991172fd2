"""How a text file separates and quotes its cells."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from ...schemas.errors import InputError
from .. import limits
from ..files import encoding_of, lines, open_bytes, suffix
from ..frame import Hints
from .grid import SAMPLE_ROWS, common_width
from .header import Row, is_numeric

# In order of preference: a file with both semicolons and commas has decimal commas.
SEPARATORS = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma", " ": "space"}
NO_SEPARATOR = "\x1f"
_END = "\x1e"


@dataclass(frozen=True)
class Dialect:
    separator: str
    quoted: bool = True

    def rows(self, text: Iterable[str], source: object) -> Iterator[tuple[int, Row]]:
        """Each row with the number of its last line."""
        csv.field_size_limit(limits.ROW_BYTES)
        reader = csv.reader(
            chain(text, [_END]),
            delimiter=self.separator,
            skipinitialspace=True,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
        )
        line = 0
        try:
            for row in reader:
                if row and row[-1].endswith(_END):
                    if row != [_END]:
                        raise csv.Error("a quote is never closed")
                    return
                line = reader.line_num
                yield line, row
        except csv.Error as error:
            raise InputError(
                f"Cannot read line {line + 1} of {source}: {error}. Mend it."
            ) from None


def is_table(path: Path, hints: Hints) -> bool:
    sample = first_lines(path, encoding_of(path, hints.encoding))
    rows = _parsed(sample, sniff(sample, path, hints))
    width, share = common_width(rows)
    return len(rows) > 2 and width > 1 and share > 0.9 and any(map(is_numeric, rows[-1]))


def first_lines(path: Path, encoding: str) -> list[str]:
    sample, size = [], 0
    for line in lines(open_bytes(path), encoding, path):
        sample.append(line)
        size += len(line)
        if len(sample) >= SAMPLE_ROWS or (size > 1 << 20 and len(sample) > 5):
            break
    return sample


def sample_rows(sample: list[str], dialect: Dialect) -> Iterator[tuple[int, Row]]:
    try:
        yield from dialect.rows(sample, "the sample")
    except InputError:
        return  # The sample may end inside quotes. A true fault is named when it is read.


def _parsed(sample: list[str], dialect: Dialect) -> list[Row]:
    return [row for _, row in sample_rows(sample, dialect)]


def sniff(sample: list[str], path: Path, hints: Hints) -> Dialect:
    is_plain_text = suffix(path) in (".txt", ".md")
    best, best_share = Dialect(NO_SEPARATOR, quoted=not is_plain_text), 0.8 * is_plain_text
    if is_plain_text and hints.kind == "text":
        return best
    for separator in SEPARATORS:
        if not any(separator in line for line in sample) or (separator == " " and best_share > 0.8):
            continue
        rows = _parsed(sample, Dialect(separator))
        width, share = common_width(rows)
        if width > 1 and share > best_share and _separates(separator, rows):
            best, best_share = Dialect(separator), share
    return best


def _separates(separator: str, rows: list[Row]) -> bool:
    """Spaces also lie between words, and commas inside the numbers of a single column."""
    body = [row for row in rows[1:] if row]
    if separator == " ":
        cells = [cell for row in body[-5:] for cell in row if cell]
        is_one_column = len(rows[0]) == 1 and common_width(rows)[0] == 2
        return not is_one_column and sum(map(is_numeric, cells)) > len(cells) / 2
    if separator == "," and len(rows[0]) == 1:
        return not all(re.fullmatch(r"-?[\d.]+(,\d+)?", ",".join(row)) for row in body)
    return True

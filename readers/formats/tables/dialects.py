"""How a text file separates and quotes its cells."""

import csv
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise

from ....schemas.errors import InputError
from ... import limits
from .ragged import Numbered

# In order of preference: a file with both semicolons and commas has decimal commas.
SEPARATORS = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma", " ": "space"}
NO_SEPARATOR = "\x1f"
_END = "\x1e"
_STAND_IN = "\x1d"
"""Takes the place of a separator of several characters, which the `csv` module refuses."""


@dataclass(frozen=True)
class Dialect:
    separator: str
    """A space stands for any run of spaces and tabs."""
    quoted: bool = True
    cuts: tuple[int, ...] = ()
    """The places between the columns, if they are aligned in place of being separated."""

    @property
    def name(self) -> str:
        if self.cuts:
            return "aligned columns"
        named = SEPARATORS.get(self.separator, repr(self.separator))
        return "none" if self.separator == NO_SEPARATOR else named

    @property
    def is_plain(self) -> bool:
        """One byte parts the cells."""
        return len(self.separator.encode()) == 1 and self.separator != " "

    def rows(self, text: Iterable[str], source: object, skipped: int = 0) -> Iterator[Numbered]:
        """Each row with the number of its last line. `skipped` lines came before `text`."""
        if self.cuts:
            return self._aligned(text, source, skipped)
        if self.separator == " ":
            text = (line.replace("\t", " ").strip(" \r\n") + "\n" for line in text)
        if len(self.separator) == 1:
            return self._parsed(text, self.separator, source, skipped)
        text = (line.replace(self.separator, _STAND_IN) for line in text)
        return (
            (line, [cell.replace(_STAND_IN, self.separator) for cell in row])
            for line, row in self._parsed(text, _STAND_IN, source, skipped)
        )

    def _parsed(
        self, text: Iterable[str], separator: str, source: object, skipped: int
    ) -> Iterator[Numbered]:
        csv.field_size_limit(limits.ROW_BYTES)
        reader = csv.reader(
            chain(text, [_END]),
            delimiter=separator,
            skipinitialspace=True,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
        )
        line = skipped
        try:
            for row in reader:
                if row and row[-1].endswith(_END):
                    if row != [_END]:
                        raise csv.Error("a quote is never closed")
                    return
                line = skipped + reader.line_num
                yield line, row
        except csv.Error as error:
            raise InputError(
                f"Cannot read line {line + 1} of {source}: {error}. Mend it."
            ) from None

    def _aligned(self, text: Iterable[str], source: object, skipped: int) -> Iterator[Numbered]:
        for number, line in enumerate(text, skipped + 1):
            if any(len(line[cut - 1 : cut + 1].strip()) == 2 for cut in self.cuts):
                raise InputError(
                    f"{source} has aligned columns, but line {number} runs across two of them. "
                    "Save the table as CSV."
                )
            cells = [line[start:stop].strip() for start, stop in pairwise((0, *self.cuts, None))]
            yield number, cells if line.strip() else []


def sample_rows(sample: list[str], dialect: Dialect, skipped: int = 0) -> Iterator[Numbered]:
    try:
        yield from dialect.rows(sample, "the sample", skipped)
    except InputError:
        return  # The sample may end inside quotes. A true fault is named when it is read.

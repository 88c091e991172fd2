"""Evidence about one column, gathered over all its rows in bounded memory."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ...schemas.dataset import MISSING_TOKENS
from ...schemas.reading import Form
from ..cells import images, numbers, quantities, texts, vectors
from ..cells.image_paths import Locator
from ..cells.numeric_dates import DAY
from ..cells.quantities import STYLES, Readings
from ..cells.texts import compute
from ..cells.values import UNSPACED
from ..formats.folders import IMAGE_SUFFIXES
from ..frame import Column, Frame
from ..sources.files import is_file
from ..splitting.splits import split_index

# Scripts without spaces have about a word to every two characters.
_WORD = rf"[{UNSPACED}]{{1,2}}|[^\s{UNSPACED}]*[^\PL{UNSPACED}][^\s{UNSPACED}]*"

EXAMPLES = 50
FEW = 20
"""Up to this many different values, a column says little about itself and is a category."""
MOST_STRAYS = 5
MOST_COUNTED = 2000


class Cell(NamedTuple):
    place: str
    value: object


def missing_tokens(column: Column) -> set[str]:
    """The usual spellings of a missing cell that are among its strings."""
    cells = texts.to_arrow(column)
    words = texts.distinct(cells)[0].to_pylist() if texts.is_text(cells) else []
    return {word.lower() for word in words if word}.intersection(MISSING_TOKENS)


class Profile:
    def __init__(self, name: str, missing: Sequence[str], sample_size: int, is_code: bool) -> None:
        """`is_code` says that the column may be a category though it holds only numbers."""
        self.name = name
        self.present = 0
        self.forms: Counter[Form] = Counter()
        """How many cells are numbers, dates or times, in any style."""
        self.fits: Counter[str] = Counter()
        """How many cells each style can read."""
        self.strays: dict[str, Cell] = {}
        """The first cell that each style cannot read."""
        self.stray_words: dict[Form, set[str]] = {form: set() for form in STYLES}
        """The cells that are not of each form, up to one more than `MOST_STRAYS`."""
        self.ambiguous: dict[str, Cell] = {}
        """The first number or date that its two styles read differently."""
        self.low, self.high = np.inf, -np.inf
        self.unit = ""
        self.whole = True
        self.whole_days = True
        self.zero_padded = False
        self.zone: str | None = None
        """Of typed dates."""
        self.has_durations = False
        self.tokens: set[str] = set()
        """The strings such as `NA` that a format with nulls holds, in lower case."""
        self.counts: Counter[str] | None = Counter()
        """Of the values of what may be a category, until there are too many."""
        self.splits: set[int | None] = set()
        """The splits that the cells name, with None for any other value."""
        self.vector_sizes: set[int] = set()
        self.holds_images = False
        self.unreadable = False
        self._missing = missing
        self._is_code = is_code
        self._room = sample_size
        self._first_cells: list[pa.Array] = []
        self._numbers: list[np.ndarray] = [np.empty(0)]
        self._words: list[pa.Array] = [pa.array([], pa.string())]

    def add(self, frame: Frame) -> None:
        cells = texts.to_arrow(frame.columns[self.name])
        if cells.null_count == len(cells):
            return
        if (lists := vectors.lists(cells)) is not None:
            self.vector_sizes.update(np.unique(vectors.lengths(lists)).tolist())
        elif texts.is_bytes(cells) and images.is_image(cells.drop_null()[0].as_py()):
            self.holds_images = True
        elif pa.types.is_nested(cells.type) or not texts.is_decodable(cells):
            self.unreadable = True
        else:
            self._add_cells(cells, frame)

    @cached_property
    def numbers(self) -> np.ndarray:
        """The numbers among the first cells."""
        return np.concatenate(self._numbers)

    @cached_property
    def words(self) -> pa.Array:
        """The other cells among the first."""
        return pa.concat_arrays(self._words)

    @cached_property
    def examples(self) -> list[str]:
        """Some different cells, as they are written."""
        cells = pa.concat_arrays([texts.trimmed(part) for part in self._first_cells])
        return cells.unique()[:EXAMPLES].to_pylist()

    @cached_property
    def word_counts(self) -> np.ndarray:
        """How often each different one of `words` occurs."""
        return self.words.value_counts().field("counts").to_numpy()

    @cached_property
    def distinct(self) -> int:
        return len(np.unique(self.numbers)) + len(self.word_counts)

    @property
    def distinct_share(self) -> float:
        return self.distinct / (len(self.numbers) + len(self.words))

    @property
    def words_per_cell(self) -> float:
        counts = compute.count_substring_regex(self.words[:1000], _WORD)
        return compute.mean(counts).as_py() or 0

    def _add_cells(self, cells: pa.Array, frame: Frame) -> None:
        if not self.present and texts.is_text(cells):
            self.unit = numbers.common_unit(cells)
        found = quantities.readings(numbers.without_unit(cells, self.unit), self._missing)
        present = ~found.blank
        if frame.declared.strings and np.count_nonzero(found.blank) > cells.null_count:
            self.tokens |= missing_tokens(cells.filter(pa.array(found.blank)))
        if not (count := int(present.sum())):
            return
        self.present += count
        self.zone = self.zone or getattr(cells.type, "tz", None)
        self.has_durations |= found.has_durations
        nothing = np.full(len(cells), np.nan)
        for form, styles in STYLES.items():
            if styles[0] in found.by_style:
                self._add_form(form, found, cells, frame)
                continue
            if not found.by_style:
                self._add_strays(form, present, cells)
            if not all(style in self.strays for style in styles):
                stray = self._first(present, cells, frame)
                self.strays = dict.fromkeys(styles, stray) | self.strays
        point, comma = (found.by_style.get(mark, nothing) for mark in STYLES["number"])
        values = np.where(np.isnan(point), comma, point)
        is_number = present & ~np.isnan(values)
        if is_number.any():
            self._add_numbers(values[is_number], cells)
        has_words = is_number.sum() < count and not pa.types.is_temporal(cells.type)
        self._is_code = self._is_code or self.zero_padded or has_words
        if self._is_code and self.counts is not None:
            self._count(cells.filter(pa.array(present)), self.counts)
        if self.whole_days and (dates := found.by_style.get("day-first")) is not None:
            self.whole_days = not (np.fmax(dates, found.by_style["month-first"]) % DAY > 0).any()
        if None not in self.splits:
            names = [""] if is_number.any() else texts.distinct(cells)[0][:9].to_pylist()
            self.splits.update(map(split_index, names))
        if self._room > 0:
            first = np.flatnonzero(present)[: self._room]
            self._room -= len(first)
            if sum(map(len, self._first_cells)) < EXAMPLES:
                self._first_cells.append(cells.take(first[:: max(1, len(first) // 200)]))
            self._numbers.append(values[first[is_number[first]]])
            if not is_number[first].all():
                self._add_words(texts.trimmed(cells.take(first[~is_number[first]])), frame)

    def _add_form(self, form: Form, found: Readings, cells: pa.Array, frame: Frame) -> None:
        present = np.count_nonzero(~found.blank)
        unread = ~found.blank
        for style in STYLES[form]:
            faults = ~found.blank & np.isnan(found.by_style[style])
            unread &= faults
            self.fits[style] += present - np.count_nonzero(faults)
            if style not in self.strays and faults.any():
                self.strays[style] = self._first(faults, cells, frame)
        self.forms[form] += present - np.count_nonzero(unread)
        self._add_strays(form, unread, cells)
        one, other = found.by_style[STYLES[form][0]], found.by_style[STYLES[form][-1]]
        if form not in self.ambiguous and (differs := (one < other) | (one > other)).any():
            self.ambiguous[form] = self._first(differs, cells, frame)

    def _add_strays(self, form: Form, which: np.ndarray, cells: pa.Array) -> None:
        known = self.stray_words[form]
        if len(known) <= MOST_STRAYS and texts.is_text(cells) and which.any():
            words = cells.filter(pa.array(which)).unique()[: MOST_STRAYS + 1]
            known.update(texts.trimmed(words).to_pylist())

    def _count(self, cells: pa.Array, counts: Counter[str]) -> None:
        words, indices = texts.distinct(cells)
        if len(words) <= MOST_COUNTED:
            for word, count in zip(words.to_pylist(), np.bincount(indices).tolist(), strict=True):
                counts[word[:50]] += count
        if max(len(words), len(counts)) > MOST_COUNTED:
            self.counts = None

    def _first(self, which: np.ndarray, cells: pa.Array, frame: Frame) -> Cell:
        index = int(which.argmax())
        return Cell(frame.place(self.name, index), cells[index].as_py())

    def _add_numbers(self, values: np.ndarray, cells: pa.Array) -> None:
        self.low, self.high = min(self.low, values.min()), max(self.high, values.max())
        self.whole = self.whole and bool((values == np.floor(values)).all())
        if self.whole and texts.is_text(cells) and not self.zero_padded:
            starts_with_zero = compute.starts_with(compute.ascii_ltrim_whitespace(cells), "0")
            if texts.flags(starts_with_zero).sum() > np.count_nonzero(values == 0):
                self.zero_padded = bool(texts.matches(cells, r"^\s*0\d+\s*$").any())

    def _add_words(self, words: pa.Array, frame: Frame) -> None:
        if len(self._words) == 1:
            names = [name for name in words[:20].to_pylist() if len(name) < 4096]
            paths = (name for name in names if name.lower().endswith(IMAGE_SUFFIXES))
            locator, table = Locator(), frame.origin(0).path
            self.holds_images = any(is_file(locator.locate(path, table)) for path in paths)
        self._words.append(compute.utf8_slice_codeunits(words, 0, 200))

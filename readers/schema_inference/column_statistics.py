"""The statistics of one column, gathered over all its rows in bounded memory."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa

from ...schemas.dataset import MISSING_TOKENS
from ...schemas.reading import ValueType
from ..cells import arrow, images, numbers, parsing
from ..cells.arrow import compute
from ..cells.images import IMAGE_SUFFIXES, Locator
from ..cells.numeric_dates import DAY
from ..cells.parsing import STYLES, Parsed
from ..cells.values import UNSPACED
from ..frame import Column, Frame
from ..sources.files import is_file
from ..splitting.splits import split_index

# Scripts without spaces have about a word to every two characters.
_WORD = rf"[{UNSPACED}]{{1,2}}|[^\s{UNSPACED}]*[^\PL{UNSPACED}][^\s{UNSPACED}]*"

EXAMPLES = 50
FEW_VALUES = 20
"""With up to this many different values, a column of words is a category and not an id."""
MAX_INVALID_VALUES = 5
MAX_COUNTED_VALUES = 2000


def missing_tokens(column: Column) -> set[str]:
    """The default missing tokens, such as `na`, that are among the column's strings."""
    cells = arrow.to_arrow(column)
    words = arrow.factorize(cells)[0].to_pylist() if arrow.is_text(cells) else []
    return {word.lower() for word in words if word}.intersection(MISSING_TOKENS)


class ColumnStatistics:
    """Counts over all the cells of a column, and a sample of the first ones."""

    def __init__(self, name: str, missing: Sequence[str], sample_size: int, is_code: bool) -> None:
        """`is_code` says that the column may be a category though it holds only numbers."""
        self.name = name
        self.present = 0
        self.type_counts: Counter[ValueType] = Counter()
        """How many cells are numbers, dates or times, in any style."""
        self.style_counts: Counter[str] = Counter()
        """How many cells each style can read."""
        self.first_invalid: dict[str, tuple[str, object]] = {}
        """The place and the value of the first cell that each style cannot read."""
        self.invalid_values: dict[ValueType, set[str]] = defaultdict(set)
        """The cells that are not of each type, up to one more than `MAX_INVALID_VALUES`."""
        self.ambiguous: dict[str, tuple[str, object]] = {}
        """The first number or date that its two styles read differently."""
        self.low, self.high = np.inf, -np.inf
        self.unit = ""
        self.whole = True
        self.whole_days = True
        self.zero_padded = False
        self.zone: str | None = None
        """The time zone of an Arrow timestamp column."""
        self.has_durations = False
        self.tokens: set[str] = set()
        """The strings such as `NA` that a format with nulls holds, in lower case."""
        self.counts: Counter[str] | None = Counter()
        """How often each value of a possible category occurs. None once there are too many."""
        self.splits: set[int | None] = set()
        """The splits that the cells name, with None for any other value."""
        self.vector_sizes: set[int] = set()
        self.holds_images = False
        self.unreadable = False
        self._missing = missing
        self._is_code = is_code
        self._sample_room = sample_size
        self._first_cells: list[pa.Array] = []
        self._numbers: list[np.ndarray] = [np.empty(0)]
        self._words: list[pa.Array] = [pa.array([], pa.string())]

    def add(self, frame: Frame) -> None:
        """Adds this frame's cells of the column."""
        cells = arrow.to_arrow(frame.columns[self.name])
        if cells.null_count == len(cells):
            return
        if (lists := parsing.as_lists(cells)) is not None:
            self.vector_sizes.update(np.unique(parsing.list_lengths(lists)).tolist())
        elif arrow.is_bytes(cells) and images.is_image(cells.drop_null()[0].as_py()):
            self.holds_images = True
        elif pa.types.is_nested(cells.type) or not arrow.is_decodable(cells):
            self.unreadable = True
        else:
            self._add_cells(cells, frame)

    @cached_property
    def numbers(self) -> np.ndarray:
        """The numbers in the sample."""
        return np.concatenate(self._numbers)

    @cached_property
    def words(self) -> pa.Array:
        """The cells in the sample that are not numbers."""
        return pa.concat_arrays(self._words)

    @cached_property
    def examples(self) -> list[str]:
        """Some different cells, as they are written."""
        cells = pa.concat_arrays([arrow.trimmed(part) for part in self._first_cells])
        return cells.unique()[:EXAMPLES].to_pylist()

    @cached_property
    def word_counts(self) -> np.ndarray:
        """How often each different one of `words` occurs."""
        return self.words.value_counts().field("counts").to_numpy()

    @cached_property
    def distinct(self) -> int:
        """How many different values the sample has."""
        return len(np.unique(self.numbers)) + len(self.word_counts)

    @property
    def distinct_share(self) -> float:
        """That count as a share of the sample's size."""
        return self.distinct / (len(self.numbers) + len(self.words))

    @property
    def words_per_cell(self) -> float:
        """The mean count of words in a cell of text."""
        counts = compute.count_substring_regex(self.words[:1000], _WORD)
        return compute.mean(counts).as_py() or 0

    def _add_cells(self, cells: pa.Array, frame: Frame) -> None:
        if not self.present and arrow.is_text(cells):
            self.unit = numbers.common_unit(cells)
        parsed = parsing.parse_all_styles(numbers.without_unit(cells, self.unit), self._missing)
        present = ~parsed.blank
        if frame.metadata.strings and np.count_nonzero(parsed.blank) > cells.null_count:
            self.tokens |= missing_tokens(cells.filter(pa.array(parsed.blank)))
        if not (count := int(present.sum())):
            return
        self.present += count
        self.zone = self.zone or getattr(cells.type, "tz", None)
        self.has_durations |= parsed.has_durations
        all_nan = np.full(len(cells), np.nan)
        for type_, styles in STYLES.items():
            if styles[0] in parsed.by_style:
                self._add_type(type_, parsed, cells, frame)
                continue
            if not parsed.by_style:
                self._add_invalid(type_, present, cells)
            if not all(style in self.first_invalid for style in styles):
                cell = self._first(present, cells, frame)
                self.first_invalid = dict.fromkeys(styles, cell) | self.first_invalid
        point, comma = (parsed.by_style.get(mark, all_nan) for mark in STYLES["number"])
        values = np.where(np.isnan(point), comma, point)
        is_number = present & ~np.isnan(values)
        if is_number.any():
            self._add_numbers(values[is_number], cells)
        has_words = is_number.sum() < count and not pa.types.is_temporal(cells.type)
        self._is_code = self._is_code or self.zero_padded or has_words
        if self._is_code and self.counts is not None:
            self._count(cells.filter(pa.array(present)), self.counts)
        if self.whole_days and (dates := parsed.by_style.get("day-first")) is not None:
            self.whole_days = not (np.fmax(dates, parsed.by_style["month-first"]) % DAY > 0).any()
        if None not in self.splits:
            names = [""] if is_number.any() else arrow.factorize(cells)[0][:9].to_pylist()
            self.splits.update(map(split_index, names))
        if self._sample_room > 0:
            first = np.flatnonzero(present)[: self._sample_room]
            self._sample_room -= len(first)
            if sum(map(len, self._first_cells)) < EXAMPLES:
                self._first_cells.append(cells.take(first[:: max(1, len(first) // 200)]))
            self._numbers.append(values[first[is_number[first]]])
            if not is_number[first].all():
                self._add_words(arrow.trimmed(cells.take(first[~is_number[first]])), frame)

    def _add_type(self, type_: ValueType, parsed: Parsed, cells: pa.Array, frame: Frame) -> None:
        present = np.count_nonzero(~parsed.blank)
        unread = ~parsed.blank
        for style in STYLES[type_]:
            invalid = ~parsed.blank & np.isnan(parsed.by_style[style])
            unread &= invalid
            self.style_counts[style] += present - np.count_nonzero(invalid)
            if style not in self.first_invalid and invalid.any():
                self.first_invalid[style] = self._first(invalid, cells, frame)
        self.type_counts[type_] += present - np.count_nonzero(unread)
        self._add_invalid(type_, unread, cells)
        one, other = parsed.by_style[STYLES[type_][0]], parsed.by_style[STYLES[type_][-1]]
        if type_ not in self.ambiguous and (differs := (one < other) | (one > other)).any():
            self.ambiguous[type_] = self._first(differs, cells, frame)

    def _add_invalid(self, type_: ValueType, which: np.ndarray, cells: pa.Array) -> None:
        known = self.invalid_values[type_]
        if len(known) <= MAX_INVALID_VALUES and arrow.is_text(cells) and which.any():
            words = cells.filter(pa.array(which)).unique()[: MAX_INVALID_VALUES + 1]
            known.update(arrow.trimmed(words).to_pylist())

    def _count(self, cells: pa.Array, counts: Counter[str]) -> None:
        words, indices = arrow.factorize(cells)
        if len(words) <= MAX_COUNTED_VALUES:
            for word, count in zip(words.to_pylist(), np.bincount(indices).tolist(), strict=True):
                counts[word[:50]] += count
        if max(len(words), len(counts)) > MAX_COUNTED_VALUES:
            self.counts = None

    def _first(self, which: np.ndarray, cells: pa.Array, frame: Frame) -> tuple[str, object]:
        index = int(which.argmax())
        return frame.place(self.name, index), cells[index].as_py()

    def _add_numbers(self, values: np.ndarray, cells: pa.Array) -> None:
        self.low, self.high = min(self.low, values.min()), max(self.high, values.max())
        self.whole = self.whole and bool((values == np.floor(values)).all())
        if self.whole and arrow.is_text(cells) and not self.zero_padded:
            starts_with_zero = compute.starts_with(compute.ascii_ltrim_whitespace(cells), "0")
            if arrow.to_mask(starts_with_zero).sum() > np.count_nonzero(values == 0):
                self.zero_padded = bool(arrow.matches(cells, r"^\s*0\d+\s*$").any())

    def _add_words(self, words: pa.Array, frame: Frame) -> None:
        if len(self._words) == 1:
            names = [name for name in words[:20].to_pylist() if len(name) < 4096]
            paths = (name for name in names if name.lower().endswith(IMAGE_SUFFIXES))
            locator, table = Locator(), frame.origin(0).path
            self.holds_images = any(is_file(locator.locate(path, table)) for path in paths)
        self._words.append(compute.utf8_slice_codeunits(words, 0, 200))

"""Parses a column as numbers, dates, times or vectors, in each style that it may have."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from ...schemas.errors import InputError
from ...schemas.reading import ColumnFormat, ValueType
from ..column_names import quote
from ..frame import Frame
from . import arrow, dates, numbers
from .arrow import compute
from .numeric_dates import detect_format, to_seconds

_PARSERS = {"number": numbers.parse_numbers, "date": dates.parse_dates, "time": dates.parse_times}
STYLES: dict[ValueType, tuple[str, ...]] = {
    "number": (".", ","),
    "date": ("day-first", "month-first"),
    "time": ("time",),
}
"""The styles of each type, which are its decimal marks or its date orders."""


_BRACKETED = r"^\[\s*[-+\d.eE]+(,\s*[-+\d.eE]+)+\s*\]$"


@dataclass(frozen=True)
class Parsed:
    """A column's values in every style, each as float64 [rows]."""

    blank: np.ndarray
    """Which cells are missing, however the others are read."""
    by_style: dict[str, np.ndarray]
    """NaN where a style cannot read a cell. A style that reads none may be left out."""
    has_durations: bool = False


def parse_all_styles(
    cells: pa.Array,
    missing: Sequence[str],
    value_types: Collection[ValueType] = STYLES,
    are_durations: bool = False,
) -> Parsed:
    """Parses the cells in every style of these types. Each different text is parsed once."""
    if numbers.is_typed(cells):
        return _same_in_all_styles(numbers.floats(cells), "number")
    if pa.types.is_temporal(cells.type):
        seconds = dates.temporal_seconds(cells)
        if pa.types.is_duration(cells.type):
            return replace(_same_in_all_styles(seconds, "number"), has_durations=True)
        return _same_in_all_styles(seconds, "time" if pa.types.is_time(cells.type) else "date")
    if arrow.is_text(cells) and "number" in value_types and (plain := numbers.parse_plain(cells)):
        values, bare = plain
        by_style = {".": values, ",": numbers.plain_with_comma(values, bare)}
        return Parsed(~np.isfinite(values), by_style)
    text, indices = arrow.factorize(cells)
    blank = arrow.is_missing(text, (*numbers.NO_NUMBER, *missing))
    is_short = arrow.to_mask(compute.less(compute.binary_length(text), 80))
    candidates = ~blank & is_short & arrow.matches(text, r"\d")
    by_style, written = {}, text.filter(pa.array(candidates))
    for value_type in value_types if candidates.any() else ():
        found = _PARSERS[value_type](written)
        if value_type == "number" and np.isnan(found["."]).any():
            are_durations = are_durations or dates.has_durations(written)
            if are_durations:
                seconds = dates.parse_durations(written)
                found = {style: np.fmax(values, seconds) for style, values in found.items()}
        for style, values in found.items():
            by_value = np.full(len(text), np.nan)
            by_value[candidates] = values
            by_style[style] = by_value[indices]
            blank |= np.isinf(by_value)
        if value_type == "number" and not all(np.isnan(values).any() for values in found.values()):
            break
    return Parsed(blank[indices], by_style, are_durations)


def _same_in_all_styles(values: np.ndarray, value_type: ValueType) -> Parsed:
    return Parsed(~np.isfinite(values), dict.fromkeys(STYLES[value_type], values))


def parse_column(
    frame: Frame, name: str, format_: ColumnFormat, missing: Sequence[str]
) -> np.ndarray:
    """A column as float64 [rows], with NaN for missing cells.

    The style that reads the most of its cells is used, and the training data's breaks a tie.

    Raises:
        InputError: A cell is invalid, or the order of its day and month is ambiguous.
    """

    def check(wrong: np.ndarray, problem: str) -> None:
        if wrong.any():
            row = int(wrong.argmax())
            raise InputError(f"{quote(cells[row].as_py())} in {frame.place(name, row)} {problem}")

    type_ = format_.form
    cells = numbers.without_unit(arrow.to_arrow(frame.columns[name]), format_.unit)
    if numbers.is_typed(cells) or (pa.types.is_boolean(cells.type) and type_ == "number"):
        typed = numbers.floats(cells)
        return to_seconds(typed, format_.stamp) if type_ == "date" else typed
    if format_.style == "." and arrow.is_text(cells) and (plain := numbers.parse_plain(cells)):
        return plain[0]
    if type_ == "date" and (numeric := _numeric_dates(cells, format_, missing)) is not None:
        return to_seconds(numeric, format_.stamp)
    if type_ == "number" and arrow.is_text(cells):
        cells = _booleans_as_numbers(cells)
    found = parse_all_styles(cells, missing, [type_], format_.duration)
    all_nan = np.full(len(cells), np.nan)
    by_style = {style: found.by_style.get(style, all_nan) for style in STYLES[type_]}
    invalid = {style: np.isnan(values) & ~found.blank for style, values in by_style.items()}
    best = min(by_style, key=lambda style: (invalid[style].sum(), style != format_.style))
    check(invalid[best], f"is not a {type_}. Correct or empty it.")
    for style, values in by_style.items():
        if format_.style is None and not invalid[style].any():
            differs = (values != by_style[best]) & ~found.blank
            check(differs, "could have its day or its month first. Write dates as year-month-day.")
    if type_ == "number" and arrow.is_text(cells):
        return numbers.with_infinities(by_style[best], cells)
    return _in_utc(by_style[best], cells, format_.zone)


def _booleans_as_numbers(cells: pa.Array) -> pa.Array:
    if not arrow.matches(cells, r"(?i)^\s*(true|false)").any():
        return cells
    for word, number in ("false", "0"), ("true", "1"):
        cells = compute.replace_substring_regex(cells, rf"(?i)^\s*{word}\s*$", number)
    return cells


def _in_utc(seconds: np.ndarray, cells: pa.Array, zone: str | None) -> np.ndarray:
    """Dates without a zone of their own are in that of the training data."""
    if zone is None or zone == "UTC" or getattr(cells.type, "tz", None):
        return seconds
    has_own = arrow.is_text(cells) and arrow.matches(cells, dates.TIME_WITH_ZONE)
    return np.where(has_own, seconds, dates.from_wall_clock(seconds, zone))


def _numeric_dates(
    cells: pa.Array, format_: ColumnFormat, missing: Sequence[str]
) -> np.ndarray | None:
    """The cells as numbers, if they are all numbers that stand for dates."""
    if not arrow.is_text(cells) or arrow.matches(cells[:10], r"\d[-/:]\d").any():
        return None
    found = parse_all_styles(cells, missing, ["number"])
    for values in found.by_style.values():
        if not np.isnan(values[~found.blank]).any() and (format_.stamp or detect_format(values)):
            return values
    return None


def as_lists(cells: pa.Array) -> pa.Array | None:
    """The cells as lists of numbers, if they are such lists or the text of them."""
    if arrow.is_text(cells):
        first = next((cell.as_py() for cell in cells.drop_null()[:100] if cell.as_py()), "")
        if not first.startswith("["):
            return None
        text = arrow.trimmed(cells)
        blank = arrow.is_missing(text, ())
        if not (blank | arrow.matches(text, _BRACKETED)).all():
            return None
        bare = compute.replace_substring_regex(text, r"[][\s+]", "")
        cells = compute.split_pattern(compute.if_else(blank, None, bare), ",")
        try:
            numbers.floats(cells.flatten())
        except pa.ArrowInvalid:
            return None
        return cells
    is_list = type(cells) in (pa.ListArray, pa.LargeListArray, pa.FixedSizeListArray)
    return cells if is_list and numbers.is_typed(cells.flatten()) else None


def list_lengths(cells: pa.Array) -> np.ndarray:
    """The length of each list, with 0 for a null."""
    return compute.list_value_length(cells).fill_null(0).to_numpy()


def parse_vectors(frame: Frame, name: str, size: int) -> np.ndarray:
    """A column of lists as float64 [rows, size], with NaN for a missing cell."""
    cells = arrow.to_arrow(frame.columns[name])
    result = np.full((len(cells), size), np.nan)
    if (found := as_lists(cells)) is not None:
        filled, wrong = list_lengths(found) == size, ~np.isin(list_lengths(found), (0, size))
        result[filled] = numbers.floats(found.filter(pa.array(filled)).flatten()).reshape(-1, size)
    else:
        wrong = ~arrow.is_missing(arrow.trimmed(cells), ["[]"])
    if wrong.any():
        place = frame.place(name, int(wrong.argmax()))
        raise InputError(f"The cell in {place} is not a list of {size} numbers. Mend or empty it.")
    return result

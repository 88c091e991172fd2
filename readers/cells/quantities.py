"""Every way to read a column as numbers, dates or times, and the choice among them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from ...schemas.errors import InputError
from ...schemas.reading import Form, Spelling
from ..frame import Column, Frame
from ..names import quote
from . import dates, durations, numbers, texts, time_zones
from .numeric_dates import stamp_of, to_seconds
from .texts import compute

STYLES: dict[Form, tuple[str, ...]] = {
    "number": (".", ","),
    "date": ("day-first", "month-first"),
    "time": ("time",),
}


@dataclass(frozen=True)
class Readings:
    blank: np.ndarray
    """Which cells are missing, however the others are read."""
    by_style: dict[str, np.ndarray]
    """NaN where a style cannot read a cell. A style that reads none may be left out."""
    has_durations: bool = False


def readings(
    cells: pa.Array,
    missing: Sequence[str],
    forms: Collection[Form] = STYLES,
    are_durations: bool = False,
) -> Readings:
    if numbers.is_typed(cells):
        return _alike(numbers.floats(cells), "number")
    if pa.types.is_duration(cells.type):
        return replace(_alike(dates.typed(cells), "number"), has_durations=True)
    if pa.types.is_temporal(cells.type):
        return _alike(dates.typed(cells), "time" if pa.types.is_time(cells.type) else "date")
    if texts.is_text(cells) and "number" in forms and (plain := numbers.plain(cells)):
        values, bare = plain
        by_style = {".": values, ",": numbers.plain_with_comma(values, bare)}
        return Readings(~np.isfinite(values), by_style)
    text, indices = texts.distinct(cells)
    blank = texts.is_among(text, (*numbers.NO_NUMBER, *missing))
    is_short = texts.flags(compute.less(compute.binary_length(text), 80))
    candidates = ~blank & is_short & texts.matches(text, r"\d")
    by_style, written = {}, text.filter(pa.array(candidates))
    for form in forms if candidates.any() else ():
        is_read = False
        found = _READERS[form](written)
        if form == "number" and np.isnan(found["."]).any():
            are_durations = are_durations or durations.are_among(written)
            if are_durations:
                seconds = durations.seconds(written)
                found = {style: np.fmax(values, seconds) for style, values in found.items()}
        for style, values in found.items():
            spread = np.full(len(text), np.nan)
            spread[candidates] = values
            by_style[style] = spread[indices]
            blank |= np.isinf(spread)
            is_read |= not np.isnan(values).any()
        if is_read and form == "number":
            break
    return Readings(blank[indices], by_style, are_durations)


_READERS = {
    "number": numbers.readings,
    "date": dates.readings,
    "time": lambda text: {"time": dates.times(text)},
}


def _alike(values: np.ndarray, form: Form) -> Readings:
    return Readings(~np.isfinite(values), dict.fromkeys(STYLES[form], values))


def parse(frame: Frame, name: str, spelling: Spelling, missing: Sequence[str]) -> np.ndarray:
    """The column as float64. Its own cells settle its style, or else the training data's did."""
    cells = numbers.without_unit(texts.to_arrow(frame.columns[name]), spelling.unit)
    if numbers.is_typed(cells) or (pa.types.is_boolean(cells.type) and spelling.form == "number"):
        typed = numbers.floats(cells)
        return to_seconds(typed, spelling.stamp) if spelling.form == "date" else typed
    if spelling.style == "." and texts.is_text(cells) and (plain := numbers.plain(cells)):
        return plain[0]
    if spelling.form == "date" and (stamps := _stamps(cells, spelling, missing)) is not None:
        return to_seconds(stamps, spelling.stamp)
    if spelling.form == "number" and texts.is_text(cells):
        cells = _truths_as_numbers(cells)
    found = readings(cells, missing, [spelling.form], spelling.duration)
    nothing = np.full(len(cells), np.nan)
    options = {style: found.by_style.get(style, nothing) for style in STYLES[spelling.form]}
    faults = {style: np.isnan(values) & ~found.blank for style, values in options.items()}
    style = min(options, key=lambda style: (faults[style].sum(), style != spelling.style))
    if faults[style].any():
        index = int(faults[style].argmax())
        raise stray_error(frame.place(name, index), cells[index].as_py(), spelling.form)
    for other, values in options.items():
        if spelling.style is None and not faults[other].any():
            differs = (values != options[style]) & ~found.blank
            if differs.any():
                index = int(differs.argmax())
                raise InputError(
                    f"{quote(cells[index].as_py())} in {frame.place(name, index)} could have its "
                    "day or its month first. Write dates as year-month-day."
                )
    return _in_utc(options[style], cells, spelling.zone) if spelling.zone else options[style]


def _truths_as_numbers(cells: pa.Array) -> pa.Array:
    if not texts.matches(cells, r"(?i)^\s*(true|false)").any():
        return cells
    for word, number in ("false", "0"), ("true", "1"):
        cells = compute.replace_substring_regex(cells, rf"(?i)^\s*{word}\s*$", number)
    return cells


def _in_utc(seconds: np.ndarray, cells: pa.Array, zone: str) -> np.ndarray:
    """Dates without a zone of their own are in that of the training data."""
    if zone == "UTC" or getattr(cells.type, "tz", None):
        return seconds
    has_own = texts.is_text(cells) and texts.matches(cells, time_zones.WRITTEN)
    return np.where(has_own, seconds, time_zones.from_wall_clock(seconds, zone))


def _stamps(cells: pa.Array, spelling: Spelling, missing: Sequence[str]) -> np.ndarray | None:
    """The cells as numbers, if they are all numbers that stand for dates."""
    if not texts.is_text(cells) or texts.matches(cells[:10], r"\d[-/:]\d").any():
        return None
    found = readings(cells, missing, ["number"])
    for values in found.by_style.values():
        if not np.isnan(values[~found.blank]).any() and (spelling.stamp or stamp_of(values)):
            return values
    return None


def stray_error(place: str, value: object, form: str, advice: str = "") -> InputError:
    return InputError(f"{quote(value)} in {place} is not a {form}. Correct or empty it{advice}.")


def is_written(column: Column) -> bool:
    return texts.is_text(texts.to_arrow(column))

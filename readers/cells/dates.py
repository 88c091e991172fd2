"""Dates as seconds since 1970, and times of day as seconds since midnight."""

import numpy as np
import pyarrow as pa

from . import numbers, texts, time_zones
from .date_spellings import MAY_BE_ONE, MONTH, MONTHS, WEEKDAY, rewritten
from .numeric_dates import DAY, day_seconds, serial_seconds
from .texts import compute

_DATE = (
    rf"{WEEKDAY}(?P<first>\d{{1,4}}|{MONTH})(?:st|nd|rd|th)?(?P<mark>[-/., ]) ?"
    rf"(?P<second>\d\d?|{MONTH})(?:st|nd|rd|th)?(?:[-/., ] ?(?P<third>\d{{1,4}}))?"
)
_TIME = (
    r"(?P<hour>\d\d?)[:.](?P<minute>[0-5]\d)(?:[:.](?P<seconds>[0-5]\d(?:\.\d+)?))? ?"
    rf"(?P<half>[ap]m)? ?(?P<zone_name>{'|'.join(time_zones.HOURS)})?"
    r"(?:(?P<sign>[-+])(?P<zone>\d\d):?(?P<zone_minute>\d\d)?)?"
)


def typed(cells: pa.Array) -> np.ndarray:
    """Of Arrow's own dates, timestamps, times and durations."""
    if pa.types.is_date(cells.type):
        cells = cells.cast(pa.timestamp("s"), safe=False)
    elif pa.types.is_time(cells.type):  # Old versions of Arrow do not tell a time's unit.
        return numbers.floats(cells.cast(pa.time64("ns")).cast(pa.int64())) / 1e9
    ticks = numbers.floats(cells.cast(pa.int64()))
    return ticks / {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}[cells.type.unit]


def readings(text: pa.Array) -> dict[str, np.ndarray]:
    """Trimmed text as dates, in each order. NaN where it is no such date."""
    try:
        iso = typed(text.cast(pa.timestamp("us"))) if _starts_as_iso(text) else None
    except pa.ArrowInvalid:
        iso = None
    if iso is not None:
        return {"day-first": iso, "month-first": iso}
    found = _readings(text)
    is_unread = np.isnan(found["day-first"]) & np.isnan(found["month-first"])
    if is_unread.any() and (is_other := is_unread & texts.matches(text, MAY_BE_ONE)).any():
        for order, seconds in _readings(rewritten(text.filter(pa.array(is_other)))).items():
            found[order][is_other] = seconds
    return found


def _readings(text: pa.Array) -> dict[str, np.ndarray]:
    parts = texts.parts(text, rf"^{_DATE}(?:(?:t|,? +){_TIME})?$")
    first, second, third = (numbers.of_part(parts[name]) for name in ("first", "second", "third"))
    first_size, second_size, third_size = (
        compute.utf8_length(parts[name]).fill_null(0).to_numpy()
        for name in ("first", "second", "third")
    )
    first_month, second_month = _month(parts["first"]), _month(parts["second"])
    clock = np.where(texts.matches(parts["hour"], r"\d"), _clock(parts), 0)

    year_first = (first_size == 4) & np.isnan(first_month)
    is_whole_month = (third_size == 0) & (second_size == 2) & texts.matches(parts["mark"], "-")
    day = np.where(is_whole_month, 1, third)
    iso = day_seconds(first, np.fmax(second, second_month), day)
    year = np.where(third_size == 2, third + np.where(third < 69, 2000, 1900), third)
    year = np.where((third_size == 2) | (third_size == 4), year, np.nan)
    named = day_seconds(year, np.fmax(first_month, second_month), np.fmax(first, second))
    certain = np.where(year_first, iso, named)
    day_first = day_seconds(year, second, first)
    # Nobody writes the month first between points.
    month_first = np.where(
        texts.matches(parts["mark"], r"\."), day_first, day_seconds(year, first, second)
    )
    serial = np.fmax(_serials(text), _weeks(text))
    return {
        "day-first": np.fmax(np.fmax(certain, day_first) + clock, serial),
        "month-first": np.fmax(np.fmax(certain, month_first) + clock, serial),
    }


def times(text: pa.Array) -> np.ndarray:
    # 18.30 is a number, but 18.30.00 is a time.
    return np.where(
        texts.matches(text, r":|\..*\."), _clock(texts.parts(text, f"^{_TIME}$")), np.nan
    )


def _serials(text: pa.Array) -> np.ndarray:
    """Dates that a spreadsheet has saved as its count of days, and .NET as milliseconds."""
    ticks = texts.parts(text, r"^\\?/date\((?P<ms>-?\d{1,15})(?:[-+]\d{4})?\)\\?/$")
    days = texts.parts(compute.replace_substring(text, ",", "."), r"^(?P<days>\d{5}(?:\.\d+)?)$")
    return np.fmax(
        serial_seconds(numbers.of_part(days["days"])), numbers.of_part(ticks["ms"]) / 1e3
    )


def _weeks(text: pa.Array) -> np.ndarray:
    """ISO 8601's `2024-W05` and `2024-W05-3`. Week 1 is the one that has 4 January."""
    parts = texts.parts(text, r"^(?P<year>(?:19|20)\d\d)-?w(?P<week>[0-5]\d)(?:-(?P<day>[1-7]))?$")
    year, week, day = (numbers.of_part(parts[name]) for name in ("year", "week", "day"))
    fourth = day_seconds(year, np.ones(len(year)), np.full(len(year), 4.0)) / DAY
    monday = fourth - (fourth + 3) % 7  # 1970 began on a Thursday.
    return (monday + 7 * (week - 1) + np.nan_to_num(day - 1)) * DAY


def _starts_as_iso(text: pa.Array) -> bool:
    return bool(texts.matches(text[:100], r"^\d{4}-\d\d-\d\d([T ][\d:.]+)?$").all())


def _month(part: pa.Array) -> np.ndarray:
    start = compute.utf8_slice_codeunits(part, 0, 3)
    return numbers.floats(compute.index_in(start, value_set=pa.array(MONTHS))) + 1


def _clock(parts: dict[str, pa.Array]) -> np.ndarray:
    hour = numbers.of_part(parts["hour"])
    hour[hour > 24] = np.nan
    has_half, is_late = texts.matches(parts["half"], "m"), texts.matches(parts["half"], "p")
    hour = np.where(has_half, hour % 12 + 12 * is_late, hour)
    zone = (
        numbers.of_part(parts["zone"], 0.0) * 3600 + numbers.of_part(parts["zone_minute"], 0.0) * 60
    )
    zone = np.where(texts.matches(parts["sign"], "-"), -zone, zone)
    names = compute.index_in(parts["zone_name"], value_set=pa.array(["", *time_zones.HOURS]))
    zone += 3600 * np.array([0, *time_zones.HOURS.values()])[names.fill_null(0).to_numpy()]
    return (
        hour * 3600
        + numbers.of_part(parts["minute"]) * 60
        + numbers.of_part(parts["seconds"], 0.0)
        - zone
    )

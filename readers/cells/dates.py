"""Parses dates, times of day, time zones and durations, all to seconds.

Arrow casts ISO dates, and its regular expressions take the others apart, a column at a time. pandas
and dateutil would run Python for each cell, and guess where the order is ambiguous.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa

from . import arrow, numbers
from .arrow import compute
from .numeric_dates import DAY, TICKS, day_seconds, serial_seconds

_ZONES_BY_HOURS = {
    -10: ["hst"],
    -9: ["akst"],
    -8: ["pst", "akdt"],
    -7: ["mst", "pdt"],
    -6: ["cst", "mdt"],
    -5: ["est", "cdt"],
    -4: ["edt"],
    -3: ["brt"],
    0: ["z", "utc", "gmt", "wet"],
    1: ["west", "bst", "cet"],
    2: ["cest", "eet"],
    3: ["eest", "msk"],
    5.5: ["ist"],
    8: ["sgt", "hkt"],
    9: ["jst", "kst"],
    10: ["aest"],
    11: ["aedt"],
    12: ["nzst"],
    13: ["nzdt"],
}
ZONE_HOURS = {zone: hours for hours, zones in _ZONES_BY_HOURS.items() for zone in zones}
"""Hours ahead of UTC. `CST` is taken for America's, and `IST` for India's."""

TIME_WITH_ZONE = (
    r"(?i)(?::|\dt)\d\d(?:\d{4})?(?:[.,]\d+)? ?(?:[ap]m)? ?"
    rf"(?:(?:gmt)?(?P<hours>[-+]\d\d):?(?P<minutes>\d\d)?|{'|'.join(ZONE_HOURS)})\b"
)
"""A time of day with its offset or zone."""

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
MONTH = "(?:" + "|".join(MONTHS) + ")(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?"
WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +)?"

_DATE = (
    rf"{WEEKDAY}(?P<first>\d{{1,4}}|{MONTH})(?:st|nd|rd|th)?(?P<mark>[-/., ]) ?"
    rf"(?P<second>\d\d?|{MONTH})(?:st|nd|rd|th)?(?:[-/., ] ?(?P<third>\d{{1,4}}))?"
)
_TIME = (
    r"(?P<hour>\d\d?)[:.](?P<minute>[0-5]\d)(?:[:.](?P<seconds>[0-5]\d(?:\.\d+)?))? ?"
    rf"(?P<half>[ap]m)? ?(?P<zone_name>{'|'.join(ZONE_HOURS)})?"
    r"(?:(?P<sign>[-+])(?P<zone>\d\d):?(?P<zone_minute>\d\d)?)?"
)


_MAY_BE_A_LOG_DATE = (
    rf"(?i)\d:\d\d|{MONTH}\.? ?\d\d|^\d{{8}}[t_ -]\d|^\d{{4}}(-\d\d-\d\d[t_ -]| ?[年년]|[ -]?q)"
)
"""Most other cells fail this at once, which spares them the rewriting."""

YEAR_OF_SYSLOG = 2000
"""The year for syslog's dates, which have none. It is a leap year, so that 29 February exists."""

_CLOCK = r"\d\d?:\d\d:\d\d(?:\.\d+)?"
_REWRITES = {
    r"^\[(.*)\]$": r"\1",
    r"[\s\x{a0}\x{202f}]+(at )?": " ",
    r"([ap])\.m\.": r"\1m",
    r" ?(\[[\w/+-]+\]|\([a-z ]+\))$": "",  # Java's and JavaScript's names of zones.
    r"([-+]\d{4}) ([a-z]{2,5}|[-+]\d+)( m=\S+)?$": r"\1",  # Go's.
    r"(\d:\d\d:\d\d)[,:](\d+)": r"\1.\2",  # Python's logging.
    rf"^{WEEKDAY}({MONTH} \d\d?) ({_CLOCK}(?: [ap]m)?(?: \S+)?) (\d{{4}})$": r"\1 \3 \2",  # ctime.
    rf"^({MONTH} \d\d?) ({_CLOCK})$": rf"\1 {YEAR_OF_SYSLOG} \2",
    rf"^(\d\d?)({MONTH})(\d\d)": r"\1 \2 \3",  # SAS's and Stata's.
    r"^(\d\d?[-/ ]\w+[-/ ]\d{2,4}):": r"\1 ",  # Web servers'.
    r"^(\d{4})(\d\d)(\d\d)[t_ -](\d\d):?(\d\d):?(\d\d)": r"\1-\2-\3 \4:\5:\6",
    r"^(\d{4})(\d\d)(\d\d)[t_ :](\d\d):?(\d\d)$": r"\1-\2-\3 \4:\5",
    r"^(\d{4}):(\d\d):(\d\d) ": r"\1-\2-\3 ",  # Cameras'.
    r"^(\d{4}-\d\d-\d\d)[t_ -](\d\d)[-.:_](\d\d)[-.:_](\d\d)": r"\1 \2:\3:\4",
    r"^(\d{4}-\d\d-\d\d)[t ](\d\d)$": r"\1 \2:00",
    r"^(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일] ?": r"\1-\2-\3 ",
    rf"^({MONTH})\.?,? (\d{{4}})$": r"1 \1 \2",
    **{rf"^(\d{{4}})[ -]?q{quarter}$": rf"\1-{3 * quarter - 2}-1" for quarter in (1, 2, 3, 4)},
    r" $": "",
}


_AMOUNT = r"\d+(?:\.\d+)?"
_DURATION_WITH_CLOCK = (
    r"^(?:(?P<days>-?\d+) days?,? ?)?"
    rf"(?:(?P<sign>[-+])?(?P<hours>\d+):(?P<minutes>[0-5]\d):(?P<seconds>{_AMOUNT}))?$"
)
_DURATION_WITH_LETTERS = (
    rf"^(?P<sign>-)?p?(?:(?P<days>{_AMOUNT})d ?)?t?(?:(?P<hours>{_AMOUNT})h ?)?"
    rf"(?:(?P<minutes>{_AMOUNT})m(?:in)? ?)?(?:(?P<seconds>{_AMOUNT})s)?$"
)
# 12:30:00 may be a time of day, and 5m or 3D anything.
_ONLY_A_DURATION = (
    r"(?i)^-?\d+ days?(,? [-+]?\d+:|$)|^(-\d+|2[5-9]|[3-9]\d|\d{3,}):[0-5]\d:[0-5]\d(\.\d+)?$"
    r"|^-?P(\d+D)?T[\d.]+[HMS]|^-?\d+(d ?\d+h|h ?\d+m|m(in)? ?[\d.]+s)"
)


def temporal_seconds(cells: pa.Array) -> np.ndarray:
    """Arrow's dates, timestamps, times or durations as seconds."""
    if pa.types.is_date(cells.type):
        cells = cells.cast(pa.timestamp("s"), safe=False)
    elif pa.types.is_time(cells.type):  # Old versions of Arrow do not tell a time's unit.
        return numbers.floats(cells.cast(pa.time64("ns")).cast(pa.int64())) / 1e9
    ticks = numbers.floats(cells.cast(pa.int64()))
    return ticks / TICKS[cells.type.unit]


def parse_dates(text: pa.Array) -> dict[str, np.ndarray]:
    """Parses trimmed text in each date order, to seconds since 1970. NaN marks any other cell."""
    if arrow.matches(text[:100], r"^\d{4}-\d\d-\d\d([T ][\d:.]+)?$").all():
        with suppress(pa.ArrowInvalid):
            iso = temporal_seconds(text.cast(pa.timestamp("us")))
            return {"day-first": iso, "month-first": iso}
    found = _parse_written(text)
    is_unread = np.isnan(found["day-first"]) & np.isnan(found["month-first"])
    if is_unread.any() and (is_other := is_unread & arrow.matches(text, _MAY_BE_A_LOG_DATE)).any():
        for order, seconds in _parse_written(_rewritten(text.filter(pa.array(is_other)))).items():
            found[order][is_other] = seconds
    return found


def _parse_written(text: pa.Array) -> dict[str, np.ndarray]:
    parts = arrow.regex_groups(text, rf"^{_DATE}(?:(?:t|,? +){_TIME})?$")
    fields = parts["first"], parts["second"], parts["third"]
    first, second, third = map(numbers.from_group, fields)
    sizes = (compute.utf8_length(field).fill_null(0).to_numpy() for field in fields)
    first_size, second_size, third_size = sizes
    first_month, second_month = _month(parts["first"]), _month(parts["second"])
    clock = np.where(arrow.matches(parts["hour"], r"\d"), _clock(parts), 0)

    year_first = (first_size == 4) & np.isnan(first_month)
    is_whole_month = (third_size == 0) & (second_size == 2) & arrow.matches(parts["mark"], "-")
    day = np.where(is_whole_month, 1, third)
    iso = day_seconds(first, np.fmax(second, second_month), day)
    year = np.where(third_size == 2, third + np.where(third < 69, 2000, 1900), third)
    year = np.where((third_size == 2) | (third_size == 4), year, np.nan)
    named = day_seconds(year, np.fmax(first_month, second_month), np.fmax(first, second))
    certain = np.where(year_first, iso, named)
    day_first = day_seconds(year, second, first)
    has_points = arrow.matches(parts["mark"], r"\.")  # As in 31.01.2024, always with the day first.
    month_first = np.where(has_points, day_first, day_seconds(year, first, second))
    serial = np.fmax(_serials(text), _weeks(text))
    return {
        "day-first": np.fmax(np.fmax(certain, day_first) + clock, serial),
        "month-first": np.fmax(np.fmax(certain, month_first) + clock, serial),
    }


def parse_times(text: pa.Array) -> dict[str, np.ndarray]:
    """Parses times of day, which have one style, to seconds since midnight."""
    is_time = arrow.matches(text, r":|\..*\.")  # 18.30 is a number, but 18.30.00 is a time.
    return {"time": np.where(is_time, _clock(arrow.regex_groups(text, f"^{_TIME}$")), np.nan)}


def _serials(text: pa.Array) -> np.ndarray:
    """Dates that a spreadsheet has saved as its count of days, and .NET as milliseconds."""
    ticks = _numbers(text, r"^\\?/date\((?P<ms>-?\d{1,15})(?:[-+]\d{4})?\)\\?/$")
    days = _numbers(compute.replace_substring(text, ",", "."), r"^(?P<days>\d{5}(?:\.\d+)?)$")
    return np.fmax(serial_seconds(days[0]), ticks[0] / 1e3)


def _weeks(text: pa.Array) -> np.ndarray:
    """ISO 8601's `2024-W05` and `2024-W05-3`. Week 1 is the one that has 4 January."""
    year, week, day = _numbers(text, r"^(?P<y>(?:19|20)\d\d)-?w(?P<w>[0-5]\d)(?:-(?P<d>[1-7]))?$")
    fourth = day_seconds(year, np.ones(len(year)), np.full(len(year), 4.0)) / DAY
    monday = fourth - (fourth + 3) % 7  # 1970 began on a Thursday.
    return (monday + 7 * (week - 1) + np.nan_to_num(day - 1)) * DAY


def _numbers(text: pa.Array, pattern: str) -> list[np.ndarray]:
    return list(map(numbers.from_group, arrow.regex_groups(text, pattern).values()))


def _month(part: pa.Array) -> np.ndarray:
    start = compute.utf8_slice_codeunits(part, 0, 3)
    return numbers.floats(compute.index_in(start, value_set=pa.array(MONTHS))) + 1


def _clock(parts: dict[str, pa.Array]) -> np.ndarray:
    """The groups of `_TIME` as seconds since midnight in UTC."""
    hour, minute = numbers.from_group(parts["hour"]), numbers.from_group(parts["minute"])
    hour[hour > 24] = np.nan
    has_half, is_late = arrow.matches(parts["half"], "m"), arrow.matches(parts["half"], "p")
    hour = np.where(has_half, hour % 12 + 12 * is_late, hour)
    zone = 3600 * numbers.from_group(parts["zone"], 0.0)
    zone += 60 * numbers.from_group(parts["zone_minute"], 0.0)
    zone = np.where(arrow.matches(parts["sign"], "-"), -zone, zone)
    names = compute.index_in(parts["zone_name"], value_set=pa.array(["", *ZONE_HOURS]))
    zone += 3600 * np.array([0, *ZONE_HOURS.values()])[names.fill_null(0).to_numpy()]
    return hour * 3600 + minute * 60 + numbers.from_group(parts["seconds"], 0.0) - zone


def _rewritten(text: pa.Array) -> pa.Array:
    """Rewrites the dates of logs and programs into forms that `_DATE` and `_TIME` match."""
    text = compute.ascii_lower(text)
    for pattern, replacement in _REWRITES.items():
        text = compute.replace_substring_regex(text, pattern, replacement)
    return text


def has_durations(text: pa.Array) -> bool:
    """Whether some of these trimmed cells can only be durations."""
    return bool(arrow.matches(text, _ONLY_A_DURATION).any())


def parse_durations(text: pa.Array) -> np.ndarray:
    """Parses text such as `1 days 02:03:04`, `26:03:04` or `P1DT2H`. NaN marks any other cell."""
    with_clock = _duration_seconds(text, _DURATION_WITH_CLOCK)
    return np.fmax(with_clock, _duration_seconds(text, _DURATION_WITH_LETTERS))


def _duration_seconds(text: pa.Array, pattern: str) -> np.ndarray:
    parts = arrow.regex_groups(text, pattern)
    sizes = {"days": DAY, "hours": 3600, "minutes": 60, "seconds": 1}
    amounts = np.array([numbers.from_group(parts[name]) * size for name, size in sizes.items()])
    total = np.where(np.isnan(amounts).all(axis=0), np.nan, np.nansum(amounts, axis=0))
    return np.where(arrow.matches(parts["sign"], "-"), -total, total)


def written_zone(dates: Sequence[str]) -> str | None:
    """The offset that these dates share, UTC if theirs differ, and None if any has none."""
    found = [zone for date in dates if (zone := re.search(TIME_WITH_ZONE, date))]
    if not found or len(found) < len(dates):
        return None
    offsets = {f"{zone['hours'] or '+00'}:{zone['minutes'] or '00'}" for zone in found}
    return offsets.pop() if len(offsets) == 1 and offsets != {"+00:00"} else "UTC"


def from_wall_clock(seconds: np.ndarray, zone: str) -> np.ndarray:
    """Converts local times in this zone to UTC, both as seconds since 1970."""
    import pandas as pd

    whole = np.floor(np.nan_to_num(seconds)).clip(-9.1e9, 9.1e9)
    shown: Any = pd.to_datetime(whole.astype(np.int64) * 10**9)
    local = shown.tz_localize(zone, np.full(len(shown), True), nonexistent="shift_forward")
    return seconds + (local.asi8 // 10**9 - whole)

"""Dates written as numbers: a spreadsheet's days, Unix times, and digits such as 20240131."""

import numpy as np

from ...schemas.reading import NumericDateFormat

DAY = 86_400
SERIAL_DAYS = (10_000, 80_000)
"""A spreadsheet's numbers for the days from 1927 to 2119."""
SERIAL_OF_1970 = 25_569
UNIX_SECONDS = (3.2e8, 4.1e9)
"""From 1980 to 2099. No two units overlap there, so a number's size shows its unit."""
TICKS: dict[NumericDateFormat, float] = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}
CLOCK_DIGITS: dict[NumericDateFormat, int] = {"ymd": 0, "ymdh": 2, "ymdhm": 4, "ymdhms": 6}
NO_DATE = (0, -1, 99_999_999, 99_991_231)
"""What programs write in a column of such numbers where they have no date."""


def detect_format(numbers: np.ndarray) -> NumericDateFormat | None:
    """The format in which all of these numbers are dates, if there is one."""
    numbers = numbers[~np.isin(numbers, NO_DATE) & ~np.isnan(numbers)]
    if not len(numbers):
        return None
    for format_ in CLOCK_DIGITS:
        if not np.isnan(_digit_seconds(numbers, format_)).any():
            return format_
    for format_, ticks in TICKS.items():
        if UNIX_SECONDS[0] <= numbers.min() / ticks and numbers.max() / ticks <= UNIX_SECONDS[1]:
            return format_
    return None


def to_seconds(numbers: np.ndarray, training_format: NumericDateFormat | None) -> np.ndarray:
    """A numeric column of dates as seconds since 1970. Numbers in no other format are seconds."""
    numbers = numbers.astype(np.float64)
    if are_serials(numbers):
        return serial_seconds(numbers)
    if training_format:
        numbers = np.where(np.isin(numbers, NO_DATE), np.nan, numbers)
    ticks = np.array([*TICKS.values()])
    seconds = numbers / ticks[np.searchsorted(ticks[1:] * UNIX_SECONDS[0], np.nan_to_num(numbers))]
    format_ = training_format if training_format in CLOCK_DIGITS else detect_format(numbers)
    # Ten such digits may just as well be Unix seconds.
    if format_ is None or format_ in TICKS or format_ == "ymdh" != training_format:
        return seconds
    by_digits = _digit_seconds(numbers, format_)
    return np.where(np.isnan(by_digits), seconds, by_digits)


def from_seconds(seconds: np.ndarray, format_: NumericDateFormat) -> np.ndarray:
    """Seconds since 1970 as whole numbers in this format. Missing ones are masked."""
    known = np.nan_to_num(seconds).clip(-9.2e9, 9.2e9)
    if format_ in TICKS:
        numbers = np.round(known * TICKS[format_]).astype(np.int64)
    else:
        import pandas as pd

        step = ("D", "60min", "min", "s")[CLOCK_DIGITS[format_] // 2]
        at = pd.Series(pd.to_datetime(known, unit="s")).dt.round(step).dt
        parts = np.array([at.year, at.month, at.day, at.hour, at.minute, at.second])
        numbers = 100 ** np.arange(5, -1, -1) @ parts // 10 ** (6 - CLOCK_DIGITS[format_])
    return np.ma.array(numbers, mask=np.isnan(seconds)) if np.isnan(seconds).any() else numbers


def are_serials(numbers: np.ndarray) -> bool:
    """Whether the numbers are a spreadsheet's days. As seconds, all would be on one day."""
    present = numbers[~np.isnan(numbers)]
    return len(present) > 0 and not np.isnan(serial_seconds(present)).any()


def serial_seconds(days: np.ndarray) -> np.ndarray:
    """A spreadsheet's days as seconds since 1970, with NaN for other numbers."""
    is_serial = (days >= SERIAL_DAYS[0]) & (days <= SERIAL_DAYS[1])
    return np.where(is_serial, np.round((days - SERIAL_OF_1970) * DAY), np.nan)


def day_seconds(year: np.ndarray, month: np.ndarray, day: np.ndarray) -> np.ndarray:
    """The start of each day, or NaN where there is no such day."""
    is_valid = (year >= 1) & (month >= 1) & (month <= 12) & (day >= 1)
    months = np.where(is_valid, (year - 1970) * 12 + month - 1, 0).astype(np.int64)
    start, end = (
        (months + later).astype("datetime64[M]").astype("datetime64[D]").astype(np.int64)
        for later in (0, 1)
    )
    return np.where(is_valid & (day <= end - start), (start + day - 1) * DAY, np.nan)


def _digit_seconds(numbers: np.ndarray, format_: NumericDateFormat) -> np.ndarray:
    scale = 10 ** CLOCK_DIGITS[format_]
    is_whole = numbers == numbers.round()
    is_valid = is_whole & (numbers >= 1900e4 * scale) & (numbers < 2101e4 * scale)
    if not is_valid.any():
        return np.full(len(numbers), np.nan)
    digits = np.where(is_valid, numbers, 0).astype(np.int64) * (10**6 // scale)
    month, day, hour, minute, second = (digits // 100**place % 100 for place in range(4, -1, -1))
    seconds = day_seconds(digits // 10**10, month, day) + hour * 3600 + minute * 60 + second
    return np.where((hour <= 24) & (minute < 60) & (second < 60), seconds, np.nan)

"""Dates written as numbers: a spreadsheet's days, Unix times, and digits such as 20240131."""

import numpy as np

from ...schemas.reading import Stamp

DAY = 86_400
SERIAL_DAYS = (10_000, 80_000)
"""A spreadsheet's numbers for the days from 1927 to 2119."""
SERIAL_OF_1970 = 25_569
UNIX_SECONDS = (3.2e8, 4.1e9)
"""From 1980 to 2099. No two units overlap there, so a number's size shows its unit."""
TICKS: dict[Stamp, float] = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}
CLOCK_DIGITS: dict[Stamp, int] = {"ymd": 0, "ymdh": 2, "ymdhm": 4, "ymdhms": 6}
NO_DATE = (0, -1, 99_999_999, 99_991_231)
"""What programs write in a column of such numbers where they have no date."""


def stamp_of(numbers: np.ndarray) -> Stamp | None:
    """The way in which all of these numbers are dates, if there is one."""
    numbers = numbers[~np.isin(numbers, NO_DATE) & ~np.isnan(numbers)]
    if not len(numbers):
        return None
    for stamp in CLOCK_DIGITS:
        if not np.isnan(_digit_seconds(numbers, stamp)).any():
            return stamp
    for stamp, ticks in TICKS.items():
        if UNIX_SECONDS[0] <= numbers.min() / ticks and numbers.max() / ticks <= UNIX_SECONDS[1]:
            return stamp
    return None


def to_seconds(numbers: np.ndarray, trained: Stamp | None) -> np.ndarray:
    """Of a column of dates. Numbers that are dates in no other way are seconds already."""
    numbers = numbers.astype(np.float64)
    if are_serials(numbers):
        return serial_seconds(numbers)
    if trained:
        numbers = np.where(np.isin(numbers, NO_DATE), np.nan, numbers)
    ticks = np.array([*TICKS.values()])
    seconds = numbers / ticks[np.searchsorted(ticks[1:] * UNIX_SECONDS[0], np.nan_to_num(numbers))]
    stamp = trained if trained in CLOCK_DIGITS else stamp_of(numbers)
    # Ten such digits may just as well be Unix seconds.
    if stamp is None or stamp in TICKS or stamp == "ymdh" != trained:
        return seconds
    by_digits = _digit_seconds(numbers, stamp)
    return np.where(np.isnan(by_digits), seconds, by_digits)


def from_seconds(seconds: np.ndarray, stamp: Stamp) -> np.ndarray:
    """Whole numbers, as the training data wrote them. Missing ones are masked."""
    known = np.nan_to_num(seconds).clip(-9.2e9, 9.2e9)
    if stamp in TICKS:
        numbers = np.round(known * TICKS[stamp]).astype(np.int64)
    else:
        step = (DAY, 3600, 60, 1)[CLOCK_DIGITS[stamp] // 2]
        days, clock = np.divmod(np.round(known / step).astype(np.int64) * step, DAY)
        months = days.astype("datetime64[D]").astype("datetime64[M]")
        year, month = np.divmod(months.astype(np.int64), 12)
        day = days - months.astype("datetime64[D]").astype(np.int64)
        parts = [year + 1970, month + 1, day + 1, clock // 3600, clock // 60 % 60, clock % 60]
        numbers = 100 ** np.arange(5, -1, -1) @ np.array(parts) // 10 ** (6 - CLOCK_DIGITS[stamp])
    return np.ma.array(numbers, mask=np.isnan(seconds)) if np.isnan(seconds).any() else numbers


def are_serials(numbers: np.ndarray) -> bool:
    """As seconds, these dates would all lie within the first day of 1970."""
    present = numbers[~np.isnan(numbers)]
    return len(present) > 0 and not np.isnan(serial_seconds(present)).any()


def serial_seconds(days: np.ndarray) -> np.ndarray:
    """NaN for a number that is no spreadsheet's date."""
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


def _digit_seconds(numbers: np.ndarray, stamp: Stamp) -> np.ndarray:
    scale = 10 ** CLOCK_DIGITS[stamp]
    fits = (numbers >= 1900e4 * scale) & (numbers < 2101e4 * scale) & (numbers == numbers.round())
    if not fits.any():
        return np.full(len(numbers), np.nan)
    digits = np.where(fits, numbers, 0).astype(np.int64) * (10**6 // scale)
    month, day, hour, minute, second = (digits // 100**place % 100 for place in range(4, -1, -1))
    seconds = day_seconds(digits // 10**10, month, day) + hour * 3600 + minute * 60 + second
    return np.where((hour <= 24) & (minute < 60) & (second < 60), seconds, np.nan)

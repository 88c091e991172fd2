"""Detects numeric columns that tell the time. As plain inputs, they make new rows anomalous."""

from collections.abc import Sequence

import numpy as np

from ...schemas.reading import ColumnFormat
from ..cells.numeric_dates import TICKS, are_serials, detect_format
from ..column_names import fold, name_words
from .column_statistics import ColumnStatistics

DATE_WORDS = {"date", "datetime", "birthdate", "dob", "datum", "fecha"}
TIME_WORDS = {"t", "time", "timestamp", "timestep", "step", "frame", "tick", "epoch"}
CLOCK_WORDS = {*TIME_WORDS, "ts", "stamp", "clock", "elapsed", "uptime", "ticks", "zeit", "tiempo"}
UNIT_WORDS = {"seconds", "secs", "sec", "millis", "micros", "ms", "minutes"}
MOMENT_WORDS = {
    *("dt", "day", "when", "unix", "utc", "created", "updated", "modified", "seen", "login"),
    *("start", "end", "started", "ended", "expires", "expiry", "yyyymmdd", "ymd"),
}
DURATION_WORDS = {
    *("duration", "delta", "diff", "interval", "latency", "delay", "response", "reaction", "wait"),
    *("waiting", "lap", "finish", "travel", "trip", "delivery", "lead", "cycle", "service", "cpu"),
    *("processing", "execution", "exec", "load", "spent", "taken", "per", "to", "avg", "average"),
    *("mean", "total", "max", "min", "survival", "hold", "idle", "prep", "cook", "retention"),
    *("zone", "count", "size", "rate", "limit", "bytes", "id"),
}
MIN_RISES = 20


def numeric_date_format(
    column: ColumnStatistics, missing: Sequence[str], times_a_series: bool = False
) -> ColumnFormat | None:
    """The format of a numeric column, if its name and its values show that it holds dates."""
    if column.unit or column.type_counts["number"] != column.present:
        return None
    words = name_words(column.name)
    is_date = bool(DATE_WORDS & {*words[:1], *words[-1:]}) and words[-2:] != ["to", "date"]
    # A spreadsheet writes a time of day as a fraction of its date.
    may_be_serials = is_date or (times_a_series and not column.whole)
    if may_be_serials and are_serials(np.array([column.low, column.high])):
        return ColumnFormat(form="date", style=None, whole_days=column.whole)
    is_moment = (
        bool((DATE_WORDS | CLOCK_WORDS | MOMENT_WORDS) & set(words))
        or words[-1:] in (["at"], ["on"])
        or fold(column.name).endswith(("time", "date", "stamp"))
    )
    if not (is_moment or is_date) or words[-2:] == ["to", "date"] or column.high < 1e7:
        return None
    numbers = np.append(column.numbers, [column.low, column.high])
    sentinels = [float(token) for token in missing if token.lstrip("-").isdecimal()]
    date_format = detect_format(numbers[~np.isin(numbers, sentinels)])
    # A second or two, counted in nanoseconds, is as large as a Unix time in seconds.
    has_other_unit = bool((TICKS.keys() - {date_format}) & set(words))
    may_be_duration = date_format == "s" and (has_other_unit or _is_named_duration(words))
    if date_format is None or (may_be_duration and not is_date):
        return None
    return ColumnFormat(form="date", style=None, stamp=date_format, whole_days=date_format == "ymd")


def is_running_clock(column: ColumnStatistics) -> bool:
    """Whether the column is named like a time and only rises, but for a rare restart."""
    words = name_words(column.name)
    is_named = CLOCK_WORDS & set(words) or fold(column.name) in UNIT_WORDS
    if not is_named or _is_named_duration(words) or len(column.words):
        return False
    steps = np.diff(column.numbers)
    rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    return rises >= min(MIN_RISES, max(4, len(steps))) and falls <= rises / 50


def _is_named_duration(words: list[str]) -> bool:
    """`time_in_hospital` names a duration. `time_in_seconds` and `time (min)` need not."""
    is_spent_in = words[1:2] in (["in"], ["on"]) and not {*UNIT_WORDS, *TICKS} & set(words)
    return is_spent_in or bool(DURATION_WORDS & (set(words) - ({"min"} & set(words[1:]))))

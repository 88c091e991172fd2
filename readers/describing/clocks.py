"""Columns of numbers that tell the time. As plain inputs, they would make every new row strange."""

from collections.abc import Sequence

import numpy as np

from ...schemas.reading import Spelling
from ..cells.numeric_dates import TICKS, are_serials, stamp_of
from ..names import fold, name_words
from .profiles import Profile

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
FEWEST_RISES = 20


def as_dates(profile: Profile, missing: Sequence[str]) -> Spelling | None:
    """How a column of numbers spells dates, if its name and its values say that it does."""
    if profile.unit or profile.forms["number"] != profile.present:
        return None
    words = name_words(profile.name)
    is_date = bool(DATE_WORDS & {*words[:1], *words[-1:]}) and words[-2:] != ["to", "date"]
    if is_date and are_serials(np.array([profile.low, profile.high])):
        return Spelling(form="date", style=None, whole_days=profile.whole)
    is_moment = (
        bool((DATE_WORDS | CLOCK_WORDS | MOMENT_WORDS) & set(words))
        or words[-1:] in (["at"], ["on"])
        or fold(profile.name).endswith(("time", "date", "stamp"))
    )
    if not (is_moment or is_date) or words[-2:] == ["to", "date"] or profile.high < 1e7:
        return None
    numbers = np.append(profile.numbers, [profile.low, profile.high])
    sentinels = [float(token) for token in missing if token.lstrip("-").isdecimal()]
    stamp = stamp_of(numbers[~np.isin(numbers, sentinels)])
    # A second or two, counted in nanoseconds, is as large as a Unix time in seconds.
    has_other_unit = bool((TICKS.keys() - {stamp}) & set(words))
    may_be_duration = stamp == "s" and (has_other_unit or _is_named_duration(words))
    if stamp is None or (may_be_duration and not is_date):
        return None
    return Spelling(form="date", style=None, stamp=stamp, whole_days=stamp == "ymd")


def is_running_clock(profile: Profile) -> bool:
    """It is named like a time and only rises, but for a rare restart."""
    words = name_words(profile.name)
    is_named = CLOCK_WORDS & set(words) or fold(profile.name) in UNIT_WORDS
    if not is_named or _is_named_duration(words) or len(profile.words):
        return False
    steps = np.diff(profile.numbers)
    rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    return rises >= min(FEWEST_RISES, max(4, len(steps))) and falls <= rises / 50


def _is_named_duration(words: list[str]) -> bool:
    """`time_in_hospital` is one. `time_in_seconds` and `time (min)` need not be."""
    is_spent_in = words[1:2] in (["in"], ["on"]) and not {*UNIT_WORDS, *TICKS} & set(words)
    return is_spent_in or bool(DURATION_WORDS & (set(words) - ({"min"} & set(words[1:]))))

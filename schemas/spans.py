"""Lengths of time, as people write them."""

import re

from .errors import InputError

SPAN_UNITS = {"s": 1, "min": 60, "h": 3600, "d": 86_400, "w": 7 * 86_400}
HOUR, DAY = SPAN_UNITS["h"], SPAN_UNITS["d"]
SETTLING_POINTS = 60


def span_seconds(span: str, option: str) -> float:
    """The seconds in a length of time such as `28d`, which `option` gave."""
    found = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([a-z]+)", span.strip().lower())
    if not found or found[2] not in SPAN_UNITS or not float(found[1]):
        raise InputError(f"{option} is {span!r}. Give a span such as 90min, 12h, 28d or 8w.")
    return float(found[1]) * SPAN_UNITS[found[2]]


def format_span(seconds: float) -> str:
    """Such as `5min`, in the largest unit of which it has at least one."""
    unit = next((name for name in reversed(SPAN_UNITS) if seconds >= SPAN_UNITS[name]), "s")
    return f"{seconds / SPAN_UNITS[unit]:.3g}{unit}"


def settling_time(settle: str | int | None, step: float, is_in_seconds: bool) -> float:
    """What `--settle` says, or its default, in the unit of a series with this step."""
    if settle is None:
        return max(SETTLING_POINTS * step, HOUR * is_in_seconds)
    if (settle := str(settle)).isdecimal() and 0 < len(settle.lstrip("0")) < 10:
        return int(settle) * step
    seconds = span_seconds(settle, "--settle")
    if not is_in_seconds:
        raise InputError("The series has no dates, so give --settle as a count of points.")
    return seconds

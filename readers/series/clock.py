"""Times as a clock on the wall shows them, and the changes of daylight saving."""

import re

import numpy as np

from ...schemas.dataset import Dataset
from ...schemas.reading import DEFAULT_FORMAT, ColumnFormat
from ...schemas.spans import DAY, HOUR, format_span
from ..frame import Frame

SUNDAY = 3
"""Among days since 1970, which began on a Thursday."""
CHANGE_MONTHS = (2, 3, 8, 9, 10)
"""March, April and September to November, in which Europe, America and Australia change."""
CHANGE_HOURS = 4
"""They do so before this hour of a Sunday."""
_OFFSET = r":\d\d(?:[.,]\d+)? ?(?P<sign>[-+])(?P<hours>\d\d):?(?P<minutes>\d\d)?$"


def time_format(dataset: Dataset) -> ColumnFormat:
    """How the column that orders the steps is written."""
    name = dataset.reading.order_by
    return dataset.reading.spelling(name) if name else DEFAULT_FORMAT


def is_dated(dataset: Dataset) -> bool:
    """Whether the steps' times are dates, and so have an hour and a weekday."""
    return time_format(dataset).form == "date"


def format_interval(interval: float, dataset: Dataset) -> str:
    """With its unit, where the times have one."""
    return f"{interval:g}" if time_format(dataset).form == "number" else format_span(interval)


def may_be_a_change(seconds: np.ndarray, dataset: Dataset) -> np.ndarray:
    """Which of these times have no zone, and lie in the hours when clocks are put on or back."""
    if not is_dated(dataset) or time_format(dataset).zone or time_format(dataset).stamp:
        return np.full(len(seconds), False)
    is_early = (seconds // DAY % 7 == SUNDAY) & (seconds % DAY <= CHANGE_HOURS * HOUR)
    months = seconds[is_early].astype("datetime64[s]").astype("datetime64[M]").astype(int) % 12
    is_early[is_early] = np.isin(months, CHANGE_MONTHS)
    return is_early


def skipped_hour(intervals: np.ndarray, ends: np.ndarray, dataset: Dataset) -> np.ndarray:
    """An hour for each interval that may hold the one which clocks skip in spring, and else 0."""
    return HOUR * ((intervals > HOUR) & may_be_a_change(ends, dataset))


def sort_keys(times: np.ndarray, sequence: np.ndarray, dataset: Dataset) -> np.ndarray:
    """The times, but the hour that a clock repeats in autumn follows its first showing."""
    if not (changing := may_be_a_change(times, dataset)).any():
        return times
    import pandas as pd

    latest = np.asarray(pd.Series(times).groupby(sequence).cummax())
    return np.where(changing & (latest - times < HOUR), latest, times)


def utc_offsets(frame: Frame, seconds: np.ndarray, dataset: Dataset) -> np.ndarray:
    """What to add to each row's time to get the hour that people lived by.

    A date's own offset counts if daylight saving could have made it from one that training saw.
    Any other date is taken to the training data's zone.
    """
    zone, seen = time_format(dataset).zone, np.array(dataset.reading.offsets)
    if not (is_dated(dataset) and len(frame)):
        return np.zeros(len(frame))
    from ..cells import arrow, numbers

    cells = arrow.to_arrow(frame.columns[frame.roles["order_by"]])
    usual = _offsets_in(zone or getattr(cells.type, "tz", None), seconds)
    if len(seen) > 1 and zone == "UTC":  # The training data's offsets differed.
        usual[:] = seen[-1]
    if not (arrow.is_text(cells) and (zone or re.search(_OFFSET, str(cells[0])))):
        return usual
    sign, hours, minutes = arrow.compute.extract_regex(cells, _OFFSET).flatten()
    own = HOUR * numbers.from_group(hours) + 60 * numbers.from_group(minutes, 0.0)
    own[arrow.matches(sign, "-")] *= -1
    is_local = np.isin(own, seen) | (np.isin(own, [seen - HOUR, seen + HOUR]) & (own != 0))
    return np.where(is_local | (np.isfinite(own) & (not len(seen))), own, usual)


def _offsets_in(zone: str | None, seconds: np.ndarray) -> np.ndarray:
    if zone in (None, "UTC"):
        return np.zeros(len(seconds))
    import pandas as pd

    whole = seconds.astype("datetime64[s]").astype("datetime64[ns]")
    on_the_wall = pd.DatetimeIndex(whole, tz="UTC").tz_convert(zone).tz_localize(None)
    return (on_the_wall.to_numpy() - whole) / np.timedelta64(1, "s")

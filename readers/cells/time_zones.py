"""Time zones: the one that a column's dates are in, and their seconds in it."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

HOURS = {
    "wet": 0,
    "west": 1,
    "bst": 1,
    "cet": 1,
    "cest": 2,
    "eet": 2,
    "eest": 3,
    "msk": 3,
    "est": -5,
    "edt": -4,
    "cst": -6,
    "cdt": -5,
    "mst": -7,
    "mdt": -6,
    "pst": -8,
    "pdt": -7,
    "ist": 5.5,
    "sgt": 8,
    "hkt": 8,
    "jst": 9,
    "kst": 9,
    "aest": 10,
    "aedt": 11,
    "nzst": 12,
    "nzdt": 13,
    "brt": -3,
    "akst": -9,
    "akdt": -8,
    "hst": -10,
    "z": 0,
    "utc": 0,
    "gmt": 0,
}
"""Ahead of UTC. `CST` is taken for America's, and `IST` for India's."""

WRITTEN = (
    r"(?i)(?::|\dt)\d\d(?:\d{4})?(?:[.,]\d+)? ?(?:[ap]m)? ?"
    rf"(?:(?:gmt)?(?P<hours>[-+]\d\d):?(?P<minutes>\d\d)?|{'|'.join(HOURS)})\b"
)
"""A time of day with its offset or zone."""


def written_zone(dates: Sequence[str]) -> str | None:
    """The offset that these dates share, UTC if theirs differ, and None if any has none."""
    found = [re.search(WRITTEN, date) for date in dates]
    offsets = {
        own and (f"{own['hours']}:{own['minutes'] or '00'}" if own["hours"] else "UTC")
        for own in found
    }
    if None in offsets or not offsets:
        return None
    return offsets.pop() if len(offsets) == 1 and offsets != {"+00:00"} else "UTC"


def from_wall_clock(seconds: np.ndarray, zone: str) -> np.ndarray:
    """The moments at which the zone's clocks showed these times."""
    import pandas as pd

    whole = np.floor(np.nan_to_num(seconds)).clip(-9.1e9, 9.1e9)
    shown: Any = pd.to_datetime(whole.astype(np.int64) * 10**9)
    local = shown.tz_localize(zone, np.full(len(shown), True), nonexistent="shift_forward")
    return seconds + (local.asi8 // 10**9 - whole)


def in_zone(moments: np.ndarray, zone: str) -> Any:
    """NumPy's dates have no zone, so these are pandas'."""
    import pandas as pd

    return pd.DatetimeIndex(moments.astype("datetime64[ns]"), tz="UTC").tz_convert(zone).array

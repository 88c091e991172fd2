"""The values that each column of numbers took in training, which new values are kept to."""

from ..base import Schema

EXTREMES = 2
"""A number's range leaves out this many values at each end, since an extreme may identify a row."""
MAX_DECIMALS = 6


class Domain(Schema):
    """One entry per column of numbers, in the user's units. Empty before format 4."""

    low: tuple[float, ...] = ()
    high: tuple[float, ...] = ()
    decimals: tuple[int | None, ...] = ()
    """0 for whole numbers, and None where values have more than `MAX_DECIMALS`."""

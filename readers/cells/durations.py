"""Lengths of time as seconds: `1 days 02:03:04`, `26:03:04`, `P1DT2H3M4S` and `26h3m4s`."""

import numpy as np
import pyarrow as pa

from . import numbers, texts
from .numeric_dates import DAY

_AMOUNT = r"\d+(?:\.\d+)?"
_WITH_CLOCK = (
    r"^(?:(?P<days>-?\d+) days?,? ?)?"
    rf"(?:(?P<sign>[-+])?(?P<hours>\d+):(?P<minutes>[0-5]\d):(?P<seconds>{_AMOUNT}))?$"
)
_WITH_LETTERS = (
    rf"^(?P<sign>-)?p?(?:(?P<days>{_AMOUNT})d ?)?t?(?:(?P<hours>{_AMOUNT})h ?)?"
    rf"(?:(?P<minutes>{_AMOUNT})m(?:in)? ?)?(?:(?P<seconds>{_AMOUNT})s)?$"
)
# 12:30:00 may be a time of day, and 5m or 3D anything.
_UNMISTAKABLE = (
    r"(?i)^-?\d+ days?(,? [-+]?\d+:|$)|^(-\d+|2[5-9]|[3-9]\d|\d{3,}):[0-5]\d:[0-5]\d(\.\d+)?$"
    r"|^-?P(\d+D)?T[\d.]+[HMS]|^-?\d+(d ?\d+h|h ?\d+m|m(in)? ?[\d.]+s)"
)


def are_among(text: pa.Array) -> bool:
    """Some of these trimmed cells can only be durations."""
    return bool(texts.matches(text, _UNMISTAKABLE).any())


def seconds(text: pa.Array) -> np.ndarray:
    """Of trimmed text. NaN where it is no duration."""
    return np.fmax(_read(text, _WITH_CLOCK), _read(text, _WITH_LETTERS))


def _read(text: pa.Array, pattern: str) -> np.ndarray:
    parts = texts.parts(text, pattern)
    sizes = {"days": DAY, "hours": 3600, "minutes": 60, "seconds": 1}
    amounts = np.array([numbers.of_part(parts[name]) * size for name, size in sizes.items()])
    total = np.where(np.isnan(amounts).all(axis=0), np.nan, np.nansum(amounts, axis=0))
    return np.where(texts.matches(parts["sign"], "-"), -total, total)

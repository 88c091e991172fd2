"""One column as NumPy values. Arrow is imported only for cells that need parsing."""

import unicodedata
from collections.abc import Callable, Collection
from contextlib import suppress
from itertools import count
from typing import Any

import numpy as np

from ...schemas.dataset import MISSING_TOKENS, Dataset
from ...schemas.errors import InputError
from ..frame import Column, Frame
from .numeric_dates import DAY, to_seconds

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
"""The scripts that put no spaces between words, as a class of a regular expression."""

_strip = np.frompyfunc(str.strip, 1, 1)


def is_numeric(column: Column) -> bool:
    """Whether the column is a NumPy array of numbers or booleans."""
    return isinstance(column, np.ndarray) and column.dtype.kind in "biuf"


def numbers(frame: Frame, name: str, dataset: Dataset) -> np.ndarray:
    """A column of numbers or dates as [rows] of any numeric dtype, perhaps not finite."""
    column, column_format = frame.columns[name], dataset.reading.spelling(name)
    if is_numeric(column):
        return to_seconds(column, column_format.stamp) if column_format.form == "date" else column
    from . import arrow, parsing

    values = parsing.parse_column(frame, name, column_format, dataset.missing)
    if column_format.time_column in frame.columns:
        return values + np.nan_to_num(numbers(frame, column_format.time_column, dataset))
    lacks_times = column_format.time_column and not (values % DAY > 0).any()
    if lacks_times and arrow.is_text(arrow.to_arrow(column)):
        raise InputError(
            f"{frame.source} lacks the column {column_format.time_column!r}, which has the "
            f"times of the dates in {name!r}. Add it."
        )
    return values


def strings(column: Column) -> np.ndarray:
    """A column as an object array of trimmed `str`, with "" for a null."""
    if isinstance(column, np.ndarray) and column.dtype.kind in "OU":
        with suppress(TypeError):
            return _strip(column)
    from . import arrow

    distinct, indices = arrow.factorize(arrow.to_arrow(column))
    return distinct.to_numpy(zero_copy_only=False)[indices]


def folded(text: str) -> str:
    """The text as a model sees it, whatever its letter case and Unicode form."""
    return unicodedata.normalize("NFC", text.lower())


def without_sentinels(cells: np.ndarray, dataset: Dataset) -> np.ndarray:
    """The numbers, with NaN for those that `--missing` names."""
    for token in dataset.missing:
        with suppress(ValueError):
            cells = np.where(cells == cells.dtype.type(token), np.nan, cells)
    return cells


def identifiers(column: Column) -> np.ndarray:
    """A column of ids. Integers stay integers, so that results can be joined to their input."""
    if isinstance(column, np.ndarray):
        return column if column.dtype.kind in "iu" else strings(column)
    from . import arrow

    return arrow.identifiers(column)


def label(text: str, not_missing: Collection[str] = ()) -> str:
    """One spelling for a label, whether its column was saved as integers, floats or text."""
    whole, point, decimals = text.partition(".")
    if point and whole.lstrip("-").isdecimal() and not decimals.strip("0"):
        return whole
    is_missing = text.lower() in MISSING_TOKENS and text.lower() not in not_missing
    return "" if is_missing else unicodedata.normalize("NFC", text)


def labels(column: Column, not_missing: Collection[str] = ()) -> np.ndarray:
    """A column as an object array of labels, with "" for a missing one."""
    return mapped(strings(column), lambda text: label(text, not_missing), object)


def mapped(values: np.ndarray, function: Callable[[Any], Any], dtype: Any) -> np.ndarray:
    """Calls `function` once for each different value, in the order that they first appear."""
    cells = values.tolist()
    table = {value: function(value) for value in dict.fromkeys(cells)}
    return np.fromiter(map(table.__getitem__, cells), dtype, len(cells))


def numbered(values: np.ndarray) -> np.ndarray:
    """Numbers the different values from 0, in the order that they first appear."""
    counter = count()
    return mapped(values, lambda _: next(counter), np.int64)


def narrowed(values: np.ndarray, dtype: Any) -> np.ndarray:
    """The values in this dtype. Any that is too large for it becomes an infinity."""
    with np.errstate(over="ignore"):
        return np.ascontiguousarray(values, dtype)


def finite(values: np.ndarray) -> np.ndarray:
    """The values, with NaN for each infinity."""
    if values.dtype.kind == "f" and (is_infinite := np.isinf(values)).any():
        return np.where(is_infinite, np.nan, values)
    return values

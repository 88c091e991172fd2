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
    return isinstance(column, np.ndarray) and column.dtype.kind in "biuf"


def numbers(frame: Frame, name: str, dataset: Dataset) -> np.ndarray:
    """Of any numeric dtype, and perhaps not finite."""
    column, spelling = frame.columns[name], dataset.reading.spelling(name)
    if is_numeric(column):
        return to_seconds(column, spelling.stamp) if spelling.form == "date" else column
    from . import quantities

    values = quantities.parse(frame, name, spelling, dataset.missing)
    if spelling.time_column in frame.columns:
        return values + np.nan_to_num(numbers(frame, spelling.time_column, dataset))
    if spelling.time_column and not (values % DAY > 0).any() and quantities.is_written(column):
        raise InputError(
            f"{frame.source} lacks the column {spelling.time_column!r}, which has the times of "
            f"the dates in {name!r}. Add it."
        )
    return values


def strings(column: Column) -> np.ndarray:
    """Trimmed, with "" for a null."""
    if isinstance(column, np.ndarray) and column.dtype.kind in "OU":
        with suppress(TypeError):
            return _strip(column)
    from . import texts

    return texts.strings(column)


def folded(text: str) -> str:
    """What a model sees as one value, in any letter case and Unicode form."""
    return unicodedata.normalize("NFC", text.lower())


def without_sentinels(cells: np.ndarray, dataset: Dataset) -> np.ndarray:
    """With NaN for the numbers that `--missing` names."""
    for token in dataset.missing:
        with suppress(ValueError):
            cells = np.where(cells == cells.dtype.type(token), np.nan, cells)
    return cells


def identifiers(column: Column) -> np.ndarray:
    """Whole numbers stay numbers, so that results can be joined to their input."""
    if isinstance(column, np.ndarray):
        return column if column.dtype.kind in "iu" else strings(column)
    from . import texts

    return texts.identifiers(column)


def label(text: str, not_missing: Collection[str] = ()) -> str:
    """One spelling for a label, whether its column was saved as integers, floats or text."""
    whole, point, decimals = text.partition(".")
    if point and whole.lstrip("-").isdecimal() and not decimals.strip("0"):
        return whole
    is_missing = text.lower() in MISSING_TOKENS and text.lower() not in not_missing
    return "" if is_missing else unicodedata.normalize("NFC", text)


def labels(column: Column, not_missing: Collection[str] = ()) -> np.ndarray:
    return mapped(strings(column), lambda text: label(text, not_missing), object)


def mapped(values: np.ndarray, function: Callable[[Any], Any], dtype: Any) -> np.ndarray:
    """Calls `function` once for each different value, in the order that they first appear."""
    cells = values.tolist()
    table = {value: function(value) for value in dict.fromkeys(cells)}
    return np.fromiter(map(table.__getitem__, cells), dtype, len(cells))


def numbered(values: np.ndarray) -> np.ndarray:
    """0 for the first different value, 1 for the second, and so on."""
    counter = count()
    return mapped(values, lambda _: next(counter), np.int64)


def finite(values: np.ndarray, dtype: Any) -> np.ndarray:
    """With NaN for whatever is infinite or too large for the dtype. `values` is not changed."""
    if values.dtype == dtype and np.isfinite(values).all():
        return np.ascontiguousarray(values)
    with np.errstate(over="ignore"):
        values = values.astype(dtype, order="C")
    values[~np.isfinite(values)] = np.nan
    return values

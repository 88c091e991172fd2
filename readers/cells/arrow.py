"""Columns as Arrow arrays, and the string operations on them that the parsers share."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute

from ...schemas.dataset import MISSING_TOKENS
from ..frame import Column

compute: Any = pyarrow.compute
"""Arrow defines these functions as it is imported, so a type checker cannot see them."""


def to_arrow(column: Column) -> pa.Array:
    """Any column as one flat Arrow array. Objects of mixed types become text, as in a CSV file."""
    if isinstance(column, np.ndarray):
        column = _from_numpy(column)
    if isinstance(column, pa.ChunkedArray):
        column = column.combine_chunks()
    if isinstance(column, pa.DictionaryArray):
        column = column.dictionary_decode()
    if pa.types.is_large_string(column.type) or pa.types.is_null(column.type):
        return column.cast(pa.string())
    return column


def _from_numpy(column: np.ndarray) -> pa.Array:
    if column.dtype.kind in "SU" or column.ndim > 1:
        column = np.fromiter(column.tolist(), object, len(column))
    elif column.dtype.kind == "M":
        column = column.astype("datetime64[us]")
    elif column.dtype == np.float16:
        column = column.astype(np.float32)
    try:
        return pa.array(column.astype(column.dtype.newbyteorder("="), copy=False), from_pandas=True)
    except (pa.ArrowException, OverflowError, UnicodeEncodeError):
        import pandas as pd

        text = [str(cell).encode(errors="replace") for cell in column]
        return pa.array(text, pa.string(), mask=pd.isna(column))


def is_text(cells: pa.Array) -> bool:
    """Whether the cells are strings."""
    return pa.types.is_string(cells.type)


def is_bytes(cells: pa.Array) -> bool:
    """Whether the cells are binary."""
    return pa.types.is_binary(cells.type) or pa.types.is_large_binary(cells.type)


def max_cell_bytes(cells: pa.Array) -> int:
    """The size in bytes of the longest cell, if the cells are text or bytes."""
    if isinstance(cells, pa.DictionaryArray):
        cells = cells.dictionary
    if not (is_text(cells) or is_bytes(cells) or pa.types.is_large_string(cells.type)):
        return 0
    return compute.max(compute.binary_length(cells)).as_py() or 0


def trimmed(cells: pa.Array) -> pa.Array:
    """The cells as text without surrounding spaces, with "" for a null."""
    if not is_text(cells):
        try:
            cells = cells.cast(pa.string())
        except pa.ArrowException:
            cells = pa.array([None if cell is None else str(cell) for cell in cells.to_pylist()])
    return compute.utf8_trim_whitespace(cells).fill_null("")


def factorize(cells: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """The different cells as trimmed text, and each row's index among them."""
    encoded = (cells.fill_null("") if is_text(cells) else trimmed(cells)).dictionary_encode()
    return trimmed(encoded.dictionary), encoded.indices.to_numpy()


def is_missing(text: pa.Array, tokens: Iterable[str]) -> np.ndarray:
    """Which cells are a default missing token or one of `tokens`, in any letter case."""
    lowered = pa.array([token.lower() for token in (*MISSING_TOKENS, *tokens)])
    return to_mask(compute.is_in(compute.utf8_lower(text), value_set=lowered))


def matches(text: pa.Array, pattern: str) -> np.ndarray:
    """Which cells contain a match of the RE2 pattern."""
    return to_mask(compute.match_substring_regex(text, pattern))


def regex_groups(text: pa.Array, pattern: str) -> dict[str, pa.Array]:
    """The pattern's named groups, in lower case. They are null where it does not match."""
    found = compute.extract_regex(compute.ascii_lower(text), pattern)
    return {field.name: part for field, part in zip(found.type, found.flatten(), strict=True)}


def to_mask(booleans: pa.Array) -> np.ndarray:
    """Arrow's booleans as NumPy's, with False for a null."""
    return booleans.fill_null(False).to_numpy(zero_copy_only=False)


def identifiers(column: pa.Array) -> np.ndarray:
    """Integers as they are, with nulls masked, and any other cells as text."""
    if not pa.types.is_integer(column.type):
        return trimmed(to_arrow(column)).to_numpy(zero_copy_only=False)
    values = column.fill_null(0).to_numpy()
    return np.ma.array(values, mask=to_mask(column.is_null())) if column.null_count else values


def is_decodable(cells: pa.Array) -> bool:
    """Whether the cells can be taken for text, which binary data cannot."""
    try:
        return not is_bytes(cells) or not matches(cells.cast(pa.string()), r"[\x00-\x08]").any()
    except pa.ArrowInvalid:
        return False

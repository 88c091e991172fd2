"""Cells that each hold a list of numbers, such as an embedding."""

import numpy as np
import pyarrow as pa

from ...schemas.errors import InputError
from ..frame import Frame
from . import numbers, texts
from .texts import compute

_BRACKETED = r"^\[\s*[-+\d.eE]+(,\s*[-+\d.eE]+)+\s*\]$"


def lists(cells: pa.Array) -> pa.Array | None:
    """The cells as lists of numbers, if they are such lists or the text of them."""
    if texts.is_text(cells):
        first = next((cell.as_py() for cell in cells.drop_null()[:100] if cell.as_py()), "")
        if not first.startswith("["):
            return None
        text = texts.trimmed(cells)
        blank = texts.is_among(text, ())
        if not (blank | texts.matches(text, _BRACKETED)).all():
            return None
        bare = compute.replace_substring_regex(text, r"[][\s+]", "")
        cells = compute.split_pattern(compute.if_else(blank, None, bare), ",")
        try:
            numbers.floats(cells.flatten())
        except pa.ArrowInvalid:
            return None
        return cells
    is_list = type(cells) in (pa.ListArray, pa.LargeListArray, pa.FixedSizeListArray)
    return cells if is_list and numbers.is_typed(cells.flatten()) else None


def lengths(cells: pa.Array) -> np.ndarray:
    return compute.list_value_length(cells).fill_null(0).to_numpy()


def parse(frame: Frame, name: str, size: int) -> np.ndarray:
    cells = texts.to_arrow(frame.columns[name])
    result = np.full((len(cells), size), np.nan)
    if (found := lists(cells)) is not None:
        filled, wrong = lengths(found) == size, ~np.isin(lengths(found), (0, size))
        result[filled] = numbers.floats(found.filter(pa.array(filled)).flatten()).reshape(-1, size)
    else:
        wrong = ~texts.is_among(texts.trimmed(cells), ["[]"])
    if wrong.any():
        place = frame.place(name, int(wrong.argmax()))
        raise InputError(f"The cell in {place} is not a list of {size} numbers. Mend or empty it.")
    return result

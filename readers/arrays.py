"""What the axes of an array mean, whether it is in a file or in memory."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..schemas.data_options import DataKind
from ..schemas.errors import InputError
from . import limits
from .cells import values
from .column_names import column_names, positional
from .frame import Frame


def array_frame(array: np.ndarray, kind: DataKind | None, source: str) -> Frame:
    """An array as a frame.

    Unless `kind` says otherwise, two axes are a table, bytes on three axes or any numbers on four
    are images, and other numbers on three axes are sequences.
    """
    if array.dtype.names:
        columns = [array[name].reshape(-1, *array.dtype[name].shape) for name in array.dtype.names]
        return Frame(dict(zip(column_names(array.dtype.names), columns, strict=True)), source)
    shape = array.shape[1:]
    if not array.ndim or 0 in shape or array.dtype.kind not in "biufOUSM":
        raise InputError(
            f"{source} is an array of {array.dtype} with shape {array.shape}. "
            "Give rows of real numbers along its first axis."
        )
    if kind is None and array.ndim > 2:
        kind = "image" if array.dtype == np.uint8 or array.ndim > 3 else "sequence"
    if kind not in ("image", "sequence"):
        limits.check_columns(source, math.prod(shape))
        table = array.reshape(len(array), math.prod(shape)).T
        columns = {positional(index): column for index, column in enumerate(table)}
        array_shape = shape if values.is_numeric(array) else None
        return Frame(columns, source, named=False, array_shape=array_shape)
    if not values.is_numeric(array):
        raise InputError(f"{source} holds {array.dtype}. Give each {kind} as numbers.")
    rows = array.reshape(len(array), *row_shape(shape, kind, source))
    what = f"The count of {'pixels' if kind == 'image' else 'values'} in each {kind} of {source}"
    limits.check(what, math.prod(rows.shape[1:3]), limits.IMAGE_PIXELS, "Make them smaller.")
    return Frame({kind: rows}, source, named=False, kind=kind, array_shape=shape)


def dense_parts(matrix: Any) -> Iterator[tuple[slice, np.ndarray]]:
    """Yields (rows, array): a sparse matrix a batch at a time, and a dense array whole."""
    if isinstance(matrix, np.ndarray):
        yield slice(None), matrix
        return
    matrix, size = matrix.tocsr(), limits.batch_rows(matrix.shape[1])
    for start in range(0, matrix.shape[0], size):
        yield slice(start, start + size), matrix[start : start + size].toarray()


def row_shape(shape: tuple[int, ...], kind: DataKind, source: str) -> tuple[int, ...]:
    """The shape of one image or sequence. A flat row is a square image, or has one channel."""
    if kind == "sequence":
        if len(shape) in (1, 2):
            return (*shape, 1)[:2]
        advice = "Give (steps, channels)."
    else:
        if len(shape) == 1 and math.isqrt(shape[0]) ** 2 == shape[0]:
            return (math.isqrt(shape[0]),) * 2
        if len(shape) == 2 or (len(shape) == 3 and shape[2] <= 4):
            return shape
        advice = "Give (height, width) or (height, width, channels), or use --kind table."
    raise InputError(f"Each {kind} in {source} has shape {shape}. {advice}")

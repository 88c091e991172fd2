"""NumPy arrays to and from TensorFlow's `TensorProto`, without TensorFlow."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from . import limits
from .errors import invalid_argument
from .messages import PackedValues

Tensors = dict[str, np.ndarray]


class TensorType(NamedTuple):
    """A dtype, with the repeated field of `TensorProto` that holds its values."""

    number: int
    """In TensorFlow's `DataType` enum."""
    dtype: np.dtype
    field: str


_TYPES = [
    TensorType(1, np.dtype(np.float32), "float_val"),
    TensorType(2, np.dtype(np.float64), "double_val"),
    TensorType(3, np.dtype(np.int32), "int_val"),
    TensorType(4, np.dtype(np.uint8), "int_val"),
    TensorType(5, np.dtype(np.int16), "int_val"),
    TensorType(6, np.dtype(np.int8), "int_val"),
    TensorType(7, np.dtype(object), "string_val"),
    TensorType(9, np.dtype(np.int64), "int64_val"),
    TensorType(10, np.dtype(bool), "bool_val"),
    TensorType(17, np.dtype(np.uint16), "int_val"),
    TensorType(19, np.dtype(np.float16), "half_val"),
    TensorType(22, np.dtype(np.uint32), "uint32_val"),
    TensorType(23, np.dtype(np.uint64), "uint64_val"),
]
TYPE_BY_NUMBER = {kind.number: kind for kind in _TYPES}
_TYPE_BY_DTYPE = {kind.dtype: kind for kind in _TYPES}
_PACKED_FIELDS = frozenset(PackedValues.DESCRIPTOR.fields_by_name)


def read_tensors(tensors: Mapping[str, Any]) -> Tensors:
    """Reads a message's tensors, which share one limit on the values that are left out."""
    implied = limits.MAX_IMPLIED_VALUES // max(1, len(tensors))
    return {name: read_tensor(tensor, name, implied) for name, tensor in tensors.items()}


def read_tensor(tensor: Any, name: str, max_implied: int = limits.MAX_IMPLIED_VALUES) -> np.ndarray:
    """Reads `tensor_content` or the repeated field, as TensorFlow does.

    Strings come back as an object array of `bytes`. At most `max_implied` values may be left out.
    """
    kind = TYPE_BY_NUMBER.get(tensor.dtype)
    shape = [dimension.size for dimension in tensor.tensor_shape.dim]
    if kind is None:
        raise invalid_argument(
            f"tensor parsing error: {name} has the unsupported dtype {tensor.dtype}"
        )
    if len(shape) > limits.MAX_RANK or min(shape, default=0) < 0:
        raise invalid_argument(f"tensor parsing error: {name} has the impossible shape {shape}")
    try:
        if content := tensor.tensor_content:
            return np.frombuffer(content, kind.dtype).reshape(shape)
        values = _repeated_values(tensor, kind)
        return _pad_or_cut(values, math.prod(shape), max_implied).reshape(shape)
    except ValueError as error:
        raise invalid_argument(f"tensor parsing error: {name}: {error}") from error


def write_tensor(tensor: Any, array: np.ndarray, *, as_content: bool) -> None:
    """Fills an empty `tensor`, using `tensor_content` or else the repeated field of its type."""
    kind = _TYPE_BY_DTYPE[array.dtype]
    tensor.dtype = kind.number
    shape = tensor.tensor_shape
    shape.SetInParent()
    for size in array.shape:
        shape.dim.add(size=size)
    if kind.field == "string_val":
        values = array.ravel().tolist()
        tensor.string_val.extend([v.encode() if isinstance(v, str) else v for v in values])
    elif as_content:
        tensor.tensor_content = array.tobytes()
    elif kind.field in _PACKED_FIELDS:
        tensor.MergeFromString(PackedValues(**{kind.field: array.tobytes()}).SerializeToString())
    else:
        integers = array.view(np.uint16) if kind.field == "half_val" else array
        getattr(tensor, kind.field).extend(integers.ravel().tolist())


def size_in_bytes(tensors: Tensors) -> int:
    """The memory that the arrays take, with their strings."""
    strings = [array.ravel().tolist() for array in tensors.values() if array.dtype == object]
    return sum(array.nbytes for array in tensors.values()) + sum(sum(map(len, s)) for s in strings)


def split_rows(tensors: Tensors, max_rows: int) -> list[Tensors]:
    """Splits along the first axis into one or more parts of at most `max_rows` rows.

    The values in a part are bounded too, since sequences and images may be larger than in training.
    """
    rows = len(next(iter(tensors.values())))
    values = sum([array.size for array in tensors.values()])
    step = max(1, min(max_rows, limits.MAX_BATCH_VALUES * rows // max(1, values)))
    if rows <= step:
        return [tensors]
    return [
        {name: array[start : start + step] for name, array in tensors.items()}
        for start in range(0, rows, step)
    ]


def concatenate(pieces: list[Tensors]) -> Tensors:
    """Joins along the first axis, padding shorter sequences with NaN."""
    if len(pieces) == 1:
        return pieces[0]
    return {name: _concatenate_padded([piece[name] for piece in pieces]) for name in pieces[0]}


def _concatenate_padded(arrays: list[np.ndarray]) -> np.ndarray:
    """A model that takes any length pads each answer's sequences only to their own longest."""
    if arrays[0].ndim == 3 and len(steps := {array.shape[1] for array in arrays}) > 1:
        widths = [((0, 0), (0, max(steps) - array.shape[1]), (0, 0)) for array in arrays]
        arrays = [np.pad(a, w, constant_values=np.nan) for a, w in zip(arrays, widths, strict=True)]
    return np.concatenate(arrays)


def _repeated_values(tensor: Any, kind: TensorType) -> np.ndarray:
    if kind.field in _PACKED_FIELDS:
        packed = PackedValues.FromString(tensor.SerializeToString())
        return np.frombuffer(getattr(packed, kind.field), kind.dtype)
    values = getattr(tensor, kind.field)[:]
    if kind.field == "half_val":
        return np.array(values).astype(np.uint16).view(np.float16)
    if kind.field == "int_val":
        return np.array(values, np.int32).astype(kind.dtype)
    return np.array(values, kind.dtype)


def _pad_or_cut(values: np.ndarray, count: int, max_implied: int) -> np.ndarray:
    """Too many values are cut, too few repeat the last, and none means zeros."""
    if len(values) >= count:
        return values[:count]
    weight = 1 + len(values[-1]) if len(values) and values.dtype == object else 1
    if (count - len(values)) * weight > max_implied:
        raise ValueError(f"its shape has {count} values, and only {len(values)} were sent")
    if len(values):
        return np.pad(values, (0, count - len(values)), mode="edge")
    return np.full(count, b"" if values.dtype == object else 0, values.dtype)

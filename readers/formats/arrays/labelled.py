"""Arrays and matrices, with the labels that travel with them."""

import math
import re
import struct
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ....schemas.errors import InputError
from ... import limits
from ...arrays import array_frame, dense_parts
from ...frame import Frame, Hints, Role
from ...names import column_names, listing
from ...sources.files import head, is_file, open_bytes
from ..blocks import Span
from . import matrices, npy

IDX_TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}
DATA_KEYS = ("x", "data", "features", "images", "fea", "arr_0")
ROLE_KEYS: dict[Role, tuple[str, ...]] = {
    "label": ("y", "label", "labels", "target", "targets", "gnd", "arr_1"),
    "length": ("length", "lengths"),
}
SPLIT_KEY = re.compile(r"(.+)_(train|val|valid|validation|test)|(train|val|valid|test)_(.+)")

Arrays = dict[str, Any]
"""NumPy's arrays or SciPy's sparse matrices, by name."""


def is_header(start: bytes) -> bool:
    is_idx = len(start) > 4 and start[:2] == b"\0\0" and start[2] in IDX_TYPES and 0 < start[3] < 5
    return is_idx or start.startswith(npy.MAGIC)


def frames(path: Path, format_: str, hints: Hints, span: Span | None) -> Iterator[Frame]:
    format_name, parts = _parts(path, format_, span)
    for split, arrays in parts:
        for frame in _frames(arrays, hints, path):
            if not frame.named:
                splits = np.full(len(frame), split or "train", object)
                frame = _with(frame, "split_column", "split", splits)
            yield replace(frame, read_as={"format": format_name})


def _parts(path: Path, format_: str, span: Span | None) -> tuple[str, Iterable[tuple[str, Arrays]]]:
    """The format's name, and arrays with the split that they are of."""
    if format_ == "mat":
        return "MATLAB", _by_split(matrices.matlab(path)).items()
    if format_ == "npz":
        arrays = npy.archive(path)
        if matrices.is_sparse_archive(arrays):
            return "SciPy sparse matrix", [("", matrices.sparse_archive(arrays, path))]
        return "NumPy archive", _by_split(arrays).items()
    if head(path, 6) == npy.MAGIC:
        return "NumPy array", (("", {"x": x}) for x in npy.parts(path, span))
    arrays = {"x": _load_idx(path)}
    if labels := label_file(path):
        arrays["label"] = _load_idx(labels)
    return "IDX", [(_idx_split(path), arrays)]


def reachable_rows(path: Path) -> int:
    """The count of rows, if any of them can be reached without reading the others."""
    if head(path, 6) != npy.MAGIC:
        return 0
    with open_bytes(path) as file:
        return next(iter(npy.read_header(file, path).shape), 0)


def label_file(path: Path) -> Path | None:
    """The IDX file beside this one that holds its labels."""
    name = re.sub(r"images([-.])idx3", r"labels\1idx1", path.name)
    return path.with_name(name) if name != path.name and is_file(path.with_name(name)) else None


def without_label_files(paths: list[Path]) -> list[Path]:
    """Also puts the training images of a folder such as MNIST's before its test images."""
    labels = {labels for path in paths if (labels := label_file(path))}
    kept = [path for path in paths if path not in labels]
    return sorted(kept, key=lambda path: _idx_split(path) == "test") if labels else kept


def _idx_split(path: Path) -> str:
    named = re.search(r"(train|t10k|test)-images", path.name)
    return named[1].replace("t10k", "test") if named else ""


def _frames(arrays: Arrays, hints: Hints, path: Path) -> Iterator[Frame]:
    keys = {key.lower(): key for key in arrays}
    given: dict[Role, str] = {
        role: key
        for role, names in ROLE_KEYS.items()
        if (key := next((keys[name] for name in names if name in keys), None))
    }
    many_axes = [key for key, array in arrays.items() if array.ndim > 1]
    many_axes = [key for key in many_axes if key not in given.values()] or many_axes
    data = next((keys[key] for key in DATA_KEYS if key in keys), None)
    if len(arrays) > 1 and not many_axes and len({array.shape for array in arrays.values()}) == 1:
        yield Frame(dict(zip(column_names(arrays), arrays.values(), strict=True)))
        return
    if data is None and len(many_axes or arrays) != 1:
        raise InputError(
            f"{path} holds the arrays {listing(arrays)}. Name the rows X, and any labels y."
        )
    data = data or next(iter(many_axes or arrays))
    whole = arrays[data]
    given = {role: key for role, key in given.items() if key != data and whole.ndim}
    columns = {key: _one_a_row(arrays[key], key, whole.shape[0], path) for key in given.values()}
    if not isinstance(whole, np.ndarray):
        limits.check_columns(path, whole.shape[1])
    for rows, part in dense_parts(whole):
        frame = array_frame(part, hints.kind, str(path))
        for role, key in given.items():
            frame = _with(frame, role, key, columns[key][rows])
        yield frame


def _one_a_row(values: Any, name: str, rows: int, path: Path) -> np.ndarray:
    if values.ndim == 2 and values.shape[1] > 1 and (values.sum(axis=1) == 1).all():
        values = np.asarray(values.argmax(axis=1))  # One-hot labels.
    if not isinstance(values, np.ndarray) or values.size != rows:
        raise InputError(
            f"{name!r} of {path} has shape {values.shape}. Give one value for each of the "
            f"{rows:,} rows."
        )
    return values.reshape(-1)


def _with(frame: Frame, role: Role, name: str, values: np.ndarray) -> Frame:
    columns = {**frame.columns, name: values}
    return replace(frame, columns=columns, roles={**frame.roles, role: name})


def _by_split(arrays: Arrays) -> dict[str, Arrays]:
    """Archives such as Keras's, with `x_train`, `y_train`, `x_test` and `y_test`."""
    parts: dict[str, Arrays] = {}
    for key in sorted(arrays, key=lambda key: "train" not in key):
        if named := SPLIT_KEY.fullmatch(key):
            parts.setdefault(named[2] or named[3], {})[named[1] or named[4]] = arrays[key]
    return parts or {"": arrays}


def _load_idx(path: Path) -> np.ndarray:
    with open_bytes(path) as file:
        start = file.read(8)
        sizes = start[4:] + file.read(4 * start[3] - 4) if is_header(start) else b""
        if not sizes or len(sizes) != 4 * start[3]:
            raise ValueError(f"{path.name} has no IDX header")
        dtype, shape = np.dtype(IDX_TYPES[start[2]]), struct.unpack(f">{start[3]}I", sizes)
        size = math.prod(shape) * dtype.itemsize
        npy.check_size(size, path)
        data = file.read(size + 1)  # To the end, where a compressed file has its checksum.
    if len(data) < size:
        raise ValueError(f"{path.name} is cut short")
    return np.ndarray(shape, dtype, data)

"""NumPy and IDX arrays, with the labels that travel with them."""

import math
import re
import struct
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np

from ...schemas.errors import InputError
from .. import limits
from ..array_frames import array_frame
from ..files import check_unpacked_size, head, is_gzipped, open_bytes, suffix
from ..frame import Frame, Hints, Role
from ..names import column_names, listing

IDX_TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}
NPY_MAGIC = b"\x93NUMPY"
DATA_KEYS = ("x", "data", "features", "images", "arr_0")
ROLE_KEYS: dict[Role, tuple[str, ...]] = {
    "label": ("y", "label", "labels", "target", "targets", "arr_1"),
    "length": ("length", "lengths"),
}
SPLIT_KEY = re.compile(r"(.+)_(train|val|valid|validation|test)|(train|val|valid|test)_(.+)")

Arrays = dict[str, np.ndarray]


def is_header(start: bytes) -> bool:
    is_idx = len(start) > 4 and start[:2] == b"\0\0" and start[2] in IDX_TYPES and 0 < start[3] < 5
    return is_idx or start.startswith(NPY_MAGIC)


def frames(path: Path, hints: Hints, span: tuple[int, int] | None) -> Iterator[Frame]:
    if suffix(path) == ".npz":
        format_name, parts = "NumPy archive", _by_split(_load_npz(path))
    elif suffix(path) == ".npy" or head(path, 6) == NPY_MAGIC:
        array = _load_npy(path)
        format_name, parts = "NumPy array", {"": {"x": array[slice(*span)] if span else array}}
    else:
        format_name, parts = "IDX", {_idx_split(path): {"x": _load_idx(path)}}
        if labels := label_file(path):
            parts[_idx_split(path)]["label"] = _load_idx(labels)
    for split, arrays in parts.items():
        frame = _frame(arrays, hints, path)
        if not frame.named:
            splits = np.full(len(frame), split or "train", object)
            frame = _with(frame, "split_column", "split", splits, path)
        yield replace(frame, read_as={"format": format_name})


def mapped_rows(path: Path) -> int:
    """The count of rows, if any of them can be reached without reading the others."""
    return len(_load_npy(path)) if suffix(path) == ".npy" and not is_gzipped(path) else 0


def label_file(path: Path) -> Path | None:
    """The IDX file beside this one that holds its labels."""
    labels = path.with_name(re.sub(r"images([-.])idx3", r"labels\1idx1", path.name))
    return labels if labels != path and labels.is_file() else None


def without_label_files(paths: list[Path]) -> list[Path]:
    """Also puts the training images of a folder such as MNIST's before its test images."""
    labels = {labels for path in paths if (labels := label_file(path))}
    kept = [path for path in paths if path not in labels]
    return sorted(kept, key=lambda path: _idx_split(path) == "test") if labels else kept


def _idx_split(path: Path) -> str:
    named = re.search(r"(train|t10k|test)-images", path.name)
    return named[1].replace("t10k", "test") if named else ""


def _frame(arrays: Arrays, hints: Hints, path: Path) -> Frame:
    keys = {key.lower(): key for key in arrays}
    many_axes = [key for key, array in arrays.items() if array.ndim > 1]
    data = next((keys[key] for key in DATA_KEYS if key in keys), None)
    if len(arrays) > 1 and not many_axes and len({array.shape for array in arrays.values()}) == 1:
        return Frame(dict(zip(column_names(arrays), arrays.values(), strict=True)))
    if data is None and len(many_axes or arrays) != 1:
        raise InputError(
            f"{path} holds the arrays {listing(arrays)}. Name the rows X, and any labels y."
        )
    frame = array_frame(arrays[data or next(iter(many_axes or arrays))], hints.kind, str(path))
    for role, names in ROLE_KEYS.items():
        if key := next((keys[name] for name in names if name in keys), None):
            frame = _with(frame, role, key, arrays[key], path)
    return frame


def _with(frame: Frame, role: Role, name: str, values: np.ndarray, path: Path) -> Frame:
    if values.ndim == 2 and values.shape[1] > 1 and (values.sum(axis=1) == 1).all():
        values = values.argmax(axis=1)  # One-hot labels.
    if values.size != len(frame):
        raise InputError(
            f"{name!r} of {path} has shape {values.shape}. Give one value for each of the "
            f"{len(frame):,} rows."
        )
    columns = {**frame.columns, name: values.reshape(-1)}
    return replace(frame, columns=columns, roles={**frame.roles, role: name})


def _by_split(arrays: Arrays) -> dict[str, Arrays]:
    """Archives such as Keras's, with `x_train`, `y_train`, `x_test` and `y_test`."""
    parts: dict[str, Arrays] = {}
    for key in sorted(arrays, key=lambda key: "train" not in key):
        if named := SPLIT_KEY.fullmatch(key):
            parts.setdefault(named[2] or named[3], {})[named[1] or named[4]] = arrays[key]
    return parts or {"": arrays}


def _load_npy(path: Path) -> np.ndarray:
    with open_bytes(path) as file:
        if is_gzipped(path):
            return _read_npy(file, path)
        _npy_size(file, path)
    return np.asarray(np.load(path, mmap_mode="r"))


def _load_npz(path: Path) -> Arrays:
    check_unpacked_size(path, limits.WHOLE_BYTES)
    with zipfile.ZipFile(path) as archive:
        members = [name for name in archive.namelist() if name.endswith(".npy")]
        return {name.removesuffix(".npy"): _read_npy(archive.open(name), path) for name in members}


def _read_npy(file: IO[bytes], path: Path) -> np.ndarray:
    _check_size(_npy_size(file, path), path)
    file.seek(0)
    return np.lib.format.read_array(file)


def _npy_size(file: IO[bytes], path: Path) -> int:
    npy = np.lib.format
    is_first_version = npy.read_magic(file) == (1, 0)
    read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
    if dtype.hasobject:
        raise InputError(
            f"{path} holds pickled Python objects, which are never loaded. "
            "Save arrays of numbers or strings, or save the table as CSV or Parquet."
        )
    return math.prod(shape) * dtype.itemsize


def _load_idx(path: Path) -> np.ndarray:
    with open_bytes(path) as file:
        start = file.read(8)
        sizes = start[4:] + file.read(4 * start[3] - 4) if is_header(start) else b""
        if not sizes or len(sizes) != 4 * start[3]:
            raise ValueError(f"{path.name} has no IDX header")
        dtype, shape = np.dtype(IDX_TYPES[start[2]]), struct.unpack(f">{start[3]}I", sizes)
        size = math.prod(shape) * dtype.itemsize
        _check_size(size, path)
        data = file.read(size)
    if len(data) < size:
        raise ValueError(f"{path.name} is cut short")
    return np.frombuffer(data, dtype).reshape(shape)


def _check_size(size: int, path: Path) -> None:
    limits.check(f"The unpacked size of {path}", size, limits.WHOLE_BYTES, "Save it as plain .npy.")

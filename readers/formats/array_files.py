"""Files of arrays with any labels: NumPy's, SciPy's sparse matrices, MATLAB's and IDX."""

import math
import re
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...schemas.errors import InputError
from .. import limits
from ..arrays import array_frame, dense_parts
from ..column_names import column_names, listing
from ..frame import Frame, ReadHints, Role
from ..sources.files import check_unpacked_size, head, is_file, open_bytes, open_seekable
from . import npy
from .ranges import Span, equal_parts

DATA_KEYS = ("x", "data", "features", "images", "fea", "arr_0")
ROLE_KEYS: dict[Role, tuple[str, ...]] = {
    "label": ("y", "label", "labels", "target", "targets", "gnd", "arr_1"),
    "length": ("length", "lengths"),
}
SPLIT_KEY = re.compile(r"(.+)_(train|val|valid|validation|test)|(train|val|valid|test)_(.+)")

Arrays = dict[str, Any]
"""NumPy's arrays or SciPy's sparse matrices, by name."""


_SPARSE_PARTS = {"data", "indices", "indptr", "shape", "format", "row", "col", "_is_array"}


def frames(path: Path, encoding: str, hints: ReadHints, span: Span | None) -> Iterator[Frame]:
    """Reads the rows, with any labels, lengths and splits that come with them."""
    format_name, parts = _parts(path, span)
    for split, arrays in parts:
        for frame in _frames(arrays, hints, path):
            if not frame.named:
                splits = np.full(len(frame), split or "train", object)
                frame = frame.with_role("split_column", "split", splits)
            yield replace(frame, read_as={"format": format_name})


def spans(path: Path, encoding: str, hints: ReadHints, count: int) -> list[Span]:
    """Ranges of the rows of a `.npy` file. The other formats are read whole."""
    if head(path, 6) != npy.MAGIC:
        return []
    with open_bytes(path) as file:
        return equal_parts(next(iter(npy.read_header(file, path).shape), 0), count)


def _read_idx(path: Path) -> np.ndarray:
    with open_bytes(path) as file:
        return npy.read_whole(file, path)


def _read_npz(path: Path) -> Arrays:
    check_unpacked_size(path, limits.WHOLE_BYTES)
    with open_seekable(path) as file, zipfile.ZipFile(file) as archive:
        return {name[:-4]: npy.read_whole(archive.open(name), path) for name in archive.namelist()}


def _parts(path: Path, span: Span | None) -> tuple[str, Iterable[tuple[str, Arrays]]]:
    """The format's name, and groups of arrays, each after the name of its split."""
    start = head(path, 8)
    if start.startswith(npy.MAGIC):
        return "NumPy array", (("", {"x": x}) for x in npy.read_batches(path, span))
    if npy.is_array_file(start):
        files = {"x": path, "label": label_file(path)}
        arrays = {key: _read_idx(file) for key, file in files.items() if file}
        return "IDX", [(_idx_split(path), arrays)]
    if not start.startswith(b"PK"):
        return "MATLAB", _by_split(_read_matlab(path)).items()
    arrays = _read_npz(path)
    # As `scipy.sparse.save_npz` writes a matrix, or as people save the parts of a CSR matrix.
    if {"data", "shape"} <= arrays.keys() and {"format", "indptr"} & arrays.keys():
        return "SciPy sparse matrix", [("", _sparse_matrix(arrays, path))]
    return "NumPy archive", _by_split(arrays).items()


def label_file(path: Path) -> Path | None:
    """The IDX file beside this one that holds its labels."""
    name = re.sub(r"images([-.])idx3", r"labels\1idx1", path.name)
    return path.with_name(name) if name != path.name and is_file(path.with_name(name)) else None


def without_label_files(paths: list[Path]) -> list[Path]:
    """The paths without IDX label files, and with training images before test images."""
    labels = {labels for path in paths if (labels := label_file(path))}
    kept = [path for path in paths if path not in labels]
    return sorted(kept, key=lambda path: _idx_split(path) == "test") if labels else kept


def _idx_split(path: Path) -> str:
    named = re.search(r"(train|t10k|test)-images", path.name)
    return named[1].replace("t10k", "test") if named else ""


def _frames(arrays: Arrays, hints: ReadHints, path: Path) -> Iterator[Frame]:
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
    columns = {key: _one_per_row(arrays[key], key, whole.shape[0], path) for key in given.values()}
    if not isinstance(whole, np.ndarray):
        limits.check_columns(path, whole.shape[1])
    for rows, part in dense_parts(whole):
        frame = array_frame(part, hints.kind, str(path))
        for role, key in given.items():
            frame = frame.with_role(role, key, columns[key][rows])
        yield frame


def _one_per_row(values: Any, name: str, rows: int, path: Path) -> np.ndarray:
    if values.ndim == 2 and values.shape[1] > 1 and (values.sum(axis=1) == 1).all():
        values = np.asarray(values.argmax(axis=1))  # One-hot labels.
    if not isinstance(values, np.ndarray) or values.size != rows:
        raise InputError(
            f"{name!r} of {path} has shape {values.shape}. Give one value for each of the "
            f"{rows:,} rows."
        )
    return values.reshape(-1)


def _by_split(arrays: Arrays) -> dict[str, Arrays]:
    """Groups arrays such as Keras's `x_train`, `y_train`, `x_test` and `y_test` by their split."""
    parts: dict[str, Arrays] = {}
    for key in sorted(arrays, key=lambda key: "train" not in key):
        if named := SPLIT_KEY.fullmatch(key):
            parts.setdefault(named[2] or named[3], {})[named[1] or named[4]] = arrays[key]
    return parts or {"": arrays}


def _sparse_matrix(arrays: dict[str, np.ndarray], path: Path) -> dict[str, Any]:
    """The matrix as `x`, beside any labels that were saved with it."""
    import scipy.sparse

    try:
        if "format" in arrays:
            with open_seekable(path) as file:
                matrix: Any = scipy.sparse.load_npz(file)
        else:
            parts = arrays["data"], arrays["indices"], arrays["indptr"]
            matrix = scipy.sparse.csr_matrix(parts, tuple(arrays["shape"]))
    except (KeyError, TypeError) as error:
        raise ValueError(f"its sparse matrix is incomplete ({error})") from None
    others = {key: array for key, array in arrays.items() if key not in _SPARSE_PARTS}
    return {**others, "x": _checked(matrix, path)}


def _read_matlab(path: Path) -> dict[str, Any]:
    """The variables that hold more than one number, with their rows along the first axis."""
    import scipy.io
    from scipy.io.matlab import MatReadError

    with open_seekable(path) as file:
        try:
            variables = scipy.io.whosmat(file)
            dense = [shape for _, shape, kind in variables if kind != "sparse"]
            npy.check_size(8 * sum(map(math.prod, dense)), path)
            file.seek(0)
            loaded = scipy.io.loadmat(file)
        except (MatReadError, TypeError, IndexError) as error:
            raise ValueError(error) from None
    found = {name: _checked(value, path) for name, value in _numeric(loaded).items()}
    if not found:
        names = listing(f"{name} ({kind})" for name, _, kind in variables)
        raise InputError(
            f"{path} is a MATLAB file with no matrix of numbers, only {names or 'a header'}. "
            "Save the rows as a matrix X, and any labels as y."
        )
    vectors = {name: a.reshape(-1) for name, a in found.items() if _is_vector(a)}
    counts = {len(vector) for vector in vectors.values()}
    return {name: _rows_first(array, counts) for name, array in found.items()} | vectors


def _numeric(variables: dict[str, Any]) -> dict[str, Any]:
    """A struct's fields count as variables, and a cell array of strings as a vector of them."""
    found = {}
    for name, value in variables.items():
        if name.startswith("__") or not hasattr(value, "dtype"):
            continue
        if value.dtype.names and value.size == 1:
            found |= _numeric({field: value[field].item() for field in value.dtype.names})
        elif value.dtype == object and all(_is_string(cell) for cell in value.flat):
            found[name] = np.array([cell.item() for cell in value.flat], str)
        elif value.dtype.kind in "biuf" and math.prod(value.shape) > 1:
            found[name] = value
    return found


def _is_string(cell: Any) -> bool:
    return isinstance(cell, np.ndarray) and cell.dtype.kind == "U" and cell.size == 1


def _is_vector(array: Any) -> bool:
    return isinstance(array, np.ndarray) and array.size == max(array.shape)


def _rows_first(array: Any, label_counts: set[int]) -> Any:
    """MATLAB's users often count the examples along the last axis, which the labels then show."""
    if array.shape[0] in label_counts or array.shape[-1] not in label_counts:
        return array
    return array.T if array.ndim == 2 else np.moveaxis(array, -1, 0)


def _checked(matrix: Any, path: Path) -> Any:
    """SciPy trusts a sparse matrix's indices, and would write out of bounds by wrong ones."""
    if hasattr(matrix, "check_format"):
        matrix.check_format()
    if not isinstance(matrix, np.ndarray):
        if len(matrix.shape) != 2:
            raise ValueError("its sparse array does not have two axes")
        npy.check_size(8 * matrix.shape[0], path)
    return matrix

"""The matrices that SciPy reads: MATLAB's files, and its own sparse archives."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from ....schemas.errors import InputError
from ...names import listing
from ...sources.files import open_seekable
from . import npy

_SPARSE_PARTS = {"data", "indices", "indptr", "shape", "format", "row", "col", "_is_array"}


def is_sparse_archive(arrays: dict[str, np.ndarray]) -> bool:
    """As `scipy.sparse.save_npz` writes one, or as people save the parts of a CSR matrix."""
    return {"data", "shape"} <= arrays.keys() and bool({"format", "indptr"} & arrays.keys())


def sparse_archive(arrays: dict[str, np.ndarray], path: Path) -> dict[str, Any]:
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


def matlab(path: Path) -> dict[str, Any]:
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
    return {
        name: vectors[name] if name in vectors else _rows_first(array, counts)
        for name, array in found.items()
    }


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

"""Rows' ids as Arrow arrays: all integers, or else all text with "" for a missing one."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pyarrow_hotfix  # noqa: F401  Without it, pyarrow before 14 unpickles a type that a file names.

from ....readers.cells import arrow, values
from ....readers.cells.arrow import compute
from ....readers.column_names import listing, match
from ....schemas.errors import InputError

TEXT = pa.large_string()

_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,19}")


def as_ids(cells: np.ndarray) -> pa.Array:
    """One of a batch's `keys`."""
    ids = pa.array(cells) if cells.dtype.kind in "iu" else arrow.to_arrow(cells)
    return ids if pa.types.is_integer(ids.type) and not ids.null_count else _as_text(ids)


def common_type(types: Iterable[pa.DataType]) -> pa.DataType:
    """The type that holds ids from several files, so that the number 7 is the id "7"."""
    distinct = set(types)
    if len(distinct) == 1:
        return distinct.pop()
    return TEXT if not distinct or distinct & {TEXT, pa.uint64()} else pa.int64()


def joined(parts: Sequence[pa.Array], kind: pa.DataType | None = None) -> pa.Array:
    """The parts end to end, in the given type or in their common one."""
    kind = kind or common_type(part.type for part in parts)
    return pa.concat_arrays([pa.array([], kind), *(part.cast(kind) for part in parts)])


def places_of(wanted: pa.Array, ids: pa.Array) -> np.ndarray:
    """Where `ids` has one of the wanted ids. A missing id equals no other."""
    if ids.type == TEXT:
        wanted = _as_text(wanted)
        wanted = wanted.filter(compute.not_equal(wanted, pa.scalar("", TEXT)))
    elif wanted.type != ids.type:
        wanted = pa.array(as_integers(wanted, np.dtype(ids.type.to_pandas_dtype())))
    return np.flatnonzero(compute.is_in(ids, value_set=wanted).to_numpy(zero_copy_only=False))


def as_integers(ids: pa.Array, dtype: np.dtype) -> np.ndarray:
    """Those of the ids that are integers which the type can hold."""
    numbers = map(int, filter(_INTEGER.fullmatch, _as_text(ids).to_pylist()))
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    return np.array([number for number in numbers if low <= number <= high], dtype)


def listed_ids(ids: Any) -> pa.Array:
    """The distinct ids in a list, an array or a Series, as text."""
    cells = np.asarray(ids) if hasattr(ids, "dtype") else np.fromiter(ids, object)
    return _as_text(as_ids(values.identifiers(cells.ravel()))).unique()


def read_ids(path: Path, column: str) -> pa.Array:
    """The ids in a file: those in `column` of a table, or one on each line."""
    try:
        match suffix := path.suffix.lower():
            case ".npy":
                return listed_ids(np.load(path))
            case ".parquet":
                names = pq.read_schema(path).names
                name = names[_column_number(names, column, path)]
                cells = pq.read_table(path, columns=[name])[name]
                return listed_ids(cells.drop_null().to_numpy())
        with path.open(encoding="utf-8-sig", newline="") as file:
            if suffix not in (".csv", ".tsv"):
                return listed_ids(filter(None, map(str.strip, file)))
            lines = filter(None, csv.reader(file, "excel" if suffix == ".csv" else "excel-tab"))
            first = next(lines, [column])
            number = _column_number(first, column, path)
            cells = [] if match([column], first) else first
            return listed_ids(cells + [line[number] for line in lines if number < len(line)])
    except InputError:
        raise
    except (OSError, EOFError, ValueError, csv.Error) as error:
        raise InputError(f"Cannot read the ids in {path}: {error}") from error


def _column_number(names: list[str], column: str, path: Path) -> int:
    if found := match([column], names):
        return names.index(found[column])
    if len(names) == 1:
        return 0
    raise InputError(
        f"There is no column {column!r} in {path}, which has {listing(names)}. "
        "Give a table with that column, or a file with one id on each line."
    )


def _as_text(ids: pa.Array) -> pa.Array:
    return ids.cast(TEXT).fill_null("")

"""Records with keys of their own, as columns. Nested objects become columns such as `user.age`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from .. import limits
from ..cells import arrow
from ..column_names import column_names, fold
from ..frame import FileMetadata, Frame, ReadHints

Keys = tuple[str, ...]
SparseColumns = dict[Keys, tuple[list[int], list[Any]]]
"""By the keys that lead to a value: the rows that have one, and the values."""


def object_frames(
    records: Iterable[tuple[dict[str, Any], int]],
    path: Path,
    hints: ReadHints,
    read_as: dict[str, str],
    typed: bool = True,
) -> Iterator[Frame]:
    """Turns (record, size in bytes) pairs into frames. `typed` says that the format has nulls.

    The work grows with the count of values, not with rows times keys.
    """

    def flush() -> Iterator[Frame]:
        kept, rare = _common(cells, rows, hints)
        limits.check_columns(path, len(kept))
        size = limits.batch_rows(len(kept))
        for start in range(0, rows, size):
            stop = min(rows, start + size)
            columns = {name: _column(*own, start, stop) for name, own in kept.items()}

            yield replace(template, columns=columns, rare=rare)

    cells: SparseColumns = defaultdict(lambda: ([], []))
    metadata, layout = FileMetadata(strings=typed), read_as["format"]
    template = Frame({}, sparse=True, metadata=metadata, layout=layout, read_as=read_as)
    rows = size = 0
    for record, length in records:
        size += max(length, 8 * _add(record, (), rows, cells, path))
        rows += 1
        if size >= limits.BATCH_BYTES or rows >= limits.BATCH_ROWS:
            yield from flush()
            cells.clear()
            rows = size = 0
    yield from flush()


def _add(record: dict[str, Any], parents: Keys, row: int, cells: SparseColumns, path: Path) -> int:
    """Adds a record's values to `cells`, and returns their count."""
    if len(parents) > limits.NESTING:
        limits.check(f"The nesting in {path}", len(parents), limits.NESTING, "Flatten the objects.")
    count = len(record)
    for key, value in record.items():
        if type(value) is dict:
            count += _add(value, (*parents, key), row, cells, path)
        else:
            rows, values = cells[(*parents, key)]
            rows.append(row)
            values.append(value)
    return count


def _common(
    cells: SparseColumns, rows: int, hints: ReadHints
) -> tuple[dict[str, tuple[np.ndarray, list[Any]]], tuple[str, ...]]:
    """The columns, and the names of the rare keys if there are too many of them to be columns."""
    # An object that is null in some rows is no column beside its own keys.
    objects = {keys[:depth] for keys in cells for depth in range(1, len(keys))}
    leaves = [keys for keys in cells if keys not in objects]
    named = dict(zip(column_names(".".join(keys) for keys in leaves), leaves, strict=True))
    rare = [name for name, keys in named.items() if limits.is_rare(len(cells[keys][0]), rows)]
    # If every key is rare, the first stays, since a frame needs a column to have a length.
    rare = rare[len(rare) == len(named) :] if len(rare) > limits.RARE_KEYS else []
    wanted = {*map(fold, hints.names)} if rare else ()
    left_out = dict.fromkeys(name for name in rare if fold(name) not in wanted)
    kept = {name: cells[keys] for name, keys in named.items() if name not in left_out}
    return {name: (np.array(own[0]), own[1]) for name, own in kept.items()}, tuple(left_out)


def _column(rows: np.ndarray, values: list[Any], start: int, stop: int) -> Any:
    first, last = np.searchsorted(rows, [start, stop])
    column = np.full(stop - start, None, object)
    column[rows[first:last] - start] = np.fromiter(values[first:last], object, last - first)
    return arrow.to_arrow(column)

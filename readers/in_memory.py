"""Data that is already in memory: a DataFrame, an array or a dict of arrays."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..schemas.dataset import LENGTH, SHARED, Dataset
from ..schemas.errors import InputError
from .arrays import array_frame
from .batch import Batch
from .batching import assembly, series
from .batching.alignment import align, roles_of
from .cells import values
from .column_names import column_names
from .frame import Frame


def convert(data: Any, dataset: Dataset) -> Batch:
    """Converts data in memory as `read` would read it from a file.

    Args:
        data: A DataFrame, an array with rows along its first axis, or a dict of arrays whose keys
            name columns or tensors.
        dataset: The description of the training data, from the model's manifest.

    Returns:
        One batch of raw tensors, as `dataset.tensors` describes them.
    """
    if not hasattr(data, "items") and _is_shared_tensor(data := _array(data, "The data"), dataset):
        return Batch({SHARED: values.narrowed(data, np.float32)})
    frame, _ = align(as_frame(data, dataset), dataset)
    if frame.kind or not dataset.features[0].channels:
        return assembly.with_roles(assembly.tensors(frame, dataset), frame, dataset, training=False)
    if not len(frame):
        raise InputError("The data has no rows. Give the steps of at least one sequence.")
    return Batch.joined(list(series.examples([frame], dataset)))


def as_frame(data: Any, dataset: Dataset) -> Frame:
    """The data that `convert` takes, under its own names."""
    if hasattr(data, "items"):
        return _table_frame(_with_index(data, dataset), dataset)
    return _rows_frame(_array(data, "The data"), dataset)


def _with_index(table: Any, dataset: Dataset) -> Any:
    """A DataFrame's index may be a column that the model needs, such as the time of each step."""
    levels = getattr(getattr(table, "index", None), "names", ())
    if not (hasattr(table, "columns") and any(levels)):
        return table
    wanted = {*dataset.input_columns, *roles_of(dataset).values()}
    needed = [name for name in levels if name in wanted and name not in table.columns]
    return table.reset_index(needed) if needed else table


def _is_shared_tensor(array: np.ndarray, dataset: Dataset) -> bool:
    if list(dataset.tensors) != [SHARED] or dataset.features[0].position is None:
        return False
    return values.is_numeric(array) and array.shape[1:] == dataset.tensors[SHARED].shape


def _rows_frame(array: np.ndarray, dataset: Dataset) -> Frame:
    feature = dataset.features[0]
    are_images = feature.is_image and (array.ndim > 2 or not values.is_numeric(array))
    if len(dataset.features) == 1 and (are_images or (feature.is_vector and array.ndim == 2)):
        return Frame({feature.name: array}, kind="image" if are_images else None)
    return array_frame(array, dataset.reading.kind, "the data")


def _table_frame(table: Mapping[Any, Any], dataset: Dataset) -> Frame:
    keys = list(table.keys())
    arrays = [_array(column, f"Column {key!r}") for key, column in table.items()]
    if len({len(array) for array in arrays}) != 1:
        lengths = {len(array): key for key, array in zip(keys, arrays, strict=True)}
        raise InputError(f"Give columns of one length. These differ (length: name): {lengths}.")
    columns = dict(zip(column_names(keys), arrays, strict=True))
    if SHARED in dataset.tensors and SHARED in columns:
        return _shared_frame(columns, dataset)
    return Frame(_one_cell_a_row(columns, dataset), named=keys != list(range(len(keys))))


def _shared_frame(columns: dict[str, np.ndarray], dataset: Dataset) -> Frame:
    shared, features = columns[SHARED], dataset.tensors[SHARED].features
    if shared.ndim == 1 and SHARED in dataset.reading.columns:
        return Frame(_one_cell_a_row(columns, dataset))
    if features[0].is_array:
        frame = _rows_frame(shared, dataset)
        return frame.with_role("length", LENGTH, columns[LENGTH]) if LENGTH in columns else frame
    if features[0].position is not None:
        if shared.shape[1:] != (len(features),):
            raise InputError(f"Give `x` the shape (rows, {len(features)}), not {shared.shape}.")
        del columns[SHARED]
        columns |= {feature.name: shared[:, feature.position] for feature in features}
    return Frame(_one_cell_a_row(columns, dataset))


def _one_cell_a_row(columns: dict[str, np.ndarray], dataset: Dataset) -> dict[str, np.ndarray]:
    """Flattens columns of shape (rows, 1). Wider ones become lists, which parsing refuses."""
    for name, array in columns.items():
        if array.ndim > 1:
            shaped = {key for f in dataset.features if f.shape for key in (f.name, f.tensor)}
            if name not in shaped:
                columns[name] = array[:, 0] if array.shape[1:] == (1,) else _cells(array.tolist())
    return columns


def _array(data: Any, what: str) -> np.ndarray:
    if hasattr(data, "iloc"):  # NumPy is slow to probe a Series.
        data = data.to_numpy()
    if isinstance(data, str | bytes):
        return _cells([data])
    if isinstance(data, list | tuple) and any(isinstance(cell, str | bytes) for cell in data[:100]):
        return _cells(data)
    try:
        array = np.atleast_1d(np.ma.filled(data, np.nan) if np.ma.is_masked(data) else data)
    except ValueError:
        return _padded(data, what)
    is_stack = array.dtype == object and array.size and np.ndim(array.flat[0]) > 1
    return _padded(list(array), what) if is_stack else array


def _cells(cells: Any) -> np.ndarray:
    return np.fromiter(cells, object, len(cells))


def _padded(rows: Any, what: str) -> np.ndarray:
    """Stacks sequences of different lengths, padded with NaN."""
    try:
        rows = [np.asarray(row) for row in rows]
        if len({row.shape for row in rows}) == 1:
            return np.stack(rows)
        padded = np.full((len(rows), max(map(len, rows)), *rows[0].shape[1:]), np.nan, np.float32)
        for index, row in enumerate(rows):
            padded[index, : len(row)] = row
    except (ValueError, TypeError):
        raise InputError(f"{what} has rows of different shapes. Give them one shape.") from None
    return padded

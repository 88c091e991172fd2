"""From a model's tensors back to the input's own columns, shapes and units."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ...schemas.dataset import LENGTH, SHARED, Dataset, Feature
from ...schemas.errors import InputError
from ..cells import values
from ..cells.numeric_dates import DAY, from_seconds
from ..column_names import distinct, listing, positional

Tensors = Mapping[str, np.ndarray]
Columns = dict[str, np.ndarray]


def restore(tensors: Tensors, dataset: Dataset) -> Any:
    """Turns a model's raw tensors back into the form and the units of the training data.

    Returns:
        An array [rows, ...] if the training data was an array or images, and otherwise a DataFrame.
    """

    is_array = dataset.reading.array_shape is not None and SHARED in dataset.tensors
    is_image = len(dataset.features) == len(dataset.images) == 1 and not dataset.reading.packed
    if is_image or (is_array and not any(feature.is_category for feature in dataset.features)):
        return as_array(tensors, dataset)
    import pandas as pd

    columns = as_columns(tensors, {}, dataset).items()
    return pd.DataFrame({name: list(cells) if cells.ndim > 1 else cells for name, cells in columns})


def as_array(tensors: Tensors, dataset: Dataset) -> np.ndarray:
    """The tensors as one array, with rows of the training data's shape."""
    if names := listing(feature.name for feature in dataset.features if feature.is_string):
        raise InputError(f"A .npy file cannot hold the text in {names}. Write .csv or .parquet.")
    first, shape = dataset.features[0], dataset.reading.array_shape
    if len(dataset.features) == 1 and first.shape:
        array = raw_cells(tensors, first, dataset)
    else:
        parts = [raw_cells(tensors, feature, dataset) for feature in dataset.features]
        array = np.hstack([part.reshape(len(part), math.prod(part.shape[1:])) for part in parts])
    if shape and first.is_sequence and shape[0] > array.shape[1]:
        padding = ((0, 0), (0, shape[0] - array.shape[1]), (0, 0))
        array = np.pad(array, padding, constant_values=np.nan)
    shape = (len(dataset.reading.packed),) if dataset.reading.packed else shape
    if shape is None or math.prod(shape) != math.prod(array.shape[1:]):
        return array
    return array.reshape(len(array), *shape)


def as_columns(tensors: Tensors, keys: Tensors, dataset: Dataset, start: int = 0) -> Columns:
    """The tensors as a table's columns, after the keys. `start` rows came before these."""
    first = dataset.features[0]
    if first.is_sequence and not dataset.reading.packed:
        return _long_form(tensors, keys, dataset, start)
    if len(dataset.features) == 1 and first.is_array:
        cells = raw_cells(tensors, first, dataset).reshape(-1, math.prod(first.shape))
        names = dataset.reading.packed or map(positional, range(cells.shape[1]))
        return keyed(keys, dict(zip(names, cells.T, strict=True)))
    columns = {}
    for feature in dataset.features:
        columns |= feature_columns(feature.name, raw_cells(tensors, feature, dataset), dataset)
    return keyed(keys, columns)


def keyed(keys: Tensors, columns: Tensors) -> Columns:
    """The keys and then the columns. A key with a column's name, such as `score`, is renamed."""
    return {**dict(zip(distinct(list(keys), columns), keys.values(), strict=True)), **columns}


def raw_cells(tensors: Tensors, feature: Feature, dataset: Dataset) -> np.ndarray:
    """One feature's cells, with strings as `str`."""
    cells = np.asarray(tensors[feature.tensor])
    if feature.position is not None:
        return cells[:, feature.position]
    if feature.is_string:
        return values.mapped(cells, _text, object)
    if feature.is_sequence:
        return np.where(_is_step(tensors)[..., None], cells, np.nan)
    if feature.is_image and dataset.reading.white not in (None, 255):
        return cells.astype(np.float32) * np.float32(dataset.reading.white or 0) / 255
    return cells


def _text(cell: str | bytes) -> str:
    return cell.decode(errors="replace") if isinstance(cell, bytes) else cell


def _is_step(tensors: Tensors) -> np.ndarray:
    rows, steps = tensors[SHARED].shape[:2]
    return np.arange(steps) < tensors.get(LENGTH, np.full(rows, steps))[:, None]


def _long_form(tensors: Tensors, keys: Tensors, dataset: Dataset, start: int) -> Columns:
    rows, steps = np.nonzero(_is_step(tensors))
    cells, reading = tensors[SHARED][rows, steps], dataset.reading
    names = dataset.features[0].channels or map(positional, range(cells.shape[1]))
    keys = {name: key[rows] for name, key in keys.items()}
    keys = keys or {reading.sequence or "sequence": rows + start}
    return keyed(keyed(keys, {"step": steps}), dict(zip(names, cells.T, strict=True)))


def feature_columns(name: str, cells: np.ndarray, dataset: Dataset) -> Columns:
    """A feature's raw cells in its column's form. Dates may have their times in a second column."""
    column_format = dataset.reading.spelling(name)
    if column_format.form == "number":
        return {name: cells}
    if column_format.stamp and not column_format.time_column:
        return {name: from_seconds(cells, column_format.stamp)}
    # pandas holds dates from 1678 to 2262.
    seconds = np.round(cells / DAY) * DAY if column_format.whole_days else np.round(cells)
    moments = np.nan_to_num(seconds).clip(-9.2e9, 9.2e9).astype(np.int64).astype("datetime64[s]")
    moments[np.isnan(cells)] = np.datetime64("NaT")
    if column_format.form == "time":
        return {name: _times(moments)}
    if column_format.time_column:
        return {name: moments.astype("datetime64[D]"), column_format.time_column: _times(moments)}
    if column_format.zone:
        import pandas as pd  # NumPy's dates have no zone.

        in_utc: Any = pd.DatetimeIndex(moments.astype("datetime64[ns]"), tz="UTC")
        return {name: in_utc.tz_convert(column_format.zone).array}
    return {name: moments.astype("datetime64[D]") if column_format.whole_days else moments}


def _times(moments: np.ndarray) -> np.ndarray:
    return np.char.partition(np.datetime_as_string(moments), "T")[:, 2].astype(object)

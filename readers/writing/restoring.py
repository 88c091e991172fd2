"""From a model's tensors back to the input's own columns, shapes and units."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ...schemas.dataset import LENGTH, SHARED, Dataset, Feature
from ...schemas.errors import InputError
from ..cells.numeric_dates import DAY, from_seconds
from ..cells.time_zones import in_zone
from ..names import distinct, listing, positional

Tensors = Mapping[str, np.ndarray]
Columns = dict[str, np.ndarray]


def restore(tensors: Tensors, dataset: Dataset) -> Any:
    """An array if the training data was an array or images, and otherwise a DataFrame."""
    kinds = [feature.kind for feature in dataset.features]
    is_array = dataset.reading.array_shape is not None and SHARED in dataset.tensors
    if (is_array and "category" not in kinds) or (
        kinds == ["image"] and not dataset.reading.packed
    ):
        return as_array(tensors, dataset)
    import pandas as pd

    columns = as_columns(tensors, {}, dataset).items()
    return pd.DataFrame({name: list(cells) if cells.ndim > 1 else cells for name, cells in columns})


def as_array(tensors: Tensors, dataset: Dataset) -> np.ndarray:
    if words := dataset.of_kind("category", "id", "text"):
        raise InputError(
            f"A .npy file cannot hold the text in {listing(feature.name for feature in words)}. "
            "Write .csv or .parquet."
        )
    first, shape = dataset.features[0], dataset.reading.array_shape
    if len(dataset.features) == 1 and first.shape:
        array = _cells(tensors, first, dataset)
    else:
        parts = [_cells(tensors, feature, dataset) for feature in dataset.features]
        array = np.hstack([part.reshape(len(part), math.prod(part.shape[1:])) for part in parts])
    if shape and first.kind == "sequence" and shape[0] > array.shape[1]:
        padding = ((0, 0), (0, shape[0] - array.shape[1]), (0, 0))
        array = np.pad(array, padding, constant_values=np.nan)
    shape = (len(dataset.reading.packed),) if dataset.reading.packed else shape
    if shape is None or math.prod(shape) != math.prod(array.shape[1:]):
        return array
    return array.reshape(len(array), *shape)


def as_columns(tensors: Tensors, keys: Tensors, dataset: Dataset, start: int = 0) -> Columns:
    """The keys come first. `start` is how many rows came before these."""
    first = dataset.features[0]
    if first.kind == "sequence" and not dataset.reading.packed:
        return _long_form(tensors, keys, dataset, start)
    if len(dataset.features) == 1 and first.kind in ("image", "sequence"):
        cells = _cells(tensors, first, dataset).reshape(-1, math.prod(first.shape))
        names = dataset.reading.packed or map(positional, range(cells.shape[1]))
        return keyed(keys, dict(zip(names, cells.T, strict=True)))
    columns = {}
    for feature in dataset.features:
        cells = _cells(tensors, feature, dataset)
        columns |= _spelled(feature.name, cells, dataset)
    return keyed(keys, columns)


def keyed(keys: Tensors, columns: Tensors) -> Columns:
    """A key gives way if it has the name of a column, as an id called `score` would."""
    return {**dict(zip(distinct(list(keys), columns), keys.values(), strict=True)), **columns}


def _cells(tensors: Tensors, feature: Feature, dataset: Dataset) -> np.ndarray:
    cells = np.asarray(tensors[feature.tensor])
    if feature.position is not None:
        return cells[:, feature.position]
    if feature.dtype == "string":
        return np.array([_text(cell) for cell in cells.tolist()], object)
    if feature.kind == "sequence":
        return np.where(_is_step(tensors)[..., None], cells, np.nan)
    if feature.kind == "image" and dataset.reading.white not in (None, 255):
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
    keys = {name: values[rows] for name, values in keys.items()}
    keys = keys or {reading.sequence or "sequence": rows + start}
    return keyed(keyed(keys, {"step": steps}), dict(zip(names, cells.T, strict=True)))


def _spelled(name: str, cells: np.ndarray, dataset: Dataset) -> Columns:
    spelling = dataset.reading.spelling(name)
    if spelling.form == "number":
        return {name: cells}
    if spelling.stamp and not spelling.time_column:
        return {name: from_seconds(cells, spelling.stamp)}
    # pandas holds dates from 1678 to 2262.
    seconds = np.round(cells / DAY) * DAY if spelling.whole_days else np.round(cells)
    moments = np.nan_to_num(seconds).clip(-9.2e9, 9.2e9).astype(np.int64).astype("datetime64[s]")
    moments[np.isnan(cells)] = np.datetime64("NaT")
    if spelling.form == "time":
        return {name: _times(moments)}
    if spelling.zone and not spelling.time_column:
        return {name: in_zone(moments, spelling.zone)}
    if spelling.time_column:
        return {name: moments.astype("datetime64[D]"), spelling.time_column: _times(moments)}
    return {name: moments.astype("datetime64[D]") if spelling.whole_days else moments}


def _times(moments: np.ndarray) -> np.ndarray:
    return np.char.partition(np.datetime_as_string(moments), "T")[:, 2].astype(object)

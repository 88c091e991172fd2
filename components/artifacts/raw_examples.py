"""The Examples artifact that ExampleGen writes: Parquet shards, with a list column per tensor.

StatisticsGen reads Parquet only in this form, and it costs no Python per row, as tf.Example would.
"""

import math
from collections.abc import Iterator, Mapping
from typing import Any, cast

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from ...schemas.base import Schema
from ...schemas.dataset import SHARED, Dataset, Dtype, RawTensor
from . import files
from .overlaps import with_overlaps, without_overlaps

LABEL = "__label"
"""It cannot be a tensor's name, as none has two underscores in a row."""

CLUSTER = "__cluster"
"""Rows that share its value are not independent."""
ANOMALIES = "anomalies"
"""A folder beside the splits, for the rows that `--normal` keeps out of training and validation."""
CELLS_PER_SLICE = 4_000_000


class Contents(Schema):
    """What the artifact holds."""

    dataset: Dataset
    rows: dict[str, int]
    """By split."""
    classes: tuple[str, ...]
    """The labels, the commonest first, or the normal one alone."""

    @classmethod
    def of(cls, examples_uri: str) -> "Contents":
        """Reads it from the artifact."""
        return files.read_json(cls, cls.path(examples_uri))

    @staticmethod
    def path(examples_uri: str) -> str:
        """Where the artifact keeps it."""
        return f"{examples_uri}/contents.json"


def stored_tensors(dataset: Dataset) -> dict[str, RawTensor]:
    """The raw tensors once they all have a fixed shape: what the Transform graph takes.

    Padding is NaN, so lengths are not kept. Images from files are floats, to be NaN if missing.
    """

    def stored(tensor: RawTensor) -> RawTensor:
        dtype: Dtype = "float32" if tensor.features[0].from_files else tensor.dtype
        return tensor.model_copy(update={"dtype": dtype})

    tensors = {name: stored(tensor) for name, tensor in dataset.tensors.items() if tensor.features}
    for f in dataset.features:
        if backbone := f.encoder.backbone:
            tensors[f.embedding_tensor] = RawTensor(
                dtype="float32", shape=(backbone.size,), features=(f,)
            )
        if detail := f.encoder.detail:
            tensors[f.detail_tensor] = RawTensor(dtype="uint8", shape=detail, features=(f,))
    return tensors


def _list_column(values: np.ndarray) -> pa.Array:
    items = pa.array(values.ravel(), pa.large_binary() if values.dtype == object else None)
    offsets = np.arange(len(values) + 1) * math.prod(values.shape[1:])
    return pa.LargeListArray.from_arrays(offsets, items)


def columns_of(
    tensors: Mapping[str, Any], labels: np.ndarray | None, clusters: Any
) -> dict[str, np.ndarray]:
    """What a shard holds of rows whose tensors have their stored shapes."""
    labels = np.full(len(clusters), "", object) if labels is None else labels
    columns = {**tensors, LABEL: labels, CLUSTER: clusters}
    return {name: np.asarray(values) for name, values in columns.items()}


def write_shard(columns: dict[str, np.ndarray], path: str, shift: int = 0) -> None:
    """Writes arrays of shape [n, ...] as one Parquet file.

    With a `shift`, a window's list has only the cells that the one before it lacks.
    """
    arrays = {name: _list_column(values) for name, values in columns.items()}
    if shift:
        cells, ends = without_overlaps(columns[SHARED].reshape(len(columns[SHARED]), -1), shift)
        arrays[SHARED] = pa.LargeListArray.from_arrays(np.append(0, ends), pa.array(cells))
    table = pa.table(arrays)
    buffer = pa.BufferOutputStream()
    # Looking for repeats among floats would double the time of writing.
    repeating = [f"{name}.list.item" for name in columns if columns[name].dtype.kind != "f"]
    pq.write_table(
        table,
        buffer,
        write_statistics=False,
        use_dictionary=cast(Any, repeating),
        use_compliant_nested_type=False,
    )
    files.write_bytes(memoryview(buffer.getvalue()), path)


def read_shard(path: str, columns: list[str] | None = None) -> pa.Table:
    """Gives all columns of one file, or those that are named."""
    return pq.ParquetFile(pa.BufferReader(files.read_bytes(path))).read(columns)


def read_slices(
    path: str, dataset: Dataset, width: int
) -> Iterator[tuple[dict[str, np.ndarray], np.ndarray]]:
    """Tensors and labels, few enough at a time to be transformed into rows `width` wide."""
    tensors, table, done = stored_tensors(dataset), read_shard(path), 0
    windows = table[SHARED].combine_chunks() if dataset.reading.window else None
    for batch in table.to_batches(max(1, CELLS_PER_SLICE // width)):
        values = {
            name: column.flatten().to_numpy(zero_copy_only=False)
            for name, column in zip(batch.schema.names, batch.columns, strict=True)
        }
        if windows is not None:
            ends = windows.offsets.to_numpy()[1:][done : (done := done + len(batch))]
            size = math.prod(tensors[SHARED].shape)
            values[SHARED] = with_overlaps(windows.values.to_numpy(), ends, size)
        shaped = {name: values[name].reshape(-1, *tensors[name].shape) for name in tensors}
        yield shaped, values[LABEL]


def read_clusters(path: str) -> np.ndarray:
    """Gives each row's `CLUSTER`."""
    return read_shard(path, [CLUSTER])[CLUSTER].combine_chunks().flatten().to_numpy()


def class_numbers(labels: np.ndarray, classes: tuple[str, ...]) -> np.ndarray:
    """Each label's place in `classes`, one past the end if it has none, or -1 if it is missing."""
    places = pd.Index([name.encode() for name in classes]).get_indexer(labels)
    return np.select([labels == b"", places < 0], [-1, len(classes)], places).astype(np.int32)

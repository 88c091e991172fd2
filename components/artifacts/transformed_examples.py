"""The Examples artifact that Transform writes: shards of flat rows, sparse if mostly zeros."""

import math
from functools import partial

import numpy as np

from ...models.rows import Chunk, Rows
from . import files
from .overlaps import with_overlaps, without_overlaps

BYTES_PER_CHUNK = 400_000_000
"""Training holds one chunk at a time. A split that is no larger stays on the device."""

SPARSE_BELOW = 0.1


def write_shard(chunk: Chunk, prefix: str, shift: int = 0) -> None:
    """Writes one file, whose name ends with its count of rows. Windows overlap by a `shift`."""
    x, labels = chunk
    cells = {"values": x}
    if shift:
        cells = dict(zip(("values", "ends"), without_overlaps(x, shift), strict=True))
    elif np.count_nonzero(x) < SPARSE_BELOW * x.size:
        places = np.flatnonzero(x).astype(np.int32)
        cells = {"values": x.ravel()[places], "places": places}
    files.write_arrays(f"{prefix}.{len(x)}.npz", labels=labels, width=x.shape[1], **cells)


def read_shard(path: str) -> Chunk:
    """Gives float32 [n, width] rows and int32 [n] class numbers."""
    stored = files.read_arrays(path)
    x, labels = stored["values"], stored["labels"]
    if "ends" in stored:
        x = with_overlaps(x, stored["ends"], int(stored["width"]))
    elif "places" in stored:
        x = np.zeros((len(labels), stored["width"]), np.float32)
        np.put(x, stored["places"], stored["values"])
    return Chunk(x, labels)


def count_rows(paths: list[str]) -> int:
    """The rows in these shards, from their names alone."""
    return sum(int(path.split(".")[-2]) for path in paths)


def _read_chunk(paths: list[str], width: int) -> Chunk:
    count = count_rows(paths)
    whole = Chunk(np.empty((count, width), np.float32), np.empty(count, np.int32))
    start = 0
    for x, labels in map(read_shard, paths):
        whole.x[start : start + len(x)] = x
        whole.labels[start : start + len(x)] = labels
        start += len(x)
    return whole


def read_rows(examples_uri: str, split: str, width: int) -> Rows:
    """A split, in memory if it is one chunk, and else read a chunk at a time."""
    paths = files.shards(examples_uri, split)
    count = count_rows(paths)
    chunks = min(len(paths), math.ceil(count * width * 4 / BYTES_PER_CHUNK))
    if chunks == 1:
        return Rows.of(*_read_chunk(paths, width))
    # Strided, so that each chunk of a sorted file still holds rows from all over it.
    return Rows(count, [partial(_read_chunk, paths[i::chunks], width) for i in range(chunks)])


def read_sample(examples_uri: str, width: int, max_rows: int) -> Chunk:
    """Up to `max_rows` training rows from shards all over the split, without reading the rest."""
    paths = files.shards(examples_uri, "train")
    rows = min(max_rows, BYTES_PER_CHUNK // (8 * width))
    stride = max(1, count_rows(paths) // (2 * rows))
    return Rows.of(*_read_chunk(paths[::stride], width)).sample(rows)

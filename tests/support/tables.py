"""Small files for the readers' tests, and short ways to read them."""

import csv
import io
import struct
import zlib

import google_crc32c
import numpy as np
import pandas as pd
import pytest

from diabolo import readers
from diabolo.readers import Batch
from diabolo.schemas.data_options import DataOptions


def options(data, **settings):
    if "test" in settings:
        settings["test"] = str(settings["test"])
    return DataOptions(data=str(data), **settings)


def describe(data, **settings):
    return readers.describe(options(data, **settings))


def inspect(data, **settings):
    return readers.inspect(options(data, **settings))


def kinds(described):
    return {feature.name: feature.kind for feature in described.features}


def training_rows(data, **settings):
    given = options(data, **settings)
    dataset = readers.describe(given)
    pieces = readers.training_shards(given, dataset)
    return Batch.joined(
        [b for piece in pieces for b in readers.read_training_shard(piece, given, dataset)]
    )


def scoring_rows(data, dataset):
    return Batch.joined(list(readers.read(str(data), dataset)))


def assert_same_tensors(batch, expected):
    assert batch.tensors.keys() == expected.tensors.keys()
    for name, tensor in expected.tensors.items():
        assert batch.tensors[name].dtype == tensor.dtype
        np.testing.assert_array_equal(batch.tensors[name], tensor)


def csv_text(rows, separator=",", newline="\n"):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=newline).writerows(rows)
    return text.getvalue()


def write_columns(path, separator=",", **columns):
    path.write_text(csv_text([columns, *zip(*columns.values(), strict=True)], separator), "utf-8")
    return path


def orders(rows=60, seed=0):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "order_id": np.arange(1001, 1001 + rows),
            "Città": random.choice(["Zürich", "São Paulo", "Rome, Italy"], rows),
            "Amount (EUR)": random.integers(-900_000, 900_000, rows) / 100,
            "rate": random.integers(1, 100, rows) / 100,
            "when": pd.Timestamp("2024-01-13")
            + pd.to_timedelta([0, *random.integers(0, 700, rows - 1)], "D"),
            "branch": random.choice(["007", "042", "100"], rows),
            "kind": random.choice(["new", "repeat"], rows),
        }
    )
    table.loc[3, "Amount (EUR)"] = np.nan
    table.loc[5, "Città"] = None
    return table


def tfrecord(examples):
    """Dicts of floats, strings and lists of floats, encoded by hand as `tf.Example`."""

    def field(number, data):
        size, varint = len(data), b""
        while size > 127:
            size, varint = size >> 7, varint + bytes([size & 127 | 128])
        return bytes([number << 3 | 2]) + varint + bytes([size]) + data

    def feature(value):
        if isinstance(value, str):
            return field(1, field(1, value.encode()))
        return field(2, field(1, np.asarray(value, "<f4").tobytes()))

    def checked(data):
        crc = google_crc32c.value(data)
        return data + struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)

    records = []
    for example in examples:
        entries = (field(1, key.encode()) + field(2, feature(v)) for key, v in example.items())
        record = field(1, b"".join(field(1, entry) for entry in entries))
        records.append(checked(struct.pack("<Q", len(record))) + checked(record))
    return b"".join(records)


def png_claiming(side):
    chunks = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0), b"IDAT"
    framed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def means(found):
    """Of an inspection, by feature: a number's mean, or else its kind."""
    return {f.name: f.kind if f.mean is None else round(f.mean, 3) for f in found.features}


def skipped(found):
    return {column.name: column.why for column in found.skipped}


def readings(rows=60, seed=0):
    """A small table of a category and two numbers."""
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "site": random.choice(["north", "south", "east"], rows),
            "depth": random.integers(1, 9000, rows) / 100,
            "flow": random.integers(-500, 500, rows) / 10,
        }
    )


def means_of(table):
    """What `means` should give for this DataFrame."""
    return {
        name: pytest.approx(cells.mean(), abs=2e-3) if cells.dtype.kind in "if" else "category"
        for name, cells in table.items()
    }

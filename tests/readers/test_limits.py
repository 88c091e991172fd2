"""Damaged and oversized files are refused by name, before they fill the memory."""

import gzip
import io
import struct
import zipfile
import zlib

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from diabolo.readers import limits
from diabolo.schemas.errors import InputError
from support.tables import describe, inspect, orders, tfrecord


def npz_claiming(shape):
    header, archive = io.BytesIO(), io.BytesIO()
    fields = {"descr": "<f8", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(header, fields)
    with zipfile.ZipFile(archive, "w") as file:
        file.writestr("X.npy", header.getvalue())
    return archive.getvalue()


def png_claiming(side):
    chunks = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0), b"IDAT"
    framed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def workbook_with(cell):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = book.active[cell] = 1
    book.save(file)
    return file.getvalue()


FILES = {
    "far.xlsx": (lambda: workbook_with("XFD1048576"), "cells up to XFD1048576"),
    "line.csv.gz": (lambda: gzip.compress(b"a" * 2 * limits.ROW_BYTES, 1), "length of a line"),
    "wide.csv": (lambda: (b"1," * limits.COLUMNS + b"1\n") * 2, "count of columns"),
    "deep.jsonl": (lambda: b'{"a":' * 40 + b"1" + b"}" * 40, "nesting"),
    "deeper.jsonl": (lambda: b'{"a":' + b"[" * 200_000, "nested too deeply"),
    "lists.jsonl": (lambda: b'{"a":' + b"[" * 300 + b"]" * 300 + b"}", "neither single values"),
    "huge.npz": (lambda: npz_claiming((10**9, 9)), "unpacked size"),
    "huge.idx": (lambda: struct.pack(">HBB2I", 0, 8, 2, 10**9, 99), "unpacked size"),
    "large.png": (lambda: png_claiming(9000), "pixels"),
    "huge.png": (lambda: png_claiming(60_000), "pixels"),
    "cut.tfrecord": (lambda: tfrecord([{"a": 1.0}] * 3)[:-2], "record 3"),
    "list.jsonl": (lambda: b'{"a": 1}\n[1]\n', "Line 2"),
    "junk.bin": (lambda: np.random.default_rng(0).bytes(5000), "known format"),
}


@pytest.mark.parametrize("name", FILES)
def test_refusals(tmp_path, name):
    contents, message = FILES[name]
    (tmp_path / name).write_bytes(contents())
    with pytest.raises(InputError, match=message) as raised:
        describe(tmp_path / name)
    assert name in str(raised.value)


def test_a_path_that_names_nothing(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        describe(tmp_path / "absent*.csv")
    with pytest.raises(InputError, match="holds no files"):
        describe(tmp_path)


@pytest.fixture(scope="module")
def whole_files(tmp_path_factory):
    folder, table = tmp_path_factory.mktemp("whole"), orders(8)
    table.to_csv(folder / "t.csv")
    table.to_json(folder / "t.jsonl", orient="records", lines=True)
    table.to_parquet(folder / "t.parquet")
    table.to_excel(folder / "t.xlsx")
    np.save(folder / "t.npy", np.eye(8))
    np.savez_compressed(folder / "t.npz", X=np.eye(8), y=np.arange(8))
    return sorted(folder.iterdir())


@settings(max_examples=120)
@given(st.integers(0, 5), st.floats(0, 1), st.integers(0, 40), st.binary(max_size=6))
def test_any_damage_is_read_or_refused(whole_files, which, where, cut, inserted):
    data = whole_files[which].read_bytes()
    start = int(where * len(data))
    path = whole_files[which].with_stem("damaged")
    path.write_bytes(data[:start] + inserted + data[start + cut :])
    try:
        assert inspect(path).rows <= 9
    except InputError as error:
        assert "damaged" in str(error)

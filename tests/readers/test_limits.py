"""Damaged and oversized files are refused by name, before they fill the memory."""

import gzip
import io
import json
import os
import pickle
import re
import struct
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from diabolo.readers import formats, limits, read
from diabolo.readers.frame import ReadHints
from diabolo.schemas.errors import InputError
from support import capped
from support.tables import describe, inspect, orders, png_claiming, tfrecord


def saved(save, *contents, **options):
    file = io.BytesIO()
    save(file, *contents, **options)
    return file.getvalue()


def zipped(members, claimed_size=None):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as file:
        for name, contents in members.items():
            file.writestr(name, contents)
            file.getinfo(name).file_size = claimed_size or len(contents)
    return archive.getvalue()


def npy_header(shape, dtype="<f8"):
    fields = {"descr": dtype, "fortran_order": False, "shape": shape}
    return saved(np.lib.format.write_array_header_1_0, fields)


def parquet(table):
    return saved(lambda file: pyarrow.parquet.write_table(table, file))


def unpacking_to(start, filler, megabytes):
    """A gzip file may be many in a row."""
    return gzip.compress(start) + gzip.compress(filler * (2**20 // len(filler))) * megabytes


def workbook_with(cell):
    """Like those of some programs, it does not say how far its sheet reaches."""
    book = openpyxl.Workbook()
    book.active["A1"] = book.active[cell] = 1
    with zipfile.ZipFile(io.BytesIO(saved(book.save))) as file:
        return zipped({n: re.sub(b"<dimension.*?>", b"", file.read(n)) for n in file.namelist()})


FILES = {
    "far.xlsx": (lambda: workbook_with("XFD1048576"), "cells up to XFD1048576"),
    "huge.xlsx": (lambda: zipped({"xl/workbook.xml": b"<a/>"}, 10**9), "unpacked size"),
    "line.csv.gz": (lambda: unpacking_to(b"", b"a", 2000), "length of a line"),
    "cell.csv.gz": (lambda: unpacking_to(b'a,b\n1,2\n3,"', b"a" * 999 + b"\n", 2000), "limit"),
    "line.jsonl.gz": (lambda: unpacking_to(b'{"a": "', b"a", 2000), "length of a line"),
    "cell.parquet": (lambda: parquet(pa.table({"a": ["a" * 2**25]})), "size of a cell"),
    "wide.npy": (lambda: saved(np.save, np.ones((1, limits.COLUMNS + 1))), "count of columns"),
    "long.npy": (lambda: saved(np.save, np.ones((1, 100_001, 1))), "longest sequence"),
    "large.npy.gz": (lambda: unpacking_to(npy_header((1, 8192, 8192), "u1"), b"\0", 64), "pixels"),
    "huge.npy.gz": (lambda: gzip.compress(npy_header((10**9, 9))), "unpacked size"),
    "record.tfrecord": (lambda: tfrecord([{"a": "a" * 2**24}]), "size of a record"),
    "wide.csv": (lambda: (b"1," * limits.COLUMNS + b"1\n") * 2, "count of columns"),
    "deep.jsonl": (lambda: b'{"a":' * 40 + b"1" + b"}" * 40, "nesting"),
    "deeper.jsonl": (lambda: b'{"a":' + b"[" * 200_000, "nested too deeply"),
    "lists.jsonl": (lambda: b'{"a":' + b"[" * 300 + b"]" * 300 + b"}", "neither single values"),
    "huge.npz": (lambda: zipped({"X.npy": npy_header((10**9, 9))}), "unpacked size"),
    "huge.idx": (lambda: struct.pack(">HBB2I", 0, 8, 2, 10**9, 99), "unpacked size"),
    "large.png": (lambda: png_claiming(9000), "pixels"),
    "huge.png": (lambda: png_claiming(60_000), "pixels"),
    "cut.idx": (lambda: struct.pack(">HBBI", 0, 8, 3, 9), "header is damaged"),
    "cut.tfrecord": (lambda: tfrecord([{"a": 1.0}] * 3)[:-2], "record 3"),
    "list.jsonl": (lambda: b'{"a": 1}\n[1]\n', "Line 2"),
    "junk.bin": (lambda: np.random.default_rng(0).bytes(5000), "known format"),
}


@pytest.fixture(scope="module")
def refusals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("oversized")
    for name, (contents, _) in FILES.items():
        (folder / name).write_bytes(contents())
    # The cap counts each thread's stack and buffers, and so would depend on the machine's cores.
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-m", capped.__name__, *(folder / name for name in FILES)]
    output = subprocess.check_output(
        command, cwd=Path(__file__).parents[1], env=environment, timeout=120
    )
    return dict(zip(FILES, json.loads(output), strict=True))


@pytest.mark.parametrize("name", FILES)
def test_a_refusal_under_a_cap_on_memory(refusals, name):
    assert FILES[name][1] in refusals[name]
    assert name in refusals[name]


def test_a_json_array_past_its_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", 2**20)
    (tmp_path / "t.json.gz").write_bytes(unpacking_to(b"[", b"{},", 2000))
    with pytest.raises(InputError, match="Use JSON Lines"):
        describe(tmp_path / "t.json.gz")


def test_columns_that_add_up_across_json_files(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "COLUMNS", 3)
    for number in range(4):
        (tmp_path / f"{number}.jsonl").write_text(json.dumps({f"key{number}": 1}))
    with pytest.raises(InputError, match="count of columns"):
        describe(tmp_path)


def test_cells_that_are_small_only_on_disk_come_in_small_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "BATCH_BYTES", 2**16)
    monkeypatch.setattr(limits, "BATCH_CELLS", 100)
    (tmp_path / "t.parquet").write_bytes(parquet(pa.table({"a": ["a" * 2**14] * 100})))
    (tmp_path / "t.jsonl").write_text("\n".join(json.dumps({"a": {n: 1}}) for n in range(30)))
    for name in ("t.parquet", "t.jsonl"):
        assert max(map(len, formats.frames(tmp_path / name, ReadHints(), None))) <= 10


def test_large_image_files_come_in_small_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "BATCH_BYTES", 1000)
    for number, pixels in enumerate(np.random.default_rng(0).integers(0, 256, (8, 40, 40), "u1")):
        Image.fromarray(pixels).save(tmp_path / f"{number}.png")
    assert [len(batch) for batch in read(str(tmp_path), describe(tmp_path))] == [2] * 4


class Marker:
    """Unpickling it makes a folder."""

    def __init__(self, folder):
        self.folder = folder

    def __reduce__(self):
        return os.mkdir, (str(self.folder),)


def parquet_of_a_pickled_type(marker):
    kind = {"name": "arrow.py_extension_type", "metadata": pickle.dumps(marker)}
    field = pa.field("a", pa.int64(), metadata={f"ARROW:extension:{k}": v for k, v in kind.items()})
    return parquet(pa.table([pa.array([1])], schema=pa.schema([field])))


PICKLES = {
    "t.npy": lambda marker: saved(np.save, np.array([marker])),
    "t.npz": lambda marker: saved(np.savez, X=np.eye(9), y=np.array([marker] * 9)),
    "t.pkl": pickle.dumps,
    "renamed.npy": pickle.dumps,
    "t.parquet": parquet_of_a_pickled_type,
}


@pytest.mark.parametrize("name", PICKLES)
def test_nothing_is_unpickled(tmp_path, name):
    (tmp_path / name).write_bytes(PICKLES[name](Marker(tmp_path / "unpickled")))
    with pytest.raises(InputError, match=name):
        describe(tmp_path / name)
    assert not (tmp_path / "unpickled").exists()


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


@settings(max_examples=80)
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

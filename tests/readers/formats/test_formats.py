"""The formats of this field, and files whose names mislead."""

import bz2
import io
import json
import lzma
import pickle
import sqlite3
import tarfile
import wave
import zipfile

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from sklearn.datasets import dump_svmlight_file

from diabolo import readers
from diabolo.readers import limits
from diabolo.schemas.errors import AmbiguousInputError, InputError
from support.tables import (
    describe,
    inspect,
    kinds,
    means,
    means_of,
    options,
    readings,
    scoring_rows,
    training_rows,
)

TABLE = readings()
RECORDS = TABLE.to_dict("records")
CSV = TABLE.to_csv(index=False)
RANDOM = np.random.default_rng(0)
X = (RANDOM.random((50, 12)) * (RANDOM.random((50, 12)) < 0.3)).round(3).astype(np.float32)
Y = np.arange(50) % 2


def zip_of(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "bsr", "dia"])
def test_a_sparse_archive_is_its_matrix(tmp_path, monkeypatch, layout):
    monkeypatch.setattr(limits, "BATCH_ROWS", 16)
    scipy.sparse.save_npz(tmp_path / "t.npz", scipy.sparse.coo_matrix(X).asformat(layout))
    np.testing.assert_array_equal(training_rows(tmp_path / "t.npz").tensors["x"], X)


def test_a_sparse_matrix_with_wrong_indices_is_refused(tmp_path):
    np.savez(tmp_path / "t.npz", data=[1.0], indices=[99], indptr=[0, 1], shape=[1, 3])
    with pytest.raises(InputError, match=r"t\.npz"):
        describe(tmp_path / "t.npz")


@pytest.mark.parametrize(
    "variables",
    [
        {"X": X, "y": Y[:, None]},
        {"X": scipy.sparse.csc_matrix(X.astype(float)), "Y": Y},
        {"fea": X.T, "gnd": Y, "rate": 50},
        {"study": {"values": X, "labels": Y}},
    ],
)
def test_matlab(tmp_path, variables):
    scipy.io.savemat(tmp_path / "t.mat", variables)
    batch = training_rows(tmp_path / "t.mat")
    np.testing.assert_array_equal(batch.tensors["x"], X)
    assert batch.labels.tolist() == list(map(str, Y))


@pytest.mark.parametrize("name", ["t.libsvm", "t.txt", "t"])
@pytest.mark.parametrize("zero_based", [False, True])
def test_libsvm(tmp_path, name, zero_based):
    dump_svmlight_file(X, Y, str(tmp_path / name), zero_based=zero_based, comment="Made up")
    batch = training_rows(tmp_path / name)
    np.testing.assert_array_equal(batch.tensors["x"], X)
    assert batch.labels.tolist() == list(map(str, Y))
    (tmp_path / "new").write_text("1 3:0.5\n0\n")
    expected = np.zeros((2, 12))
    expected[0, 2 + zero_based] = 0.5
    found = scoring_rows(tmp_path / "new", describe(tmp_path / name)).tensors["x"]
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("name", ["t.arff", "t.txt"])
@pytest.mark.parametrize("is_sparse", [False, True])
def test_arff(tmp_path, name, is_sparse):
    top = [
        *["% A remark, and another"] * 300,
        "@RELATION 'wells of: -C 2'",
        "@attribute 'the site' {north, south, 'east'}",
        "@ATTRIBUTE\tdepth\tREAL [0, 90]",
        "@attribute flow numeric",
        "@attribute grade {1,2}",
        '@attribute seen date "yyyy-MM-dd"',
        "@data",
    ]
    rows = [[f"'{site}'", depth, flow, 1, "1970-01-02"] for site, depth, flow in TABLE.to_numpy()]
    rows[0][3] = "?"
    sparse = ("{" + ",".join(f"{n} {cell}" for n, cell in enumerate(row)) + "}" for row in rows)
    dense = (",".join(map(str, row)) for row in rows)
    (tmp_path / name).write_text("\n".join([*top, *(sparse if is_sparse else dense)]))
    found = inspect(tmp_path / name)
    expected = means_of(TABLE.rename(columns={"site": "the site"}))
    assert means(found) == expected | {"grade": "category", "seen": 86_400}
    assert (found.rows, found.features[3].missing) == (60, 1)


JSON_DOCUMENTS = {
    "under a key": json.dumps({"type": "list", "tags": [{"a": 1}], "items": RECORDS}),
    "over several lines": '{"items":[' + ",\n".join(map(json.dumps, RECORDS)) + "]}",
    "deeper": json.dumps({"reply": {"count": 60, "rows": RECORDS}}, indent=1),
    "in an envelope": json.dumps([{"page": 1}, RECORDS]),
    "one after another": "\n".join(json.dumps(record, indent=1) for record in RECORDS),
    "lists": json.dumps(TABLE.to_dict("list")),
    "rows as lists": json.dumps([list(TABLE), *TABLE.to_numpy().tolist()]),
    "by name": json.dumps({f"well {n}": record for n, record in enumerate(RECORDS)}),
    **{orient: TABLE.to_json(orient=orient) for orient in ("columns", "index", "split")},
    "table": TABLE.to_json(orient="table", index=False),
}


@pytest.mark.parametrize("shape", JSON_DOCUMENTS)
def test_rows_anywhere_in_a_json_document(tmp_path, shape):
    (tmp_path / "t.json").write_text(JSON_DOCUMENTS[shape])
    found = inspect(tmp_path / "t.json")
    assert (found.rows, means(found)) == (60, means_of(TABLE))


def test_two_lists_of_records_need_a_choice(tmp_path):
    (path := tmp_path / "t.json").write_text(json.dumps({"old": RECORDS, "new": RECORDS[:40]}))
    with pytest.raises(AmbiguousInputError, match="'old', 'new'"):
        inspect(path)
    assert len(scoring_rows(path, describe(path, records="new"))) == 40
    with pytest.raises(InputError, match="no rows there"):
        inspect(path, records="next")


def saved(save):
    save(file := io.BytesIO())
    return file.getvalue()


CONTENTS = {
    "csv": CSV.encode(),
    "bz2": bz2.compress(CSV.encode()),
    "xz": lzma.compress(CSV.encode()),
    "json": json.dumps(RECORDS).encode(),
    "parquet": saved(TABLE.to_parquet),
    "xlsx": saved(lambda file: TABLE.to_excel(file, index=False)),
    "zip": saved(lambda file: zip_of(file, {"a/t.csv": CSV, "README": "x", "__MACOSX/t.csv": "x"})),
    "zipped parquet": saved(lambda file: zip_of(file, {"t.parquet": saved(TABLE.to_parquet)})),
    "pairs": "\n".join(" ".join(f"{k}={v}" for k, v in row.items()) for row in RECORDS).encode(),
}


@pytest.mark.parametrize("content", CONTENTS)
@pytest.mark.parametrize("name", ["t.csv", "t.xls", "t.json", "t.npy", "t.txt", "t.zip"])
def test_the_content_decides(tmp_path, content, name):
    (tmp_path / name).write_bytes(CONTENTS[content])
    assert means(inspect(tmp_path / name)) == means_of(TABLE)


def test_a_zip_is_a_folder(tmp_path):
    path = zip_of(tmp_path / "t.zip", {"a/1.csv": CSV, "a/2.csv": CSV, "b/other.csv": "p\n1\n"})
    with pytest.raises(InputError, match="name only one"):
        inspect(path)
    assert [inspect(path / inner).rows for inner in ("a", "a/2.csv", "a/*.csv")] == [120, 60, 120]
    before = readers.digest(options(path / "a"))
    zip_of(path, {"a/1.csv": CSV, "a/2.csv": CSV + "east,1,1\n"})
    assert readers.digest(options(path / "a")) != before


def test_the_limits_of_a_zip(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="within a zip"):
        inspect(zip_of(tmp_path / "nested.zip", {"inner.zip": CONTENTS["zip"]}))
    monkeypatch.setattr(limits, "WHOLE_BYTES", 500)
    with pytest.raises(InputError, match="unpacked size"):
        inspect(zip_of(tmp_path / "large.zip", {"t.csv": CSV}))


def test_a_web_servers_log_is_a_table(tmp_path):
    line = '192.0.2.{0} - - [02/Jan/1970:01:00:00 +0100] "GET /{1} HTTP/1.1" 200 {0} "-" "a b"\n'
    (tmp_path / "access.log").write_text("".join(line.format(n * 7 % 11, n % 3) for n in range(44)))
    found = means(inspect(tmp_path / "access.log"))
    assert (found["time"], found["bytes"], found["path"]) == (86_400, 5, "category")


def test_a_programs_log_has_times_levels_and_messages(tmp_path):
    lines = (f"2024-01-31 12:00:{n:02},250 INFO sent {n} of the files\n" for n in range(60))
    (path := tmp_path / "app.txt").write_text("".join(lines))
    assert kinds(describe(path)) == {"time": "number", "level": "category", "message": "text"}
    assert list(kinds(describe(path, kind="text")).values()) == ["text"]


def sound(path):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(range(200)))


def tar(path):
    with tarfile.open(path, "w:gz") as archive:
        archive.addfile(tarfile.TarInfo("t.csv"))


def text(content):
    return lambda path: path.write_text(content)


UNREAD = {
    "WAV": sound,
    "tar archive": tar,
    "pickle": lambda path: path.write_bytes(pickle.dumps(RECORDS)),
    "SQLite database": lambda path: sqlite3.connect(path).execute("CREATE TABLE t (a)"),
    "Stata": TABLE.to_stata,
    "HDF5": lambda path: path.write_bytes(b"\x89HDF\r\n\x1a\n" + bytes(99)),
    "HTML": text(TABLE.to_html()),
    "XML": text("<rows>\n" + '<row depth="1.5"/>\n' * 30 + "</rows>"),
    "YAML": text("- site: north\n  depth: 1.5\n" * 30),
    "SQL dump": text("-- Dump\nINSERT INTO t VALUES (1, 2);\n" * 30),
    "Python objects": text("\n".join(map(str, RECORDS))),
    "Matrix Market": text("%%MatrixMarket matrix coordinate real general\n2 2 1\n1 1 0.5\n"),
    "Git LFS": text("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"),
    "no matrix of numbers": lambda path: scipy.io.savemat(path, {"note": "a"}, appendmat=False),
}


@pytest.mark.parametrize("name", UNREAD)
def test_what_is_not_read_is_named(tmp_path, name):
    UNREAD[name](tmp_path / "t.csv")
    with pytest.raises(InputError, match=name):
        inspect(tmp_path / "t.csv")

import csv
import gzip
import pickle

import numpy as np
import pytest

from diabolo import readers
from diabolo.readers import formats, limits, sharding
from diabolo.readers.frame import ReadHints
from diabolo.schemas.errors import InputError
from support.tables import assert_same_tensors, csv_text, describe, options, training_rows


def cells(tmp_path, text, name="t.csv", encoding="utf-8", **hints):
    (tmp_path / name).write_bytes(text.encode(encoding))
    shard = sharding.whole(str(tmp_path / name), ReadHints(**hints))
    columns = {}
    for frame in sharding.frames(shard, ReadHints(**hints)):
        for column, values in frame.columns.items():
            columns.setdefault(column, []).extend(values.fill_null("").to_pylist())
    return columns


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('a,b\n1,"x ""y""\nz"\n2,w', {"a": ["1", "2"], "b": ['x "y"\nz', "w"]}),
        ('a,b\n1, "x, y"\n2, "z"\n', {"a": ["1", "2"], "b": ["x, y", "z"]}),
        ('a,b\n1,5" disk\n2,x\n', {"a": ["1", "2"], "b": ['5" disk', "x"]}),
        ("a,b\n1,2\n   \n3,4,\n", {"a": ["1", "3"], "b": ["2", "4"]}),
        ("sep=;\na;b\n1,5;2\n3;4,5\n", {"a": ["1,5", "3"], "b": ["2", "4,5"]}),
        ("Report,\n\na,b\n1,2\n", {"a": ["1"], "b": ["2"]}),
        ("value\n1,5\n2,25\n3\n", {"value": ["1,5", "2,25", "3"]}),
        ("1,5;2,5\n3,5;4,5\n", {"column_0": ["1,5", "3,5"], "column_1": ["2,5", "4,5"]}),
        ("  1.5   2\n 13.5  14\n", {"column_0": ["1.5", "13.5"], "column_1": ["2", "14"]}),
        ("0,1\n0.5,7\n1.5,9\n", {"0": ["0.5", "1.5"], "1": ["7", "9"]}),
        ("0,1\n1,1\n0,1\n", {"column_0": ["0", "1", "0"], "column_1": ["1", "1", "1"]}),
        ("p,x\np,y\ne,x\n", {"column_0": ["p", "p", "e"], "column_1": ["x", "y", "x"]}),
        ("a,a,\n1,2,3\n", {"a": ["1"], "a_2": ["2"], "column_2": ["3"]}),
        ("a\tb\nr\t1\t2\ns\t3\t4\n", {"column_0": ["r", "s"], "a": ["1", "3"], "b": ["2", "4"]}),
        ("sex,n\nTotal,3\nmen,1\nTotal,4\n", {"sex": ["Total", "men", "Total"], "n": list("314")}),
    ],
)
def test_cells_are_read_exactly(tmp_path, text, expected):
    assert cells(tmp_path, text) == expected


@pytest.mark.parametrize(
    ("word", "encoding", "option"),
    [
        ("café", "cp1252", None),
        ("20 °C", "cp1252", None),
        ("€5", "cp1252", None),
        ("東京です", "cp932", None),
        ("Łódź", "cp1250", "cp1250"),
        ("Москва", "cp1251", "cp1251"),
        ("Łódź", "utf-8", "cp1250"),
    ],
)
def test_encodings(tmp_path, word, encoding, option):
    (tmp_path / "t.csv").write_bytes(f"a,b\n1,{word}\n2,x\n".encode(encoding))
    frame = next(formats.frames(tmp_path / "t.csv", ReadHints(encoding=option), None))
    assert frame.columns["b"][0].as_py() == word


@pytest.mark.parametrize("top", [["country", "2019", "2020"], ["sample", "1800.5", "1700"]])
def test_years_and_wavelengths_can_be_headings(tmp_path, top):
    below = [[f"c{n}", n / 7, 3] for n in range(12)]
    assert list(cells(tmp_path, csv_text([top, *below]))) == top
    assert list(cells(tmp_path, csv_text(below))) == ["column_0", "column_1", "column_2"]


def test_the_users_word_on_the_header_wins(tmp_path):
    assert list(cells(tmp_path, "400.5,410\n1.5,2\n", header=True)) == ["400.5", "410"]
    assert cells(tmp_path, "a,b\nc,d\n", header=False)["column_0"] == ["a", "c"]


def test_lines_of_prose_are_one_column(tmp_path):
    prose = ['"Well, no", he said, and then he left the room for good', "it rained, so we stayed"]
    prose += ["nothing else happened on that day"]
    assert cells(tmp_path, "\n".join(prose), "t.txt") == {"column_0": prose}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2\n3,4,5\n6,7\n", "Line 3 of .* has 3 cells, but the table has 2"),
        ("a,b,c\n1,2,3\n4,5,6\n7,8", "Line 4 of .* has 2 cells"),
        ('a,b\n1,x\n2,"y\n3,z\n', "line 3 of .* never closed"),
        ('a,b\n1,x\n2,"y\n3,z', "line 3 of .* never closed"),
        ("\n\n", "is empty"),
    ],
)
def test_a_broken_line_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        cells(tmp_path, text)


def test_an_odd_line_late_in_a_file_loses_and_repeats_nothing(tmp_path):
    lines = [f"{n},{'x' * 200}" for n in range(30_000)]
    lines[25_000] += ","
    lines[100] += "\n\n,"
    assert cells(tmp_path, "\n".join(["n,pad", *lines]))["n"] == [str(n) for n in range(30_000)]


def test_a_long_cell_is_read_without_changing_the_limit_of_the_csv_module(tmp_path):
    long = "x" * 200_000

    assert cells(tmp_path, f"a,b\n1,{long}\n2,y\n", encoding="utf-16")["b"] == [long, "y"]
    assert csv.field_size_limit() != limits.ROW_BYTES


def test_a_truncated_gzip_is_named(tmp_path):
    data = gzip.compress(csv_text(np.random.default_rng(0).random((3000, 3))).encode())
    (tmp_path / "t.csv.gz").write_bytes(data[:-2000])
    with pytest.raises(InputError, match=r"Cannot read .*t\.csv\.gz"):
        describe(tmp_path / "t.csv.gz")


def test_shards_of_a_large_file_hold_its_rows_and_splits(tmp_path, monkeypatch):
    rows = [["Title"], ["size", "note"], *([n / 7, f"a\nb, {n % 3}"] for n in range(3000))]
    (tmp_path / "t.csv").write_text(csv_text(rows))
    whole = training_rows(tmp_path / "t.csv")
    monkeypatch.setattr(formats, "SHARD_BYTES", 10_000)
    shards = readers.training_shards(options(tmp_path / "t.csv"), describe(tmp_path / "t.csv"))
    assert len(shards) > 5
    assert pickle.loads(pickle.dumps(shards)) == shards
    divided = training_rows(tmp_path / "t.csv")
    assert_same_tensors(divided, whole)
    np.testing.assert_array_equal(divided.splits, whole.splits)

import csv

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from diabolo.readers import Batch, Result, restore, write_results, write_rows
from diabolo.schemas.errors import InputError
from support.tables import assert_same_tensors, describe, orders, scoring_rows

CODES = np.arange(12, dtype=np.float32).reshape(6, 2) / 10


def results():
    for rows in (slice(4), slice(4, 6)):
        codes = CODES[rows]
        yield Result(
            codes, {"code_0": codes[:, 0], "code_1": codes[:, 1]}, {"id": np.arange(6)[rows]}
        )


def test_each_format_gets_every_batch(tmp_path):
    for name in ("a.npy", "a.csv", "a.parquet"):
        assert write_results(tmp_path / name, results()) == 6
    np.testing.assert_array_equal(np.load(tmp_path / "a.npy"), CODES)
    for table in (pd.read_csv(tmp_path / "a.csv"), pd.read_parquet(tmp_path / "a.parquet")):
        assert list(table) == ["id", "code_0", "code_1"]
        assert table["id"].tolist() == list(range(6))
        np.testing.assert_array_equal(table.iloc[:, 1:].astype("f4"), CODES)


@pytest.mark.parametrize("name", ["a.npy", "a.csv", "a.parquet"])
def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path, name):
    def failing():
        yield from results()
        raise InputError("a bad row")

    (tmp_path / name).write_text("old")
    with pytest.raises(InputError, match="a bad row"):
        write_results(tmp_path / name, failing())
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "old")]


@pytest.mark.parametrize("name", ["a.txt", "absent/a.csv"])
def test_a_bad_path_is_refused_before_any_work(tmp_path, name):
    pending = results()
    with pytest.raises(InputError, match="Cannot write"):
        write_results(tmp_path / name, pending)
    assert len(list(pending)) == 2


@pytest.mark.parametrize("cell", ["\t=1", "\r1", "\n=1", "\u00a0=1", "\uff1d1", "-1+1", "+1e1*A1"])
def test_a_formula_with_a_hidden_or_full_width_start_is_defused(tmp_path, cell):
    write_results(tmp_path / "a.csv", [Result(CODES[:1], {}, {"id": np.array([cell], object)})])
    with (tmp_path / "a.csv").open(newline="", encoding="utf-8") as file:
        assert list(csv.reader(file)) == [["id"], [f"'{cell}"]]


def test_text_cannot_become_a_formula(tmp_path):
    cells = np.array(["=1+1", "@SUM(A1)", "-2+3", " +x", "-5", "a=b"], object)
    write_results(tmp_path / "a.csv", [Result(CODES, {"=name": cells})])
    with (tmp_path / "a.csv").open() as file:
        written = [row[0] for row in csv.reader(file)]
    assert written == ["'=name", "'=1+1", "'@SUM(A1)", "'-2+3", "' +x", "-5", "a=b"]


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_written_rows_read_back_the_same(tmp_path, name):
    table = orders().assign(time="18:30:05", at=[[row, 0.5] for row in range(60)])
    table.to_parquet(tmp_path / "t.parquet")
    dataset = describe(tmp_path / "t.parquet", id="order_id")
    batch = scoring_rows(tmp_path / "t.parquet", dataset)
    write_rows(tmp_path / name, [batch.take(np.arange(9)), batch.take(np.arange(9, 60))], dataset)
    assert_same_tensors(scoring_rows(tmp_path / name, dataset), batch)
    restored = restore(batch.tensors, dataset)
    assert set(restored) == set(table) - {"order_id"}
    assert restored["when"].tolist() == table["when"].tolist()
    with pytest.raises(InputError, match="cannot hold the text in 'Città'"):
        write_rows(tmp_path / "out.npy", [batch], dataset)


def test_images_go_to_a_new_folder_and_stay_inside_it(tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (6, 5, 7, 1), np.uint8)
    np.save(tmp_path / "a.npy", pixels)
    dataset = describe(tmp_path / "a.npy")
    keys = np.array(["cat/a.jpg", "cat/a.png", "../up.png", "/root.png", "", "b"], object)
    write_rows(tmp_path / "out", [Batch({"x": pixels}, {"file": keys})], dataset)
    names = ["cat/a.png", "cat/a_1.png", "000002.png", "000003.png", "000004.png", "b.png"]
    written = [np.asarray(Image.open(tmp_path / "out" / name)) for name in names]
    np.testing.assert_array_equal(written, pixels[..., 0])
    with pytest.raises(InputError, match="not empty"):
        write_rows(tmp_path / "out", [Batch({"x": pixels})], dataset)

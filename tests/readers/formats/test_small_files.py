"""Many small files, and many rare keys, cost what their size needs."""

import json

import numpy as np
import pytest

from diabolo import readers
from diabolo.readers import sharding
from diabolo.readers.frame import ReadHints
from diabolo.schemas.errors import InputError
from support.tables import (
    assert_same_tensors,
    describe,
    inspect,
    kinds,
    options,
    readings,
    training_rows,
)

TABLE = readings(400)
SAVERS = {
    "csv": lambda table, path: table.to_csv(path, index=False),
    "jsonl": lambda table, path: table.to_json(path, orient="records", lines=True),
    "parquet": lambda table, path: table.to_parquet(path, index=False),
}


def in_parts(folder, suffix):
    folder.mkdir()
    for part in range(100):
        SAVERS[suffix](TABLE[4 * part : 4 * part + 4], folder / f"{part}.{suffix}")
    return folder


@pytest.mark.parametrize("suffix", SAVERS)
def test_small_files_share_a_shard_and_a_batch(tmp_path, suffix):
    folder = in_parts(tmp_path / "parts", suffix)
    SAVERS[suffix](TABLE, tmp_path / "whole")
    [shard] = readers.training_shards(options(folder), describe(folder))
    [batch] = readers.read_training_shard(shard, options(folder), describe(folder))
    assert_same_tensors(batch, training_rows(tmp_path / "whole"))


def test_each_small_file_keeps_its_own_layout_and_name(tmp_path):
    folder = in_parts(tmp_path / "parts", "csv")
    TABLE[200:204].iloc[:, ::-1].to_csv(folder / "50.csv", index=False, sep=";")
    (folder / "60.csv").write_text((folder / "60.csv").read_text() + "Total,1,2\n")
    np.testing.assert_allclose(training_rows(folder).tensors["flow"], TABLE["flow"], rtol=1e-6)
    (folder / "70.csv").write_text("site,depth,flow\nnorth,1,2\nnorth,oops,2\n")
    with pytest.raises(InputError, match=r"'oops' in column 'depth', row 2 of \S*/70\.csv"):
        describe(folder)


def test_a_damaged_line_among_small_json_files_is_named(tmp_path):
    folder = in_parts(tmp_path / "parts", "jsonl")
    (folder / "70.jsonl").write_text('{"depth": 1}\n{"depth": 2}\n{"depth": \n')
    with pytest.raises(InputError, match=r"Line 3 of \S*/70\.jsonl"):
        describe(folder)


def test_small_files_in_partitions(tmp_path):
    for part in range(100):
        (tmp_path / f"lot={part % 7}").mkdir(exist_ok=True)
        rows = TABLE[4 * part : 4 * part + 4].assign(copy=part % 7)
        rows.to_csv(tmp_path / f"lot={part % 7}/{part}.csv", index=False)
    tensors = training_rows(tmp_path).tensors
    assert tensors["lot"].tolist() == tensors["copy"].tolist()


def test_a_large_file_among_small_ones_keeps_its_place(tmp_path, monkeypatch):
    monkeypatch.setattr(sharding, "SMALL_FILE_BYTES", 1000)
    folder = in_parts(tmp_path / "parts", "csv")
    TABLE.to_csv(folder / "50.csv", index=False)
    shards = readers.training_shards(options(folder), describe(folder))
    assert [len(shard.files.paths) for shard in shards] == [50, 1, 49]


def tagged(rows):
    return "".join(json.dumps({"x": n % 7, "tags": {f"k{n // 2}": 1}}) + "\n" for n in rows)


def test_rare_keys_are_skipped_together(tmp_path):
    (path := tmp_path / "t.jsonl").write_text(tagged(range(4000)))
    [frame] = sharding.frames(sharding.whole(str(path), ReadHints()), ReadHints())
    assert list(frame.columns) == ["x"]
    [note] = inspect(path).skipped
    assert "2,000 keys" in note.why
    assert list(kinds(inspect(path, numbers="tags.k5"))) == ["x", "tags.k5"]


def test_keys_that_are_rare_only_across_files(tmp_path):
    for part in range(30):
        (tmp_path / f"{part}.jsonl").write_text(tagged(range(10 * part, 10 * part + 10)))
    assert list(kinds(inspect(tmp_path))) == ["x"]


def test_a_few_rare_keys_are_columns(tmp_path):
    (tmp_path / "t.jsonl").write_text('{"x": 1}\n' * 500 + '{"x": 2, "fault": 7}\n')
    assert list(kinds(inspect(tmp_path / "t.jsonl"))) == ["x", "fault"]

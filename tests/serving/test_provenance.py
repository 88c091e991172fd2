"""Result files record the version that made them, where their format has room."""

import numpy as np
import pyarrow.parquet as pq
import pytest
from PIL import Image
from typer.testing import CliRunner

from diabolo import readers
from diabolo.cli.main import app
from diabolo.readers.batch import Batch
from diabolo.schemas.dataset import Dataset, Feature
from diabolo.serving import Index
from support.serving import push, toy_rows

FIRST = {"diabolo.name": "model", "diabolo.version": "1", "diabolo.digest": "scale 1"}
SECOND = FIRST | {"diabolo.version": "2", "diabolo.digest": "scale 2"}


@pytest.mark.parametrize(
    ("line", "provenance"),
    [
        ("encode rows.csv", SECOND),
        ("reconstruct rows.csv --version 1", FIRST),
        ("sample", SECOND),
        ("score rows.csv --beam=--direct_num_workers=1", SECOND),
        ("search rows.csv", FIRST),
    ],
)
def test_parquet_has_it_in_its_metadata(saved, workspace, tmp_path, monkeypatch, line, provenance):
    monkeypatch.chdir(tmp_path)
    toy_rows(40).to_csv("rows.csv", index=False)
    Index.build("rows.csv", workspace)
    push(saved.toys[2], workspace / "serving/model", 2)
    done = CliRunner().invoke(app, f"{line} -w {workspace} -o out.parquet")
    assert done.exit_code == 0, done.output
    [file] = list(tmp_path.glob("out.parquet/*")) or [tmp_path / "out.parquet"]
    metadata = pq.read_schema(file).metadata
    assert {key.decode(): text.decode() for key, text in metadata.items()} == provenance


def test_a_png_has_it_in_its_text_chunks(tmp_path):
    dataset = Dataset(features=(Feature(name="x", kind="image", tensor="x", shape=(2, 2)),))
    readers.write_rows(
        tmp_path / "out", [Batch({"x": np.ones((1, 2, 2), np.uint8)})], dataset, FIRST
    )
    with Image.open(tmp_path / "out/000000.png") as image:
        assert image.text == FIRST


@pytest.mark.parametrize("suffix", [".csv", ".npy"])
def test_a_format_without_room_is_unchanged(tmp_path, suffix):
    results = [readers.Result(np.ones(3), {"score": np.ones(3)})]
    plain, marked = (tmp_path / f"{name}{suffix}" for name in ("plain", "marked"))
    readers.write_results(plain, results)
    readers.write_results(marked, results, FIRST)
    assert marked.read_bytes() == plain.read_bytes()

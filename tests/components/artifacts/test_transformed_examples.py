import numpy as np
import pytest

from diabolo.components.artifacts import transformed_examples
from diabolo.models.rows import Chunk


@pytest.mark.parametrize("density", [0.01, 1])
def test_rows_come_back_whole_in_bounded_chunks(tmp_path, monkeypatch, density):
    random = np.random.default_rng(0)
    x = (random.normal(size=(600, 200)) * (random.random((600, 200)) < density)).astype("f4")
    x[3, 5] = np.nan
    uri = tmp_path / "examples"
    for number, rows in enumerate(np.split(np.arange(600, dtype=np.int32), 6)):
        transformed_examples.write_shard(Chunk(x[rows], rows), f"{uri}/Split-train/{number}")
    monkeypatch.setattr(transformed_examples, "BYTES_PER_CHUNK", x.nbytes // 3)

    split = transformed_examples.read_rows(str(uri), "train", 200)
    chunks = [load() for load in split.loaders]
    assert [len(chunk.x) for chunk in chunks] == [200] * 3
    assert sorted(np.concatenate([chunk.labels for chunk in chunks])) == list(range(600))
    for chunk in chunks:
        np.testing.assert_array_equal(chunk.x, x[chunk.labels])
    stored = sum(path.stat().st_size for path in uri.rglob("*.npz"))
    assert stored < 3 * density * x.nbytes + 10_000

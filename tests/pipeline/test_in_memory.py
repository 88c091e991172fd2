import numpy as np
import pandas as pd
import pytest

from diabolo import pipeline, readers
from diabolo.pipeline.local.in_memory import as_file
from diabolo.schemas.data_options import DataOptions
from diabolo.schemas.errors import InputError

X = np.random.default_rng(0).normal(size=(60, 2))
WORDS = np.array(["a", "b", "c"] * 20, object)


@pytest.mark.parametrize(
    ("data", "features"),
    [
        (X, {"column_0": "number", "column_1": "number"}),
        (pd.DataFrame(X, columns=["a", "a"]), {"a": "number", "a_2": "number"}),
        (pd.DataFrame({"a": [*X[1:, 0], "?"], "b": WORDS}), {"a": "number", "b": "category"}),
        (np.column_stack([X[:, 0], WORDS]), {"column_0": "number", "column_1": "category"}),
        ({"point": X, "length": X[:, 0]}, {"point": "vector", "length": "number"}),
    ],
)
def test_data_in_memory_is_read_as_a_file_would_be(tmp_path, data, features):
    path = as_file(data, tmp_path)
    found = readers.inspect(DataOptions(data=str(path)))
    assert {feature.name: feature.kind for feature in found.features} == features
    assert found.rows == 60
    assert as_file(data, tmp_path) == path


def test_what_is_no_table_is_refused(tmp_path):
    with pytest.raises(InputError, match="dict cannot be read as a table"):
        as_file({"a": [1, 2], "b": [1]}, tmp_path)


def test_the_copy_goes_to_the_workspace_that_the_config_file_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "run.yaml").write_text("workspace: mine\nlabel: absent\n")
    with pytest.raises(InputError, match="absent"):
        pipeline.run(pd.DataFrame(X, columns=["a", "b"]), config="run.yaml")
    assert [path.parent for path in tmp_path.rglob("*.parquet")] == [tmp_path / "mine" / "inputs"]

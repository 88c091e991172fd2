"""ExampleGen alone."""

import numpy as np
import pandas as pd
import pytest

from diabolo.components.artifacts import files, raw_examples
from diabolo.components.artifacts.raw_examples import Contents
from diabolo.components.example_gen import ExampleGen
from diabolo.schemas.data_options import DataOptions
from diabolo.schemas.dataset import SPLITS
from diabolo.schemas.errors import InputError
from support.components import run_component, run_example_gen

TABLE = pd.DataFrame(
    {
        "mass": np.random.default_rng(0).normal(size=200).round(4),
        "size": ["small", "large"] * 100,
        "label": ["ok", "ok", "ok", "bad"] * 50,
    }
)


def generate(table, folder, **options):
    table.to_csv(folder / "table.csv", index=False)
    return run_example_gen(folder / "table.csv", folder, label="label", **options)["examples"]


def read_split(examples, split):
    dataset = Contents.of(examples.uri).dataset
    [path] = files.shards(examples.uri, split)
    [(tensors, labels)] = raw_examples.read_slices(path, dataset, width=1)
    return pd.DataFrame(tensors | {"label": labels})


def test_every_row_is_in_one_split_with_its_own_values(tmp_path):
    examples = generate(TABLE, tmp_path)
    splits = {split: read_split(examples, split) for split in examples.splits}
    contents = Contents.of(examples.uri)
    assert contents.rows == {split: len(splits[split]) for split in SPLITS}
    assert contents.classes == ("ok", "bad")
    assert examples.get_string_custom_property("payload_format") == "FORMAT_PARQUET"

    rows = [(mass, size.decode(), label.decode()) for mass, size, label in pd.concat(splits).values]
    assert sorted(rows) == sorted(map(tuple, TABLE.astype({"mass": "f4"}).values))


def test_only_normal_rows_train_and_the_others_stay_in_the_test_split(tmp_path):
    examples = generate(TABLE, tmp_path, normal="ok")
    labels = [set(read_split(examples, split)["label"]) for split in SPLITS]
    assert labels == [{b"ok"}, {b"ok"}, {b"ok", b"bad"}]
    assert Contents.of(examples.uri).classes == ("ok",)


def test_rows_without_a_label_train_and_known_anomalies_are_set_aside(tmp_path):
    table = TABLE.copy()
    table.iloc[1::7, -1] = ""
    examples = generate(table, tmp_path, normal="ok")
    train, validation, test, known = (
        list(read_split(examples, split)["label"]) for split in (*SPLITS, "anomalies")
    )
    assert (set(train), set(known)) == ({b"ok", b""}, {b"bad"})
    assert len(train + validation + test + known) == len(table)
    assert Contents.of(examples.uri).rows["train"] == len(train)


def test_data_that_changed_since_the_run_began_is_refused(tmp_path):
    TABLE.to_csv(tmp_path / "table.csv", index=False)
    options = DataOptions(data=str(tmp_path / "table.csv")).model_dump_json()
    with pytest.raises(InputError, match="changed while it was being read"):
        run_component(ExampleGen, tmp_path, options=options, files_digest="of other files")

"""Files and data in memory are read as the training file was."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from diabolo.readers import convert
from diabolo.schemas.errors import InputError
from support.tables import assert_same_tensors, describe, orders, scoring_rows


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    path = tmp_path_factory.mktemp("scoring") / "t.csv"
    orders().to_csv(path, index=False, sep=";", decimal=",", date_format="%d/%m/%Y")
    dataset = describe(path, label="kind", id="order_id")
    return dataset, scoring_rows(path, dataset)


def test_values_keys_and_labels(trained):
    batch, table = trained[1], orders()
    np.testing.assert_array_equal(batch.tensors["amount_eur_"], table["Amount (EUR)"].astype("f4"))
    assert batch.tensors["when"].tolist() == [moment.timestamp() for moment in table["when"]]
    assert batch.tensors["citt_"].tolist() == table["Città"].fillna("").tolist()
    assert batch.keys["order_id"].tolist() == table["order_id"].astype(str).tolist()
    assert batch.labels.tolist() == table["kind"].tolist()


@pytest.mark.parametrize(
    "save",
    [
        lambda t, path: t.rename(columns=str.upper).iloc[:, ::-1].assign(more=1).to_csv(path),
        lambda t, path: t.drop(columns=["kind", "order_id"]).to_parquet(path),
        lambda t, path: t.drop(columns="kind").to_csv(path, index=False, header=False),
    ],
)
def test_another_layout_gives_the_same_tensors(trained, tmp_path, save):
    save(orders(), tmp_path / "new")
    assert_same_tensors(scoring_rows(tmp_path / "new", trained[0]), trained[1])


def test_one_row_with_an_unseen_category_and_an_ambiguous_date(trained, tmp_path):
    (tmp_path / "t.csv").write_text("città,amount_eur,rate,when,branch\nOslo,,1,02/01/1970,9\n")
    tensors = scoring_rows(tmp_path / "t.csv", trained[0]).tensors
    assert [tensors[name][0] for name in ("citt_", "when", "branch")] == ["Oslo", 86400, "9"]


def test_an_empty_row_keeps_its_place_unless_it_trails_the_data(trained, tmp_path):
    orders().reindex([0, -1, 1, -1, -1]).to_csv(tmp_path / "t.csv", index=False)
    rates = scoring_rows(tmp_path / "t.csv", trained[0]).tensors["rate"]
    assert np.isnan(rates).tolist() == [False, True, False]


@pytest.mark.parametrize("name", ["t.csv", "t.jsonl"])
def test_a_lacking_column_is_named(trained, tmp_path, name):
    table = orders().drop(columns="rate")
    table.to_csv(tmp_path / "t.csv")
    table.to_json(tmp_path / "t.jsonl", orient="records", lines=True)
    with pytest.raises(InputError, match="no column 'rate'"):
        scoring_rows(tmp_path / name, trained[0])


def test_data_in_memory_gives_the_same_tensors(trained):
    dataset, expected = trained
    nullable = orders().convert_dtypes().astype({"branch": "category"})
    for data in (orders(), nullable, orders().to_dict("list"), expected.tensors):
        assert_same_tensors(convert(data, dataset), expected)
    assert_same_tensors(convert(orders().iloc[7].to_dict(), dataset), expected.take([7]))
    assert_same_tensors(convert(orders()[:0], dataset), expected.take([]))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"rate": ["high"] * 60}, "'high' in column 'rate', row 1"),
        ({"rate": [1.0]}, "one length"),
        ({"rate": np.ones((60, 2))}, "column 'rate'"),
    ],
)
def test_errors_in_memory_name_the_column(trained, change, message):
    with pytest.raises(InputError, match=message):
        convert(orders().to_dict("list") | change, trained[0])


def test_a_wide_table_takes_its_shared_tensor_or_its_columns(tmp_path):
    numbers = np.random.default_rng(0).random((20, 101), np.float32)
    table = pd.DataFrame(numbers).add_prefix("n").assign(colour="red")
    table.to_parquet(tmp_path / "t.parquet")
    dataset = describe(tmp_path / "t.parquet")
    for data in (table, {"x": numbers, "colour": ["red"] * 20}):
        np.testing.assert_array_equal(convert(data, dataset).tensors["x"], numbers)


def test_converting_arrays_imports_no_table_library(trained):
    script = """
import sys
from diabolo.readers import convert
from diabolo.schemas.dataset import Dataset
row = {"Città": ["Rome"], "Amount (EUR)": [1.5], "rate": [1], "when": [0.0], "branch": ["007"]}
convert(row, Dataset.model_validate_json(sys.argv[1]))
print(sorted({"pandas", "pyarrow", "PIL", "tensorflow"} & set(sys.modules)))
"""
    command = [sys.executable, "-c", script, trained[0].model_dump_json()]
    assert subprocess.check_output(command, text=True).strip() == "[]"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_with_one_column_an_empty_line_is_an_empty_cell(tmp_path, encoding):
    (tmp_path / "train.csv").write_text("a\n" + "\n".join(f"{n}.5" for n in range(40)))
    (tmp_path / "t.csv").write_text("a\n1.5\n\n2.5\n\n", encoding=encoding)
    cells = scoring_rows(tmp_path / "t.csv", describe(tmp_path / "train.csv")).tensors["a"]
    np.testing.assert_array_equal(cells, [1.5, np.nan, 2.5])

"""A value is the same value, however a file to score spells it."""

import numpy as np
import pandas as pd
import pytest

from diabolo.readers import convert
from diabolo.schemas.errors import InputError
from support.tables import describe, scoring_rows, training_rows, write_columns


def trained_on(folder, name, values):
    cells = values * 20
    sizes = [n * 7 % 11 / 2 for n in range(len(cells))]
    return describe(write_columns(folder / "train.csv", **{name: cells}, n=sizes))


@pytest.mark.parametrize(
    ("name", "trained", "scored"),
    [
        ("flag", ["True", "False"], [1, 0]),
        ("flag", ["TRUE", "FALSE"], [1.0, 0.0]),
        ("flag", ["yes", "no"], [True, False]),
        ("flag", ["t", "f"], [True, False]),
        ("store_id", ["11", "1234567890123"], [11.0, 1234567890123.0]),
        ("store_id", ["11.0", "12.0"], [11, 12]),
        ("zip", ["01234", "94110"], [1234, 94110]),
        ("zip", ["1234", "94110"], ["01234", "94110"]),
        ("size", ["1", "2", "3+"], ["1.0", "2.0", "3+"]),
    ],
)
def test_another_spelling_of_a_category(tmp_path, name, trained, scored):
    dataset, table = trained_on(tmp_path, name, trained), pd.DataFrame({name: scored, "n": 1.5})
    table.to_csv(tmp_path / "t.csv", index=False)
    table.to_parquet(tmp_path / "t.parquet")
    batches = [scoring_rows(tmp_path / file, dataset) for file in ("t.csv", "t.parquet")]
    for batch in [*batches, convert(table, dataset)]:
        assert batch.tensors[name].tolist() == trained


def test_booleans_where_training_had_numbers(tmp_path):
    dataset = trained_on(tmp_path, "flag", [0, 1])
    path = write_columns(tmp_path / "t.csv", flag=["True", "", "false"], n=[1] * 3)
    np.testing.assert_array_equal(scoring_rows(path, dataset).tensors["flag"], [1, np.nan, 0])


def test_spellings_within_the_training_data_are_one_value(tmp_path):
    path = write_columns(
        tmp_path / "t.csv", store_id=["11", "11", "11.0", "12"] * 9, n=[1, 5, 2] * 12
    )
    assert set(training_rows(path).tensors["store_id"]) == {"11", "12"}


@pytest.mark.parametrize(("trained", "cell"), [(["M", "F"], "0"), (["01", "02"], "True")])
def test_other_values_stay_unknown(tmp_path, trained, cell):
    dataset = trained_on(tmp_path, "kind", trained)
    assert convert({"kind": [cell], "n": [1]}, dataset).tensors["kind"].tolist() == [cell]


def test_a_cell_that_fits_two_codes_is_named(tmp_path):
    dataset = trained_on(tmp_path, "kind", ["007", "07"])
    assert convert({"kind": ["07"], "n": [1]}, dataset).tensors["kind"].tolist() == ["07"]
    with pytest.raises(InputError, match=r"'7' in column 'kind', row 1 .* '007', '07'"):
        convert({"kind": [7], "n": [1]}, dataset)

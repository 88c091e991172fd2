import numpy as np
import pandas as pd
import pytest

from diabolo.schemas.errors import InputError
from support.tables import describe, inspect, orders, training_rows


def splits(table, path, **settings):
    table.to_csv(path / "t.csv", index=False)
    return training_rows(path / "t.csv", **settings).splits


def test_shares_are_80_10_10_even_for_rows_of_bits(tmp_path):
    bits = pd.DataFrame(np.random.default_rng(0).integers(0, 2, (10_000, 30))).add_prefix("bit")
    shares = np.bincount(splits(bits, tmp_path)) / 10_000
    np.testing.assert_allclose(shares, [0.8, 0.1, 0.1], atol=0.012)


def test_a_row_keeps_its_split_whatever_surrounds_it(tmp_path):
    table = orders(500)
    before = splits(table, tmp_path, label="kind")
    grown = pd.concat([orders(300, seed=1), table[::-1], table]).assign(kind="other")
    after = splits(grown.iloc[:, ::-1], tmp_path, label="kind")
    np.testing.assert_array_equal(after[300:], [*before[::-1], *before])


@pytest.mark.parametrize("rows", [6, 7, 10, 14, 30])
def test_a_small_table_fills_every_split(tmp_path, rows):
    for seed in range(4):
        table = orders(rows, seed)[["rate", "when"]]
        assert np.bincount(splits(table, tmp_path), minlength=3).all()


def test_too_few_rows_stop_a_run_but_can_be_inspected(tmp_path):
    (tmp_path / "t.csv").write_text("a,b\n" + "1,2\n3,4\n" * 50)
    with pytest.raises(InputError, match="too few different rows"):
        describe(tmp_path / "t.csv")
    found = inspect(tmp_path / "t.csv")
    assert found.rows == 100
    assert "too few" in found.problem


def test_groups_stay_whole(tmp_path):
    table = orders(300).assign(person=np.arange(300) % 6)
    table["split"] = splits(table, tmp_path, group="person")
    assert table.groupby("person")["split"].nunique().max() == 1
    assert set(table["split"]) == {0, 1, 2}


def test_the_normal_rows_fill_every_split(tmp_path):
    table = orders(200).assign(kind=[1.0] * 6 + [2.0] * 194)
    assert set(splits(table, tmp_path, label="kind", normal="1")[:6]) == {0, 1, 2}


@pytest.mark.parametrize("named", [("test",), ("val",), ("val", "test")])
def test_a_column_gives_splits_and_the_hash_adds_those_it_lacks(tmp_path, named):
    part = np.array(["train"] * 1000 + [*named] * 50)
    found = splits(orders(len(part)).assign(part=part), tmp_path, split_column="part")
    assert found[1000:].tolist() == [{"val": 1, "test": 2}[name] for name in part[1000:]]
    assert (found[:1000] == 0).mean() == pytest.approx(0.8 + len(named) / 10, abs=0.03)
    assert set(found) == {0, 1, 2}


def test_a_test_file_is_the_whole_test_split_and_must_fit(tmp_path):
    test = tmp_path / "test.parquet"
    orders(40, seed=1).drop(columns="kind").to_parquet(test)
    found = splits(orders(1000), tmp_path, label="kind", test=test)
    assert np.flatnonzero(found == 2).tolist() == list(range(1000, 1040))
    assert (found == 1).sum() == pytest.approx(100, abs=25)
    orders(40).drop(columns="rate").to_parquet(test)
    with pytest.raises(InputError, match=r"no column 'rate' in .*test\.parquet"):
        describe(tmp_path / "t.csv", test=test)

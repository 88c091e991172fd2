"""Rows that depend on each other are noticed, and split so that they cannot leak."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from sklearn.datasets import load_digits, load_iris, make_blobs

from benchmarks.support import kinds
from diabolo.readers import formats
from diabolo.schemas.dataset import Split
from support.tables import describe, inspect, training_rows

TRAIN, VALIDATION, TEST = range(3)


def saved(table, folder):
    table.to_csv(folder / "t.csv", index=False)
    return folder / "t.csv"


def rows_of(kind, seed=0):
    return kind(np.random.default_rng(seed))[0]


@pytest.mark.parametrize("kind", [kinds.drifting, kinds.trend, kinds.grouped])
def test_the_last_rows_in_time_are_the_test_with_a_gap_before_them(kind, tmp_path):
    path = saved(rows_of(kind), tmp_path)
    splits = training_rows(path).splits
    assert [split for split, _ in itertools.groupby(splits)] == [TRAIN, -1, VALIDATION, -1, TEST]
    assert np.mean(splits == TEST) == pytest.approx(0.1, abs=0.005)
    assert "time order" in inspect(path).split_note


@pytest.mark.parametrize("order", ["newest first", "shuffled"])
def test_a_date_orders_the_rows_however_the_file_does(order, tmp_path):
    table = rows_of(kinds.drifting)
    table["at"] = pd.date_range("2024-01-01", periods=len(table), freq="60min")
    table = table[::-1] if order == "newest first" else table.sample(frac=1, random_state=0)
    splits = training_rows(saved(table, tmp_path)).splits
    assert table["at"][splits == TRAIN].max() < table["at"][splits == VALIDATION].min()
    assert table["at"][splits == VALIDATION].max() < table["at"][splits == TEST].min()


def test_series_that_take_turns_are_in_time_order(tmp_path):
    random = np.random.default_rng(0)
    levels = 20 * random.normal(size=(40, 6)) + random.normal(size=(200, 40, 6)).cumsum(axis=0)
    days = pd.date_range("2024-01-01", periods=200).repeat(40)
    table = kinds.table(levels.reshape(-1, 6)).assign(day=days)
    assert describe(saved(table, tmp_path)).split == Split(in_time=True, date="day")
    assert describe(saved(table.drop(columns="day"), tmp_path)).split == Split(in_time=True)


def test_shards_of_a_file_are_placed_as_the_whole_is(tmp_path, monkeypatch):
    path = saved(rows_of(kinds.drifting), tmp_path)
    whole = training_rows(path).splits
    monkeypatch.setattr(formats, "SHARD_BYTES", path.stat().st_size // 4)
    np.testing.assert_array_equal(training_rows(path).splits, whole)


def classes():
    digits, iris = load_digits(), load_iris()
    yield digits.data, digits.target
    yield iris.data, iris.target
    yield make_blobs(3000, 8, centers=30, random_state=0)


@pytest.mark.parametrize("column", ["label", "input", "absent"])
@pytest.mark.parametrize("case", range(3))
def test_a_table_sorted_by_class_trains_on_every_class(case, column, tmp_path):
    x, y = list(classes())[case]
    table = kinds.table(x).assign(kind=[f"k{n}" for n in y]).sort_values("kind", kind="stable")
    path = saved(table.drop(columns="kind") if column == "absent" else table, tmp_path)
    splits = training_rows(path, label="kind" if column == "label" else None).splits
    assert pd.Series(splits == TRAIN).groupby(table["kind"].to_numpy()).mean().min() > 0.5


@pytest.mark.parametrize("keys", [["c0"], ["kind", "c1"], ["c4", "c2"]])
def test_a_table_sorted_by_its_columns_is_not_in_time_order(keys, tmp_path):
    table = rows_of(kinds.independent).sort_values(keys)
    assert describe(saved(table, tmp_path)).split == Split()


def test_a_grid_of_all_combinations_is_not_in_time_order(tmp_path):
    table = pd.DataFrame(itertools.product("abcd", repeat=5)).add_prefix("factor")
    assert describe(saved(table, tmp_path)).split == Split()


@settings(max_examples=10)
@given(st.integers(1, 12), st.sampled_from(["normal", "heavy", "counts"]), st.integers(0, 999))
def test_independent_rows_are_split_by_their_hash(tmp_path_factory, columns, shape, seed):
    random, size = np.random.default_rng(seed), (800, columns)
    x = {
        "normal": random.normal(size=size),
        "heavy": random.standard_t(1.5, size),
        "counts": random.poisson(4, size),
    }[shape]
    assert describe(saved(kinds.table(x), tmp_path_factory.mktemp("t"))).split == Split()


@pytest.mark.parametrize(("copies", "noise"), [(2, 0.001), (15, 0.001), (15, 0.1), (60, 0.01)])
def test_near_copies_share_a_split(copies, noise, tmp_path):
    random = np.random.default_rng(0)
    original = random.permutation(np.arange(2400) // copies)
    x = random.normal(size=(2400, 20))[original] + random.normal(0, noise, (2400, 20))
    path = saved(kinds.table(x), tmp_path)
    splits = training_rows(path).splits
    assert pd.Series(splits).groupby(original).nunique().max() == 1
    assert set(splits) == {TRAIN, VALIDATION, TEST}
    assert "near copies" in inspect(path).split_note


def test_neither_added_rows_nor_the_order_moves_a_near_copy(tmp_path):
    table, more = rows_of(kinds.near_copies), rows_of(kinds.near_copies, seed=1)
    before = training_rows(saved(table, tmp_path)).splits
    after = training_rows(saved(pd.concat([table, more[:600]])[::-1], tmp_path)).splits[::-1]
    np.testing.assert_array_equal(after[: len(table)], before)


def test_a_picture_saved_again_shares_its_split(tmp_path):
    random = np.random.default_rng(0)
    for number in range(80):
        picture = Image.fromarray(random.integers(0, 256, (6, 6), "uint8")).resize((48, 48))
        picture.save(tmp_path / f"a{number}.png")
        picture.save(tmp_path / f"b{number}.jpg", quality=70)
    np.testing.assert_array_equal(*np.split(training_rows(tmp_path).splits, 2))


def test_a_text_that_is_posted_again_shares_its_split(tmp_path):
    random = np.random.default_rng(0)
    posts = [" ".join(f"word{n}" for n in random.integers(0, 3000, 80)) for _ in range(150)]
    table = pd.DataFrame({"post": [*posts, *(f"Fwd: {post}" for post in posts)]})
    np.testing.assert_array_equal(*np.split(training_rows(saved(table, tmp_path)).splits, 2))


def test_a_split_that_the_user_gives_is_left_alone(tmp_path):
    table = rows_of(kinds.drifting).assign(machine=np.arange(2000) % 30)
    assert describe(saved(table, tmp_path), group="machine").split == Split()


@pytest.mark.parametrize("seed", range(1, 6))
@pytest.mark.parametrize("kind", [kinds.drifting, kinds.trend])
def test_a_series_that_wanders_is_not_taken_for_classes(kind, seed, tmp_path):
    assert describe(saved(rows_of(kind, seed), tmp_path)).split == Split(in_time=True)

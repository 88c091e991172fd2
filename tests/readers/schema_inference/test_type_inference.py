"""What a column is taken to mean."""

import numpy as np
import pandas as pd
import pytest

from diabolo.schemas.errors import InputError
from support.tables import describe, inspect, kinds, orders, training_rows, write_columns

ROWS = 120
SIZES = [n * 37 % 101 / 4 for n in range(ROWS)]


def cycle(*values):
    return [values[n % len(values)] for n in range(ROWS)]


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("a", cycle("007", "12", "300"), "category"),
        ("a", cycle("1", "2", "3", "4+"), "category"),
        ("a", cycle("1", "-", "#DIV/0!", "inf", "2"), "number"),
        ("a", cycle("None", "Some"), "category"),
        ("a", cycle("5"), "number"),
        ("a", cycle("True", "False"), "category"),
        ("a", cycle("4G", "5G"), "category"),
        ("a", [f"{size} kg" for size in SIZES], "number"),
        ("a", cycle("08:30", "5:15 PM"), "number"),
        ("a", cycle("Bachelor of Fine Arts", "Master of Laws"), "category"),
        ("a", [f"the parcel came {n} days late" for n in range(ROWS)], "text"),
        ("a", [f"荷物は{n}日遅れて届きました" for n in range(ROWS)], "text"),
        ("a", [f"[{size}, 1e-3]" for size in SIZES], "vector"),
        ("store_id", cycle(4, 17, 230), "category"),
        ("Mach number", SIZES, "number"),
        ("fluid", [n * 7919 % 1009 for n in range(ROWS)], "number"),
        ("year", list(range(1900, 1900 + ROWS)), "number"),
        ("customerID", [n * 7919 % 1009 for n in range(ROWS)], "id"),
        ("a", [f"u-{n * 7919:x}" for n in range(ROWS)], "id"),
        ("a", list(range(1, ROWS + 1)), "counts the rows"),
        ("a", cycle("", "NA"), "empty"),
        ("a", cycle("train", "train", "Test"), "split"),
        ("a", cycle("train", "bus"), "category"),
    ],
)
def test_inferred_types(tmp_path, name, cells, expected):
    dataset = describe(write_columns(tmp_path / "t.csv", size=SIZES, **{name: cells}))
    reasons = {skipped.name: skipped.why for skipped in dataset.skipped}
    assert expected in (kinds(dataset) | reasons)[name]


def test_options_overrule_the_guess(tmp_path):
    path = write_columns(tmp_path / "t.csv", a=cycle("007", "1"), b=SIZES, c=cycle("x", "y"))
    dataset = describe(path, numbers="A", categories="b", text="c")
    assert kinds(dataset) == {"a": "number", "b": "category", "c": "text"}


@pytest.mark.parametrize(("good", "form"), [("1.5", "number"), ("2024-01-31", "date")])
def test_an_invalid_cell_is_named_by_row_however_late(tmp_path, good, form):
    cells = [good] * 70_000
    cells[68_000] = "twelve"
    path = write_columns(tmp_path / "t.csv", size=cells, other=[1] * 70_000)
    with pytest.raises(InputError, match=f"'twelve' in column 'size', row 68001 .* not a {form}"):
        inspect(path)
    assert inspect(path, missing="Twelve").features[0].missing == 1


def test_two_decimal_marks_in_one_column_are_refused(tmp_path):
    with pytest.raises(InputError, match="not written as the column's other numbers"):
        inspect(write_columns(tmp_path / "t.csv", ";", a=cycle("1.5", "2,5"), b=cycle(1)))


def test_what_is_ambiguous_is_named_until_something_settles_it(tmp_path):
    path = write_columns(tmp_path / "t.csv", ";", a=cycle("1,250"), b=cycle(1))
    with pytest.raises(InputError, match=r"'1,250' in column 'a', row 1 .* --decimal"):
        inspect(path)
    assert inspect(path, decimal=".").features[0].mean == 1250
    assert (
        inspect(write_columns(path, ";", a=cycle("1,250"), b=cycle("0,5"))).features[0].mean == 1.25
    )

    write_columns(path, a=cycle("02/01/1970"), b=SIZES)
    with pytest.raises(InputError, match=r"'02/01/1970' in column 'a', row 1 .* --date-order"):
        inspect(path)
    assert inspect(path, date_order="month-first").features[0].mean == 31 * 86400


def test_a_column_of_times_joins_its_dates(tmp_path):
    path = write_columns(tmp_path / "t.csv", day=cycle("1970-01-02"), at=cycle("01.00.30"), a=SIZES)
    assert set(training_rows(path).tensors["day"]) == {86400 + 3630}


def test_sentinels_reach_the_model_but_not_the_means(tmp_path):
    path = write_columns(tmp_path / "t.csv", a=cycle(-200, 1, 3), b=cycle("UNKNOWN", "x"), c=SIZES)
    a, b, _ = inspect(path, missing="-200,unknown").features
    assert (a.missing, a.mean, b.missing, b.values) == (40, 2, 60, 1)
    assert training_rows(path, missing="-200").tensors["a"][0] == -200


def test_numbers_that_float32_would_ruin_keep_their_digits(tmp_path):
    moments = [1_700_000_000 + 3 * n for n in range(ROWS)]
    tensors = training_rows(write_columns(tmp_path / "t.csv", at=moments, a=SIZES)).tensors
    assert tensors["at"].tolist() == moments
    assert tensors["a"].dtype == np.float32


def test_tensor_names(tmp_path):
    names = ["Body Mass (g)", "body mass [g]", "体重", "Größe", "Self", "% fat", "Class"]
    dataset = describe(write_columns(tmp_path / "t.csv", **dict.fromkeys(names, SIZES)))
    assert list(dataset.tensors) == [
        "body_mass_g_",
        "body_mass_g__2",
        "column_2",
        "gr_e",
        "self_2",
        "fat",
        "class_2",
    ]


@pytest.mark.parametrize(("count", "tensors"), [(100, 101), (101, 2)])
def test_more_than_a_hundred_numbers_share_one_tensor(tmp_path, count, tensors):
    table = pd.DataFrame(np.random.default_rng(0).random((30, count))).add_prefix("n")
    table.assign(x="word").to_csv(tmp_path / "t.csv", index=False)
    assert len(describe(tmp_path / "t.csv").tensors) == tensors


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"label": "kinf"}, "--label names 'kinf'.*Did you mean 'kind'"),
        ({"ignore": "nothing"}, "--ignore names 'nothing'"),
        ({"label": "kind", "normal": "old"}, "no row has that label.*'new', 'repeat'"),
        ({"normal": "new"}, "--label"),
        ({"split_column": "kind"}, "row 1 .* is not a split"),
        ({"stride": 2}, "--window"),
        ({"encoding": "klingon"}, "--encoding"),
        ({"ignore": "Città,Amount (EUR),rate,when,branch,kind"}, "No column .* can be an input"),
    ],
)
def test_bad_options_are_explained(tmp_path, settings, message):
    orders().to_csv(tmp_path / "t.csv", index=False)
    with pytest.raises(InputError, match=message):
        describe(tmp_path / "t.csv", **settings)

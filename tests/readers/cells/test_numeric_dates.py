"""Dates that a spreadsheet has saved as its count of days."""

import numpy as np
import pandas as pd
import pytest

from diabolo.readers import convert
from support.tables import describe, scoring_rows, training_rows, write_columns

DAYS = pd.date_range("2024-01-31", periods=30, freq="7D")
SERIALS = list(range(45322, 45322 + 7 * 30, 7))
SECONDS = [day.timestamp() for day in DAYS]
WRITTEN = list(DAYS.strftime("%Y-%m-%d"))


@pytest.mark.parametrize(
    ("name", "cells"), [("Order Date", SERIALS), ("seen", WRITTEN[:20] + SERIALS[20:])]
)
def test_a_columns_name_or_its_other_dates_show_them(tmp_path, name, cells):
    path = write_columns(tmp_path / "t.csv", **{name: cells})
    assert describe(path).features[0].date
    assert next(iter(training_rows(path).tensors.values())).tolist() == SECONDS


@pytest.mark.parametrize(
    ("name", "cells", "options"),
    [
        ("salary", SERIALS, {}),
        ("sales_to_date", SERIALS, {}),
        ("date", [day - 45_000 for day in SERIALS], {}),
        ("date", SERIALS, {"numbers": "date"}),
    ],
)
def test_other_numbers_stay_numbers(tmp_path, name, cells, options):
    path = write_columns(tmp_path / "t.csv", **{name: cells})
    assert training_rows(path, **options).tensors[name].tolist() == cells


def test_a_model_of_dates_takes_them_in_any_format_and_still_takes_seconds(tmp_path):
    dataset = describe(write_columns(tmp_path / "train.csv", seen=WRITTEN))
    table = pd.DataFrame({"seen": np.add(SERIALS, 0.25)})
    table.to_csv(tmp_path / "t.csv", index=False)
    table.to_parquet(tmp_path / "t.parquet")
    expected = np.add(SECONDS, 6 * 3600)
    batches = [scoring_rows(tmp_path / name, dataset) for name in ("t.csv", "t.parquet")]
    for batch in [*batches, convert(table, dataset), convert({"seen": expected}, dataset)]:
        np.testing.assert_array_equal(batch.tensors["seen"], expected)

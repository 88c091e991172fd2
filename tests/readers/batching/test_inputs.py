"""`--last`: a rolling window by a column of dates."""

import pandas as pd
import pytest

from diabolo.schemas.errors import AmbiguousInputError, InputError
from support.tables import describe, inspect, readings, scoring_rows, training_rows

DAYS = pd.date_range("2024-01-01", periods=100)
TABLE = readings(100).assign(day=DAYS)


@pytest.fixture
def path(tmp_path):
    TABLE.sample(frac=1, random_state=0).to_csv(tmp_path / "t.csv", index=False)
    return tmp_path / "t.csv"


@pytest.mark.parametrize(("span", "rows"), [("28d", 28), ("2w", 14), ("240h", 10), ("999d", 100)])
def test_it_counts_back_from_the_newest_row(path, span, rows):
    days = sorted(training_rows(path, last=span).tensors["day"])
    assert days == [day.timestamp() for day in DAYS[-rows:]]


@pytest.mark.parametrize("role", [{"ignore": "day"}, {"id": "day"}])
def test_the_dates_need_not_be_an_input(path, role):
    assert inspect(path, last="28d", **role).rows == 28


def test_windows_of_a_series_and_unix_times(tmp_path):
    TABLE.assign(day=DAYS.astype("int64") // 10**6).to_parquet(tmp_path / "t.parquet")
    assert inspect(tmp_path / "t.parquet", last="50d", window=2, order_by="day").rows == 49


def test_test_files_and_files_to_score_are_read_whole(path):
    assert inspect(path, last="28d", test=path).splits["test"] == 100
    assert len(scoring_rows(path, describe(path, last="28d"))) == 100


def test_two_columns_of_dates_need_a_choice(path):
    TABLE.assign(paid=DAYS[0]).to_csv(path, index=False)
    with pytest.raises(AmbiguousInputError, match="'day', 'paid'"):
        inspect(path, last="28d")
    assert inspect(path, last="28d", last_by="paid").rows == 100


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"last": "28"}, "such as 90min"),
        ({"last": "28d", "last_by": "depth"}, "'depth' is not one"),
        ({"last_by": "day"}, "with --last"),
    ],
)
def test_bad_options(path, options, message):
    with pytest.raises(InputError, match=message):
        inspect(path, **options)

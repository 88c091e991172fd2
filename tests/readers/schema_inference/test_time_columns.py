"""A running clock is never a plain number."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from diabolo.readers import convert, restore
from diabolo.readers.cells import numeric_dates
from support.tables import describe, kinds, scoring_rows, training_rows, write_columns

DAYS = pd.date_range("2024-01-31", periods=60, freq="3D")
SECONDS = [int(day.timestamp()) for day in DAYS]
SIZES = [n * 37 % 101 / 4 for n in range(60)]
RISING = [n * 0.25 for n in range(60)]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("timestamp", SECONDS),
        ("createdAt", [second * 10**3 for second in SECONDS]),
        ("event_time_us", [second * 10**6 for second in SECONDS]),
        ("ts", [second * 10**9 for second in SECONDS]),
        ("order_date", DAYS.strftime("%Y%m%d").astype(int).tolist()),
        ("date", DAYS.strftime("%Y%m%d%H").astype(int).tolist()),
        ("logtime", DAYS.strftime("%Y%m%d%H%M%S").astype(int).tolist()),
    ],
)
def test_numbers_that_are_dates(tmp_path, name, cells):
    path = write_columns(tmp_path / "t.csv", **{name: cells})
    dataset = describe(path)
    [feature] = dataset.features
    assert feature.date
    pd.DataFrame({name: cells}).to_parquet(tmp_path / "t.parquet")
    written = write_columns(tmp_path / "iso.csv", **{name: DAYS})
    batches = [scoring_rows(file, dataset) for file in (path, tmp_path / "t.parquet", written)]
    batches += [convert({name: column}, dataset) for column in (cells, SECONDS)]
    for batch in [*batches, training_rows(path)]:
        assert batch.tensors[feature.tensor].tolist() == SECONDS
    assert restore(batches[0].tensors, dataset)[name].tolist() == cells


def test_digits_are_rounded_to_their_last_unit():
    seconds = np.array([86_399.0, np.nan])
    assert numeric_dates.from_seconds(seconds, "ymdh").tolist() == [1970010200, None]
    assert numeric_dates.from_seconds(seconds, "ymdhms").tolist() == [19700101235959, None]


def test_zero_is_no_date(tmp_path):
    path = write_columns(tmp_path / "t.csv", last_login=[0, "-", *SECONDS])
    np.testing.assert_array_equal(training_rows(path).tensors["last_login"][2:], SECONDS)
    assert np.isnan(training_rows(path).tensors["last_login"][:2]).all()


def test_a_model_of_written_dates_takes_unix_times(tmp_path):
    dataset = describe(write_columns(tmp_path / "train.csv", seen=DAYS))
    path = write_columns(tmp_path / "t.csv", seen=[second * 1000 for second in SECONDS])
    assert scoring_rows(path, dataset).tensors["seen"].tolist() == SECONDS


@pytest.mark.parametrize("name", ["t", "Time (min)", "elapsed_ms", "sensorTime", "time_in_seconds"])
def test_a_number_that_only_rises_is_skipped_unless_it_is_named(tmp_path, name):
    path = write_columns(tmp_path / "t.csv", size=SIZES, **{name: RISING})
    assert [(s.name, s.why) for s in describe(path).skipped] == [(name, "it is a running clock")]
    assert kinds(describe(path, numbers=name))[name] == "number"


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("time", SIZES),
        ("response_time", RISING),
        ("time_in_hospital", RISING),
        ("depth", RISING),
        ("revenue", SECONDS),
        ("time_ns", SECONDS[::-1]),
        ("cpu_time", SECONDS[::-1]),
    ],
)
def test_durations_and_measurements_stay_numbers(tmp_path, name, cells):
    [feature] = describe(write_columns(tmp_path / "t.csv", **{name: cells})).features
    assert (feature.kind, feature.date) == ("number", False)


@given(
    st.integers(4_000, 47_000), st.sampled_from([*numeric_dates.TICKS, *numeric_dates.CLOCK_DIGITS])
)
def test_a_day_survives_any_numeric_format(day, format_):
    seconds = np.array([day * 86_400.0])
    assert numeric_dates.to_seconds(
        numeric_dates.from_seconds(seconds, format_), format_
    ) == pytest.approx(seconds)


def test_iso_weeks_are_dates(tmp_path):
    days = pd.date_range("2020-12-01", periods=60, freq="5D")
    pd.DataFrame({"week": days.strftime("%G-W%V-%u"), "n": days.day}).to_csv(
        tmp_path / "t.csv", index=False
    )
    np.testing.assert_array_equal(
        training_rows(tmp_path / "t.csv").tensors["week"], days.asi8 / 1e9
    )

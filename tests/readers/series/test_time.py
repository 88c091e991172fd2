"""Finding a series' time column, step and gaps."""

import numpy as np
import pandas as pd
import pytest

from diabolo.readers import convert
from diabolo.readers.series import pieces
from diabolo.readers.series.ordering import in_time_order
from diabolo.readers.series.windows import GapWarning
from diabolo.readers.training_data import training_shards
from diabolo.schemas.errors import AmbiguousInputError, InputError
from support.series import fleet
from support.tables import assert_same_tensors, describe, inspect, options, training_rows

TIMES = pd.date_range("2024-03-20", periods=600, freq="60min")
LOAD = np.random.default_rng(0).normal(size=len(TIMES))


def saved(folder, **columns):
    pd.DataFrame(columns).to_csv(folder / "series.csv", index=False)
    return folder / "series.csv"


def points(data, dataset):
    [(batch, _)] = in_time_order(data, dataset)
    return batch.tensors


@pytest.mark.parametrize(
    ("columns", "step"),
    [
        ({"when": TIMES}, 3600),
        ({"when": TIMES.strftime("%d/%m/%Y %H:%M")}, 3600),
        ({"when": TIMES.date, "hour": TIMES.time}, 3600),
        ({"when": TIMES.astype("int64") // 10**6}, 3600),
        ({"time": 45_371 + np.arange(600) / 24}, 3600),
        ({"installed": "2020-01-01", "when": TIMES}, 3600),
        ({"time (s)": np.arange(600) / 50}, 0.02),
    ],
)
def test_the_time_column_and_the_step_are_found(tmp_path, columns, step):
    dataset = describe(saved(tmp_path, **columns, load=LOAD), timed=True)
    assert dataset.reading.order_by in ("when", "time", "time (s)")
    assert dataset.reading.step == pytest.approx(step)
    assert dataset.features[0].channels == ("load",)


def test_without_a_time_column_each_entitys_rows_are_counted(tmp_path):
    data = saved(tmp_path, unit=["a", "b"] * 300, load=LOAD)
    times = points(data, describe(data, timed=True, sequence="unit"))["time"]
    np.testing.assert_array_equal(times, np.arange(600) // 2)


def test_doubts_are_named(tmp_path):
    with pytest.raises(AmbiguousInputError, match="any of 'sent', 'got'"):
        describe(saved(tmp_path, sent=TIMES, got=TIMES, load=LOAD), timed=True)
    with pytest.raises(AmbiguousInputError, match="--sequence 'host'"):
        describe(saved(tmp_path, **fleet(2)), timed=True)
    with pytest.raises(AmbiguousInputError, match="--sequence 'machine'"):
        describe(
            saved(tmp_path, time=TIMES[:200].repeat(3), machine=[1, 2, 3] * 200, load=LOAD),
            timed=True,
        )
    with pytest.raises(InputError, match="has 60 rows, and a monitor needs 100"):
        describe(saved(tmp_path, time=TIMES[:60], load=LOAD[:60]), timed=True)


def test_inspect_names_gaps_repeats_and_disorder(tmp_path):
    rows = np.r_[0:200, 199, 260:600][::-1]
    found = inspect(saved(tmp_path, time=TIMES[rows], load=LOAD[rows]), timed=True)
    assert found.rows == len(rows)
    assert found.read_as["gaps"] == "a gap in time, of 2.54d before row 340"
    assert found.read_as["repeated times"] == "1"
    assert "sorted" in found.read_as["order"]


def test_no_window_spans_a_gap_and_the_gap_is_named(tmp_path):
    dataset = describe(saved(tmp_path, time=TIMES, load=LOAD), window=24, order_by="time")
    table = pd.DataFrame({"time": TIMES, "load": LOAD}).drop(range(200, 260))
    with pytest.warns(GapWarning, match="a gap in time, of 2.54d before row 201"):
        keys = convert(table, dataset).keys
    assert keys["first_row"].tolist() == [*range(177), *range(200, 517)]


def test_a_weekend_is_no_gap_among_working_days(tmp_path):
    data = saved(tmp_path, day=pd.bdate_range("2020-01-01", periods=600), load=LOAD)
    assert inspect(data, window=20, order_by="day").rows == 581


@pytest.mark.parametrize("typed", [False, True], ids=["offsets in text", "a named zone"])
def test_the_hour_on_the_wall_follows_daylight_saving(tmp_path, typed):
    local = TIMES.tz_localize("UTC").tz_convert("Europe/Berlin")
    data = saved(tmp_path, time=local, load=LOAD)
    if typed:
        pd.DataFrame({"time": local, "load": LOAD}).to_parquet(data := tmp_path / "series.parquet")
    found = points(data, describe(data, timed=True))
    np.testing.assert_array_equal((found["time"] + found["offset"]) // 3600 % 24, local.hour)


def test_dates_that_gain_an_offset_keep_their_hour(tmp_path):
    dataset = describe(saved(tmp_path, time=TIMES, load=LOAD), timed=True)
    found = points(saved(tmp_path, time=TIMES.tz_localize("-02:30"), load=LOAD), dataset)
    np.testing.assert_array_equal(found["time"] + found["offset"], TIMES.astype("int64") / 1e9)


def test_the_repeated_hour_of_autumn_keeps_the_files_order(tmp_path):
    utc = pd.date_range("2024-10-25", periods=600, freq="10min", tz="UTC")
    data = saved(tmp_path, time=utc.tz_convert("Europe/Berlin").tz_localize(None), load=LOAD)
    np.testing.assert_allclose(points(data, describe(data, timed=True))["x"][:, 0], LOAD)


@pytest.mark.parametrize("order", ["time", "host", "cpu"])
def test_a_table_that_is_divided_gives_the_same_windows_and_points(tmp_path, monkeypatch, order):
    table, settings = (
        fleet(6).sort_values(order, kind="stable"),
        {"timed": True, "sequence": "host"},
    )
    (tmp_path / "parts").mkdir()
    for number in range(9):
        table[192 * number : 192 * (number + 1)].to_csv(
            tmp_path / f"parts/{number}.csv", index=False
        )
    monkeypatch.setattr(pieces, "PIECE_CELLS", 1200)
    whole, parts = saved(tmp_path, **table), tmp_path / "parts"
    expected, found = (training_rows(data, **settings) for data in (whole, parts))
    expected, found = (b.take(np.argsort(b.keys["first_row"])) for b in (expected, found))
    assert_same_tensors(found, expected)
    np.testing.assert_array_equal(found.splits, expected.splits)

    given, dataset = options(parts, **settings), describe(parts, **settings)
    planned = [shard.piece for shard in training_shards(given, dataset)]
    assert len(planned) >= 3
    assert sum(len(piece.sources) for piece in planned) <= 3 * 9
    cpu = np.concatenate(
        [piece.read_points(given, dataset).tensors["x"][:, 0] for piece in planned]
    )
    np.testing.assert_allclose(np.sort(cpu), np.sort(table.cpu))

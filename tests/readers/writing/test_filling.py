"""A filled table differs from its input only in the holes, whatever its types and spellings."""

import csv
import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from diabolo import readers
from diabolo.readers.batching.originals import with_originals
from diabolo.readers.in_memory import as_frame
from diabolo.readers.writing.filling import Filled
from diabolo.readers.writing.results import write_filled
from diabolo.schemas.errors import InputError
from support.tables import describe, write_columns

COUNT = 60
RANDOM = np.random.default_rng(0)
STEPS = RANDOM.permutation(COUNT)
TIMES = pd.Timestamp("2024-03-01 12:00") + pd.to_timedelta(STEPS * 100_003, "s")
COLUMNS = {
    "float64": pd.Series(np.append([0.1, np.pi, 0.2], RANDOM.normal(size=COUNT - 3))),
    "float32": pd.Series(RANDOM.normal(size=COUNT), dtype="float32"),
    "Int16": pd.Series(RANDOM.integers(0, 30, COUNT), dtype="Int16"),
    "boolean": pd.Series(STEPS % 2 == 0, dtype="boolean"),
    "object": pd.Series(np.resize(["a", "b"], COUNT)),
    "string": pd.Series(np.resize(["a", "b"], COUNT), dtype="string"),
    "category": pd.Series(
        np.resize(["b", "a"], COUNT), dtype=pd.CategoricalDtype(["b", "a"], True)
    ),
    "codes": pd.Series(np.resize([7, 11], COUNT), dtype="category"),
    "naive": pd.Series(TIMES),
    "zoned": pd.Series(TIMES.tz_localize("Asia/Tokyo")),
    "days": pd.Series(TIMES.normalize()),
    "dates": pd.Series(TIMES.date),
    "times": pd.Series(TIMES.time),
    "durations": pd.Series(pd.to_timedelta(STEPS // 2 * 90, "s")),
    "decimals": pd.Series([Decimal(f"{step}.25") for step in STEPS]),
    "lists": pd.Series([[0.1, float(step), np.pi * row] for row, step in enumerate(STEPS)]),
}


def from_first_row(batch, dataset):
    """Stands for a model that fills each hole with the first row's value."""
    outputs = {}
    for name, cells in batch.tensors.items():
        is_hole = np.isin(cells, ["", "NA"]) if cells.dtype == object else np.isnan(cells)
        outputs[name] = np.where(is_hole, cells[:1], cells)
    return Filled(batch, outputs, dataset)


def fill(path, dataset, output):
    parts = (from_first_row(batch, dataset) for batch in readers.read(str(path), dataset, True))
    write_filled(output, parts, {})
    return output


def with_hole(column):
    table = pd.DataFrame({"other": RANDOM.normal(size=COUNT), "cell": column})
    return table, table.assign(
        cell=column.mask(table.index == 2, None if column.dtype == object else np.nan)
    )


@pytest.mark.parametrize("name", COLUMNS)
def test_a_column_keeps_its_type_and_its_other_cells(name, tmp_path):
    whole, holes = with_hole(COLUMNS[name])
    whole.to_parquet(tmp_path / "whole.parquet")
    holes.to_parquet(tmp_path / "holes.parquet")
    dataset = describe(tmp_path / "whole.parquet")
    assert [feature.name for feature in dataset.features] == ["other", "cell"]
    sources = [0 if row == 2 else row for row in range(COUNT)]

    written = pa.parquet.read_table(
        fill(tmp_path / "holes.parquet", dataset, tmp_path / "o.parquet")
    )
    stored = pa.parquet.read_table(tmp_path / "holes.parquet")
    assert written.schema.types == stored.schema.types
    assert written["cell"].to_pylist() == stored["cell"].take(sources).to_pylist()

    [batch] = with_originals([as_frame(holes, dataset)], dataset)
    from_first_row(batch, dataset).into(filled := holes.copy())
    assert filled.dtypes.equals(holes.dtypes)
    pd.testing.assert_frame_equal(
        filled, whole.assign(cell=whole["cell"][sources].array), check_exact=True
    )

    again = readers.read(
        str(fill(tmp_path / "holes.parquet", dataset, tmp_path / "o.csv")), dataset
    )
    np.testing.assert_array_equal(next(again).tensors["cell"], batch.tensors["cell"][sources])


@pytest.mark.parametrize(
    ("spelling", "filled"),
    [
        ("{}.50", "10.5"),
        ("{},5", "10,5"),
        ("{}.5 kg", "10.5 kg"),
        ("{}000000000", "10000000000"),
        ("2024-01-02 03:04:{}+09:00", "2024-01-02 03:04:10+09:00"),
        ("19{}-01-02", "1910-01-02"),
    ],
)
def test_a_hole_in_text_is_spelt_so_that_it_is_read_again(spelling, filled, tmp_path):
    cells = [spelling.format(number) for number in [10, *RANDOM.integers(10, 60, COUNT - 1)]]
    cells[2], other = "NA", RANDOM.normal(size=COUNT)
    write_columns(path := tmp_path / "t.csv", ";", other=other, cell=cells)
    written = pd.read_csv(fill(path, describe(path), tmp_path / "o.csv"), dtype=str)
    assert written["cell"].tolist() == [*cells[:2], filled, *cells[3:]]


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.lists(st.text(' ",\n=+-@é0aN', max_size=5), min_size=4, max_size=4))
def test_any_text_in_a_csv_file_comes_back_as_it_was(tmp_path_factory, remarks):
    folder = tmp_path_factory.mktemp("remarks")
    write_columns(folder / "t.csv", a=RANDOM.normal(size=COUNT), b=RANDOM.normal(size=COUNT))
    rows = [["a", "remark", "b"], *(["+1.50", text, "1e-07"] for text in ["x", *remarks])]
    with open(folder / "new.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    written = fill(folder / "new.csv", describe(folder / "t.csv"), folder / "o.csv")
    with open(written, newline="", encoding="utf-8") as file:
        assert list(csv.reader(file)) == rows


def test_text_from_another_format_never_becomes_a_formula(tmp_path):
    table = pd.DataFrame({"a": -abs(RANDOM.normal(size=COUNT)), "b": STEPS % 7, "=c": "=1+1"})
    table.to_parquet(path := tmp_path / "t.parquet")
    written = pd.read_csv(
        fill(path, describe(path), tmp_path / "o.csv"), float_precision="round_trip"
    )
    assert set(written["'=c"]) == {"'=1+1"}
    assert written["a"].equals(table["a"])


def test_an_array_keeps_its_dtype_and_its_digits(tmp_path):
    array = RANDOM.normal(size=(COUNT, 120))
    array[0], array[3, 5] = 0.1, np.nan
    np.save(path := tmp_path / "t.npy", array)
    written = np.load(fill(path, describe(path), tmp_path / "o.npy"))
    np.testing.assert_array_equal(written, np.nan_to_num(array, nan=0.1), strict=True)


def test_numbers_in_text_become_numbers_in_parquet_and_ids_stay_text(tmp_path):
    keys, sizes = [f"{step:03}" for step in STEPS], ["0.1", "", *map(str, np.pi * STEPS[2:])]
    write_columns(path := tmp_path / "t.csv", key=keys, size=sizes, b=STEPS % 7)
    dataset = describe(path, id="key")
    written = pd.read_parquet(fill(path, dataset, tmp_path / "o.parquet"))
    assert written["key"].tolist() == keys
    assert written["size"].tolist() == [0.1, 0.1, *(np.pi * STEPS[2:])]


def test_a_time_beside_a_missing_date_stays(tmp_path):
    days, times = list(TIMES.strftime("%Y-%m-%d")), list(TIMES.strftime("%H:%M:%S"))
    days[2] = days[3] = times[3] = ""
    write_columns(path := tmp_path / "t.csv", date=days, time=times, b=RANDOM.normal(size=COUNT))
    written = pd.read_csv(fill(path, describe(path), tmp_path / "o.csv"))
    assert written.iloc[2:4, :2].to_numpy().tolist() == [[days[0], times[2]], [days[0], times[0]]]


@pytest.mark.parametrize("name", ["float64", "object", "zoned"])
@pytest.mark.parametrize("nothing", [None, np.nan])
def test_a_column_that_is_all_empty_takes_its_features_type(name, nothing, tmp_path):
    whole, _ = with_hole(COLUMNS[name])
    whole.to_parquet(tmp_path / "whole.parquet")
    dataset, empty = describe(tmp_path / "whole.parquet"), whole[:3].assign(cell=nothing)
    [batch] = with_originals([as_frame(empty, dataset)], dataset)
    Filled(batch, readers.convert(whole.iloc[[0] * 3], dataset).tensors, dataset).into(empty)
    assert empty["cell"].tolist() == [whole["cell"][0]] * 3


def test_a_key_that_a_record_lacks_is_a_hole(tmp_path):
    lines = [f'{{"a": {step / 2}, "b": {step % 7}}}' for step in STEPS]
    (path := tmp_path / "t.jsonl").write_text("\n".join([*lines, '{"a": 1.5}']))
    written = pd.read_csv(fill(path, describe(path), tmp_path / "o.csv"))
    assert written["b"].tolist() == [*(STEPS % 7), STEPS[0] % 7]


def test_a_column_that_would_be_lost_is_refused(tmp_path):
    table = pd.DataFrame({"a": RANDOM.normal(size=COUNT), "b": STEPS % 7, "day": "x"})
    (folder := tmp_path / "parts").mkdir()
    table.to_csv(folder / "1.csv", index=False)
    dataset = describe(folder)
    with pytest.raises(InputError, match="cannot hold the column 'day'"):
        fill(folder, dataset, tmp_path / "o.npy")
    table.assign(late=datetime.date(2024, 1, 1)).to_parquet(folder / "2.parquet")
    with pytest.raises(InputError, match="Later rows have 'late'"):
        fill(folder, dataset, tmp_path / "o.csv")
    assert not list(tmp_path.glob("o.*"))

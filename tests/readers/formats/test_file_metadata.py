"""What a file says of its own columns is believed."""

import numpy as np
import pandas as pd
import pytest

from diabolo import readers
from diabolo.pipeline.local.in_memory import as_file
from diabolo.schemas.errors import InputError
from support.tables import (
    assert_same_tensors,
    describe,
    inspect,
    kinds,
    means,
    means_of,
    readings,
    scoring_rows,
    skipped,
    training_rows,
)

TABLE = readings()
VISITS = pd.date_range("2024-03-01 09:30", periods=60, freq="19h")


def test_partitions_are_columns(tmp_path):
    table = TABLE.assign(year=[2021, 2022] * 30, site=TABLE["site"] + " side/2")
    for (year, site), part in table.groupby(["year", "site"]):
        folder = tmp_path / f"year={year}" / f"site={site.replace('/', '%2F')}"
        folder.mkdir(parents=True)
        part[["depth", "flow"]].to_parquet(folder / "part-0.parquet", index=False)
    assert means(inspect(tmp_path)) == means_of(table)
    assert inspect(tmp_path, label="site").labels == table["site"].value_counts().to_dict()
    assert set(scoring_rows(tmp_path / "year=2022", describe(tmp_path)).tensors["year"]) == {2022}


@pytest.mark.parametrize("name", ["part-00000-ab.csv", "part-00000"])
def test_files_that_big_data_tools_leave_are_not_data(tmp_path, name):
    TABLE.to_csv(tmp_path / name, index=False)
    (tmp_path / name.replace("00000", "00001")).touch()
    for stray in ("_SUCCESS", "_committed_17", "_started_17", "manifest", "x_$folder$", "a.crc"):
        (tmp_path / stray).write_text('{"added": []}')
    (tmp_path / "_temporary").mkdir()
    TABLE.to_csv(tmp_path / "_temporary" / name, index=False)
    assert inspect(tmp_path).rows == 60
    assert means(inspect(tmp_path)) == means_of(TABLE)


def test_a_delta_table_is_read_until_it_has_old_versions(tmp_path):
    TABLE.to_parquet(tmp_path / "part-0.parquet")
    (tmp_path / "_delta_log").mkdir()
    (tmp_path / "_delta_log/0.json").write_text('{"add":{"path":"part-0.parquet"}}')
    assert inspect(tmp_path).rows == 60
    (tmp_path / "_delta_log/1.json").write_text('{"remove":{"path":"part-0.parquet"}}')
    with pytest.raises(InputError, match="Delta Lake"):
        inspect(tmp_path)


@pytest.mark.parametrize("index", [None, "reading", "time"])
@pytest.mark.parametrize("suffix", ["parquet", "csv"])
def test_a_saved_index_is_no_input(tmp_path, index, suffix):
    table = TABLE.sample(50, random_state=0)
    table = table.set_axis(VISITS[:50]) if index == "time" else table
    table = table.rename_axis(index if suffix == "parquet" else None)
    getattr(table, f"to_{suffix}")(path := tmp_path / f"t.{suffix}")
    dataset = describe(path)
    assert list(skipped(dataset).values()) == ["it is a saved index"]
    table.reset_index(drop=True).to_parquet(tmp_path / "new.parquet")
    expected = training_rows(path)
    assert_same_tensors(scoring_rows(tmp_path / "new.parquet", dataset), expected)
    assert_same_tensors(readers.convert(table, dataset), expected)


def test_a_named_index_can_be_given_a_role(tmp_path):
    table = TABLE.set_axis(np.arange(60) * 3).rename_axis("tag")
    dataset = describe(as_file(table, tmp_path), id="tag")
    assert readers.convert(table, dataset).keys["tag"].tolist() == table.index.tolist()


def test_a_first_column_of_categories_needs_no_heading(tmp_path):
    TABLE.rename(columns={"site": ""}).to_csv(tmp_path / "t.csv", index=False)
    assert kinds(describe(tmp_path / "t.csv"))["column_0"] == "category"


@pytest.mark.parametrize("suffix", ["parquet", "feather"])
def test_numbers_that_are_declared_categories(tmp_path, suffix):
    table = TABLE.assign(grade=pd.Categorical([1, 2, 5] * 20))
    getattr(table, f"to_{suffix}")(tmp_path / "t")
    assert kinds(describe(tmp_path / "t"))["grade"] == "category"
    assert kinds(describe(tmp_path / "t", numbers="grade"))["grade"] == "number"


def test_na_is_a_value_where_the_format_has_nulls_or_an_option_says_so(tmp_path):
    table = TABLE.assign(region=["NA", "EU", "APAC", None] * 15)
    table.to_parquet(tmp_path / "t.parquet")
    table.to_json(tmp_path / "t.jsonl", orient="records", lines=True)
    table.to_csv(tmp_path / "t.csv", index=False)

    def counts(name, **options):
        region = inspect(tmp_path / name, **options).features[-1]
        return region.values, region.missing

    assert counts("t.parquet") == counts("t.jsonl") == counts("t.csv", not_missing="NA") == (3, 15)
    assert counts("t.csv") == counts("t.parquet", missing="NA") == (2, 30)
    assert inspect(tmp_path / "t.parquet", label="region", normal="NA").labels["NA"] == 15


@pytest.mark.parametrize(
    "spell",
    [
        str,
        lambda span: str(span.to_pytimedelta()),
        lambda span: span.isoformat(),
        lambda span: f"{span // pd.Timedelta(hours=1)}{str(span)[-6:]}",
    ],
)
def test_a_duration_is_seconds_however_it_is_saved(tmp_path, spell):
    seconds = np.arange(60) * 7919 % 200_000
    table = TABLE.assign(wait=pd.to_timedelta(seconds, "s"))
    table.to_parquet(tmp_path / "t.parquet")
    written = table.assign(wait=table["wait"].map(spell))
    written.to_csv(tmp_path / "t.csv", index=False)
    written[:2].to_csv(tmp_path / "short.csv", index=False)
    for trained in ("t.parquet", "t.csv"):
        dataset = describe(tmp_path / trained)
        for name in ("t.parquet", "t.csv", "short.csv"):
            found = scoring_rows(tmp_path / name, dataset).tensors["wait"]
            assert found.tolist() == seconds[: len(found)].tolist()


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "America/New_York", "UTC"])
def test_dates_come_back_in_their_zone(tmp_path, zone):
    table = TABLE.assign(seen=VISITS.tz_localize("UTC").tz_convert(zone))
    table.to_parquet(tmp_path / "t.parquet")
    dataset = describe(tmp_path / "t.parquet")
    batch = readers.convert(table, dataset)
    pd.testing.assert_series_equal(readers.restore(batch.tensors, dataset)["seen"], table["seen"])

    readers.write_rows(tmp_path / "out.parquet", [batch], dataset)
    assert str(pd.read_parquet(tmp_path / "out.parquet")["seen"].dt.tz) == zone
    readers.write_rows(tmp_path / "out.csv", [batch], dataset)
    first = pd.Timestamp(pd.read_csv(tmp_path / "out.csv")["seen"][0])
    assert (first, first.utcoffset()) == (table["seen"][0], table["seen"][0].utcoffset())

    on_the_wall = table.assign(seen=table["seen"].dt.tz_localize(None))
    on_the_wall.to_csv(tmp_path / "wall.csv", index=False)
    for name in ("out.csv", "wall.csv"):
        assert_same_tensors(scoring_rows(tmp_path / name, dataset), batch)
    assert_same_tensors(readers.convert(on_the_wall, dataset), batch)


def test_an_offset_in_a_text_file_is_kept(tmp_path):
    TABLE.assign(seen=VISITS.tz_localize("Asia/Kolkata")).to_csv(tmp_path / "t.csv", index=False)
    back = readers.restore(training_rows(tmp_path / "t.csv").tensors, describe(tmp_path / "t.csv"))
    assert back["seen"][0].isoformat() == "2024-03-01T09:30:00+05:30"

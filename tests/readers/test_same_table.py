"""One table, however it is saved, is read the same."""

import gzip
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from diabolo import readers
from support.tables import csv_text, inspect, options, orders, tfrecord

DATES = [
    "%Y-%m-%d",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d.%m.%Y",
    "%d %b %Y",
    "%B %d, %Y",
    "%Y/%m/%d",
    "%d-%b-%y",
]


def summary(path, **settings):
    found = inspect(path, label="kind", **settings)
    features = {f.name: (f.kind, f.missing, f.mean, f.values, f.date) for f in found.features}
    return found.rows, features, found.splits, found.labels, {s.name for s in found.skipped}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("same")


def expected_of(table, folder):
    table.to_parquet(folder / "plain.parquet")
    return summary(folder / "plain.parquet")


def test_the_reference_reading_is_what_pandas_computes(folder):
    table = orders()
    rows, features, _, labels, skipped = expected_of(table, folder)
    assert (rows, skipped) == (60, {"order_id", "kind"})
    assert labels == table["kind"].value_counts().to_dict()
    assert features == {
        "Città": ("category", 1, None, 3, False),
        "Amount (EUR)": ("number", 1, pytest.approx(table["Amount (EUR)"].mean()), None, False),
        "rate": ("number", 0, pytest.approx(table["rate"].mean()), None, False),
        "when": ("number", 0, pytest.approx(table["when"].mean().timestamp()), None, True),
        "branch": ("category", 0, None, 3, False),
    }


@settings(max_examples=20)
@given(
    seed=st.integers(0, 5),
    separator=st.sampled_from(",;\t|"),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    marks=st.sampled_from([(".", ""), (".", ","), (",", ""), (",", "."), (",", " "), (".", "'")]),
    date_format=st.sampled_from(DATES),
    blank=st.sampled_from(["", "NA", "?", "n/a", "NULL"]),
    order=st.permutations(range(7)),
    touches=st.sets(st.sampled_from(["title", "percent", "gaps", "spaces", "gzip", "total"])),
)
def test_any_spelling_of_a_text_file(
    folder, seed, separator, newline, encoding, marks, date_format, blank, order, touches
):
    table = orders(seed=seed)
    swap = str.maketrans({".": marks[0], ",": marks[1]})
    text = table.assign(when=table["when"].dt.strftime(date_format)).astype(object)
    text["Amount (EUR)"] = [f"{value:,.2f}".translate(swap) for value in table["Amount (EUR)"]]
    rate = "{:.0%}" if "percent" in touches else "{}"
    text["rate"] = [rate.format(value).translate(swap) for value in table["rate"]]
    text = text.where(table.notna(), blank).iloc[:, list(order)]
    rows = [list(text), *text.to_numpy().tolist()]
    if "spaces" in touches:
        rows = [[f" {cell} " for cell in row] for row in rows]
    if "total" in touches:
        rows.append(["Total", *["12"] * 6])
    if "gaps" in touches:
        rows = [[*row, "", ""] for row in rows]
        rows[9:9] = [[], [""] * 9]
        rows += [[""] * 9] * 3
    if "title" in touches:
        rows[:0] = [["Orders by city"], ["Exported", "2024"], []]
    data = csv_text(rows, separator, newline).encode(encoding)
    path = folder / ("table.csv.gz" if "gzip" in touches else "table.csv")
    path.write_bytes(gzip.compress(data) if "gzip" in touches else data)
    assert summary(path) == expected_of(table, folder)


def _as_tfrecord(table, path):
    table = table.assign(when=table["when"].astype(str))
    rows = [row.dropna().to_dict() for _, row in table.iterrows()]
    path.write_bytes(gzip.compress(tfrecord(rows)))


def _as_npz(table, path):
    words = {name: table[name].fillna("").to_numpy(str) for name in table.select_dtypes(object)}
    np.savez(path, **{name: table[name].to_numpy() for name in table} | words)


def _as_shards(table, path):
    path.mkdir()
    (path / "README.md").write_text("Orders")
    (path / "_SUCCESS").touch()
    table[:20].to_csv(path / "part-1.csv", index=False)
    table[20:40].rename(columns=str.upper).iloc[:, ::-1].to_csv(path / "part-2.csv", index=False)
    table[40:].to_parquet(path / "part-10.parquet")


SAVERS = {
    "t.jsonl": lambda t, path: t.to_json(path, orient="records", lines=True, date_format="iso"),
    "t.json.gz": lambda t, path: t.to_json(path, orient="records", date_format="iso", indent=2),
    "t.xlsx": lambda t, path: t.to_excel(path, index=False, startrow=2, startcol=1),
    "t.parquet": lambda t, path: t.astype({"Città": "category"}).to_parquet(path, row_group_size=7),
    "t.tfrecord": _as_tfrecord,
    "t.npz": _as_npz,
    "shards": _as_shards,
}


@pytest.mark.parametrize("name", SAVERS)
def test_any_format(name, tmp_path):
    SAVERS[name](orders(), tmp_path / name)
    assert summary(tmp_path / name) == expected_of(orders(), tmp_path)


def test_a_glob_takes_shards_in_natural_order(tmp_path):
    _as_shards(orders(), tmp_path / "shards")
    dataset = readers.describe(options(tmp_path / "shards/part-*", id="order_id"))
    ids = [batch.keys["order_id"] for batch in readers.read(f"{tmp_path}/shards/part-*", dataset)]
    assert np.concatenate(ids).astype(int).tolist() == orders()["order_id"].tolist()


def test_without_a_header_columns_are_named_by_place(tmp_path):
    table = orders().drop(columns="order_id")
    table.to_csv(tmp_path / "bare.csv", index=False, header=False)
    table.to_csv(tmp_path / "named.csv", index=False)
    bare, named = inspect(tmp_path / "bare.csv"), inspect(tmp_path / "named.csv")
    assert [f.name for f in bare.features] == [f"column_{index}" for index in range(6)]
    assert [(f.kind, f.mean) for f in bare.features] == [(f.kind, f.mean) for f in named.features]


def test_arrows_other_types(tmp_path):
    columns = {
        "price": [Decimal(n) / 4 for n in range(9)],
        "moment": pa.array([5000] * 9, pa.timestamp("ms", "Asia/Tokyo")),
        "time": pa.array([90_000] * 9, pa.time32("ms")),
        "took": pd.to_timedelta([2] * 9, "s"),
        "flag": [True, None, False] * 3,
        "blob": [b"\xff"] * 9,
        "tags": pa.array([[("a", 1)]] * 9, pa.map_(pa.string(), pa.int8())),
    }
    pyarrow.parquet.write_table(pa.table(columns), tmp_path / "t.parquet")
    found = inspect(tmp_path / "t.parquet")
    assert [feature.mean for feature in found.features] == [1, 5, 90, 2, None]
    assert [column.name for column in found.skipped] == ["blob", "tags"]


def test_nested_objects_and_lists_of_numbers(tmp_path):
    table = pd.DataFrame(
        {"user": [{"age": 20 + n % 7} for n in range(30)], "at": [[n, -1.5] for n in range(30)]}
    )
    table.to_json(tmp_path / "t.jsonl", orient="records", lines=True)
    table.to_parquet(tmp_path / "t.parquet")
    for name in ("t.jsonl", "t.parquet"):
        found = [(f.name, f.kind, f.shape) for f in inspect(tmp_path / name).features]
        assert found == [("user.age", "number", ()), ("at", "vector", (2,))]

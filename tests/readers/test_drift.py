"""Columns that have drifted since training are named, and no others."""

import shutil
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from diabolo.readers import convert, histograms
from diabolo.readers.drift import DriftMonitor, DriftWarning, compare
from diabolo.schemas.results.reference_distribution import ColumnDistribution, ReferenceDistribution
from diabolo.storage.versions import read_manifest
from support.tables import describe


def table(rows, seed):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "bell": random.normal(size=rows),
            "tail": random.lognormal(0, 3, rows),
            "flag": random.random(rows) < 0.03,
            "volts": 0.1,
            "sensor": np.where(random.random(rows) < 0.4, -200, random.random(rows)),
            "seen": pd.Timestamp("2020-01-01")
            + pd.to_timedelta(random.integers(99, size=rows), "D"),
            "town": random.choice([f"Town {number}" for number in range(40)], rows),
            "size": random.choice(["small", "large"], rows, p=[0.8, 0.2]),
        }
    ).astype({"flag": int})


def trained_on(path, data, **options):
    """What drift needs of a manifest. StatisticsGen's tests cover how a real one is made."""
    dataset = describe(path, **options)
    tensors, columns = convert(data, dataset).tensors, []
    for names, cells in histograms.numeric_columns(tensors, dataset):
        for name, bounds in zip(names, histograms.bounds_of(cells), strict=True):
            columns.append(
                {"name": name, "edges": bounds[1:-1], "slack": histograms.slack_of(bounds)}
            )
    for feature in histograms.string_features(dataset):
        known = [value for value, _ in Counter(tensors[feature.tensor]).most_common()]
        columns.append({"name": feature.name, "values": known})
    empty = [ColumnDistribution(shares=(), **column) for column in columns]
    shares = histograms.shares_of(histograms.count(tensors, empty, dataset))
    columns = [
        ColumnDistribution(shares=own, watched=column["name"] != "seen", **column)
        for column, own in zip(columns, shares, strict=True)
    ]
    reference = ReferenceDistribution(rows=len(data), columns=columns)
    return SimpleNamespace(dataset=dataset, usual=reference)


def drifted(manifest, *parts):
    monitor = DriftMonitor(manifest)
    list(monitor.counting(convert(part, manifest.dataset) for part in parts))
    found = compare(monitor.counts, manifest.usual, manifest.dataset)
    return {column.name: column.description for column in found}


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    path = tmp_path_factory.mktemp("drift") / "t.parquet"
    table(2000, 0).to_parquet(path)
    return trained_on(path, table(2000, 0), missing="-200")


@pytest.mark.parametrize("rows", [1, 7, 30, 300, 3000])
def test_fresh_rows_of_the_same_kind_are_not_named(manifest, rows):
    assert [drifted(manifest, table(rows, seed)) for seed in range(1, 11)] == [{}] * 10


def test_other_spellings_of_the_same_cells_are_not_named(manifest):
    rows = table(300, 1).replace(-200, np.nan)
    assert drifted(manifest, rows.assign(town=rows["town"].str.upper())) == {}


@pytest.mark.parametrize(
    ("name", "change", "words"),
    [
        ("bell", lambda cells: cells + 1, "are above 0.6"),
        ("bell", lambda cells: cells / 1000, "100% of its cells are"),
        ("tail", lambda cells: cells * 1000, "are above"),
        ("flag", lambda cells: 1 - cells, "are above 0, against 3%"),
        ("volts", lambda cells: cells - 0.01, "100% of its cells are below 0.1, against 0%"),
        ("sensor", lambda cells: np.nan, "100% of its cells are missing"),
        ("town", lambda cells: cells.str[5:], "100% of its cells are values that the model"),
        ("size", lambda cells: "large", "100% of its cells are 'large'"),
    ],
)
def test_the_column_that_drifted_is_named(manifest, name, change, words):
    rows = table(300, 1)
    found = drifted(manifest, rows.assign(**{name: change(rows[name])}))
    assert list(found) == [name]
    assert words in found[name]


def test_batches_count_by_their_rows(manifest):
    ordinary, odd = table(3000, 1), table(300, 2).assign(bell=9)
    assert drifted(manifest, odd, ordinary) == {}
    assert list(drifted(manifest, *(odd[row : row + 1] for row in range(20)))) == ["bell"]


def test_a_sequences_channel_is_named_and_its_padding_does_not_count(tmp_path):
    steps = np.random.default_rng(0).normal(size=(200, 20, 2))
    np.save(tmp_path / "t.npy", steps)
    manifest = trained_on(tmp_path / "t.npy", steps)
    assert drifted(manifest, steps[:, :3]) == {}
    assert list(drifted(manifest, steps + np.array([0, 2]))) == ["channel 1"]


def test_an_empty_rating_is_a_question_and_no_drift(tmp_path):
    cells = np.random.default_rng(0).integers(1, 6, (300, 3))
    ratings = pd.DataFrame(cells, columns=["user", "item", "stars"])
    ratings.to_csv(tmp_path / "t.csv", index=False)
    manifest = trained_on(tmp_path / "t.csv", ratings, ratings="user,item,stars")
    assert drifted(manifest, ratings.assign(stars=np.nan)) == {}
    assert list(drifted(manifest, ratings.assign(stars=80))) == ["stars"]


def test_inverted_images_are_named(tmp_path):
    pixels = np.random.default_rng(0).integers(0, 99, (100, 8, 8), np.uint8)
    np.save(tmp_path / "t.npy", pixels)
    manifest = trained_on(tmp_path / "t.npy", pixels)
    assert (drifted(manifest, pixels), list(drifted(manifest, 255 - pixels))) == ({}, ["image"])


def test_the_warning_names_the_farthest_and_counts_the_rest():
    lines = str(DriftWarning(dict.fromkeys("abcdefg", "changed"))).splitlines()
    assert (lines[1], lines[-1]) == ("  'a': changed", "  and 2 more columns")


def test_a_change_in_the_share_of_empty_cells_does_not_blame_the_values(manifest):
    rows = table(2000, 1)
    filled = rows.assign(sensor=np.random.default_rng(2).random(2000))
    assert drifted(manifest, filled) == {"sensor": "0% of its cells are missing, against 41%"}
    both = drifted(manifest, filled.assign(sensor=filled["sensor"] + 5))["sensor"]
    assert both.startswith("100% of its filled cells are above")
    assert both.endswith("0% of its cells are missing, against 41%")


def test_later_dates_are_no_drift(manifest):
    rows = table(300, 1)
    assert drifted(manifest, rows.assign(seen=rows["seen"] + pd.Timedelta(days=365))) == {}


@pytest.mark.parametrize(
    ("release", "expected"), [("0.1.0", set()), ("0.2.0", {"a", "size"}), ("0.3.0", {"a", "size"})]
)
def test_a_stored_model_still_detects_drift(tmp_path, release, expected):
    """A model of 0.1.0 has no reference distribution, and so never warns."""
    shutil.unpack_archive(Path(__file__).parents[1] / f"stored/{release}.tar.xz", tmp_path)
    manifest = read_manifest(tmp_path / "workspace/serving/model/2")
    rows = pd.read_csv(tmp_path / "table.csv")
    assert drifted(manifest, rows) == {}
    assert set(drifted(manifest, rows.assign(a=rows["a"] + 9, size="new"))) == expected

"""StatisticsGen alone: TFDV reads what it writes, and the reference distribution comes from it."""

import numpy as np
import pandas as pd
import pytest
import tensorflow_data_validation as tfdv

from diabolo.components.artifacts import files, sampling
from diabolo.components.artifacts.example_anomalies import read_anomalies
from diabolo.components.artifacts.raw_examples import Contents
from diabolo.components.artifacts.statistics import read_reference, read_sample
from diabolo.components.statistics_gen import StatisticsGen
from diabolo.readers import convert, histograms, sharding
from diabolo.readers.drift import compare
from support.components import run_component, run_example_gen
from support.evaluated import load_statistics, validate

ROWS = 7000
"""More training rows than the numbers are sampled from."""


def make_table():
    random = np.random.default_rng(0)
    words = [f"word{number}" for number in range(500)]
    notes = np.array([" ".join(row) for row in random.choice(words, (ROWS, 9))])
    table = pd.DataFrame(
        {
            "bell": random.normal(10, 2, ROWS),
            "sensor": np.where(np.arange(ROWS) % 4, random.random(ROWS), -200),
            "size": np.resize(["small", "small", "SMALL", "large", ""], ROWS),
            "note": np.where(np.arange(ROWS) % 10, notes, ""),
            "seen": pd.Timestamp("2020-01-01")
            + pd.to_timedelta(random.integers(9999, size=ROWS), "min"),
            "part": ["train"] * 6000 + ["validation"] * 500 + ["test"] * 500,
        }
    )
    table.loc[[17, ROWS - 1], "size"] = "once", "huge"
    return table


def run_statistics_gen(path, **options):
    artifacts = run_example_gen(path, path.parent, **options)
    statistics = run_component(StatisticsGen, path.parent, **artifacts)["statistics"]
    return statistics, Contents.of(artifacts["examples"].uri).dataset


@pytest.fixture(scope="module")
def table_statistics(tmp_path_factory):
    path = tmp_path_factory.mktemp("statistics") / "t.parquet"
    make_table().to_parquet(path)
    return run_statistics_gen(path, split_column="part", missing="-200")


def test_categories_are_counted_in_all_rows_and_numbers_are_estimated(table_statistics):
    [split] = load_statistics(table_statistics[0], "train").datasets
    size, bell = (tfdv.get_feature_stats(split, tfdv.FeaturePath([n])) for n in ("size", "bell"))
    counts = {top.value: top.frequency for top in size.string_stats.top_values}
    assert counts == make_table()["size"][:6000].value_counts().to_dict()
    assert split.num_examples == bell.num_stats.common_stats.num_non_missing == 6000
    assert (bell.num_stats.mean, bell.num_stats.std_dev) == pytest.approx((10, 2), abs=0.1)
    [histogram] = bell.num_stats.histograms
    assert sum(bucket.sample_count for bucket in histogram.buckets) == pytest.approx(6000)


def test_tfdv_finds_only_the_value_that_the_training_rows_lack(table_statistics, tmp_path):
    statistics, dataset = table_statistics
    anomalies = read_anomalies(validate(statistics, tmp_path).uri, dataset)
    assert list(anomalies) == ["size"]
    assert "huge" in anomalies["size"]


def test_the_reference_distribution_is_that_of_the_training_rows(table_statistics):
    statistics, dataset = table_statistics
    reference = read_reference(statistics.uri, dataset, {"size": ["small", "large"]})
    columns = {column.name: column for column in reference.columns}
    assert reference.rows == 5000
    assert columns["bell"].edges == pytest.approx([6.71, 8.65, 10, 11.35, 13.29], abs=0.15)
    assert columns["sensor"].shares[histograms.MISSING] == pytest.approx(0.25, abs=0.02)
    assert columns["size"].shares == (0.6, 0.2, 0, 0, 0, 0, 0.2)
    assert columns["note"].shares[histograms.MISSING] == pytest.approx(0.1, abs=0.02)
    assert (columns["seen"].watched, set(columns["seen"].edges)) == (False, {0})

    counts = histograms.count(convert(make_table(), dataset).tensors, reference.columns, dataset)
    for column, shares in zip(reference.columns, histograms.shares_of(counts), strict=True):
        assert not column.watched or column.shares == pytest.approx(shares, abs=0.02)


@pytest.mark.parametrize(("shape", "name"), [((20, 2), "channel 1"), ((120,), "column_119")])
def test_each_column_of_a_shared_tensor_has_its_own_histogram(tmp_path, shape, name):
    x = np.random.default_rng(0).normal(size=(300, *shape))
    np.save(tmp_path / "t.npy", x)
    statistics, dataset = run_statistics_gen(tmp_path / "t.npy")
    reference = read_reference(statistics.uri, dataset, {})
    x[..., -1] += 3
    counts = histograms.count(convert(x, dataset).tensors, reference.columns, dataset)
    drifted = compare(len(x) * histograms.shares_of(counts), reference, dataset)
    assert [column.name for column in drifted] == [name]


@pytest.mark.parametrize("max_shards", [20, 256])
def test_files_that_take_turns_are_all_sampled(tmp_path, monkeypatch, max_shards):
    monkeypatch.setattr(sampling, "MAX_SHARDS", max_shards)
    monkeypatch.setattr(sharding, "SMALL_FILE_BYTES", 0)
    random, folder = np.random.default_rng(0), tmp_path / "sites"
    folder.mkdir()
    for day in range(40):
        cells = random.normal(10 * (day % 2), 1, (20, 2))
        pd.DataFrame(cells, columns=["a", "b"]).assign(part="train").to_parquet(
            folder / f"{day}.parquet"
        )
    rest = pd.DataFrame(random.normal(size=(20, 2)), columns=["a", "b"])
    rest.assign(part=["validation", "test"] * 10).to_parquet(folder / "40.parquet")
    examples = run_example_gen(folder, tmp_path, split_column="part")["examples"].uri
    assert len(files.shards(examples, "train")) == 40
    assert 0.25 < np.mean(read_sample(examples, "train")["a"] > 5) < 0.75


def test_the_reference_says_nothing_of_a_sparse_columns_largest_value(tmp_path):
    def reference(largest):
        path = tmp_path / str(largest) / "t.parquet"
        path.parent.mkdir()
        table = make_table()[["bell", "part"]].assign(sparse=0.0)[4000:]
        table.loc[4001, "sparse"] = largest
        table.to_parquet(path)
        statistics, dataset = run_statistics_gen(path, split_column="part")
        return read_reference(statistics.uri, dataset, {})

    assert "sparse" in [column.name for column in reference(1.5).columns]
    assert reference(98765.4) == reference(4321.5)

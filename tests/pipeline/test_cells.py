"""Filling, explaining and drawing a table's cells, with models that a whole run pushed."""

import numpy as np
import pandas as pd
import pytest

from diabolo import pipeline, serving
from diabolo.schemas.errors import InputError
from support.commands import invoke
from support.runs import SENTINEL, mixed_table


def people(count, seed=0):
    random = np.random.default_rng(seed)
    a, seconds = random.normal(size=count), 1.7e9 + random.integers(0, 3e6, count)
    return pd.DataFrame(
        {
            "a": a,
            "b": (a**2).round(2),
            "age": random.integers(18, 80, count),
            "kids": random.poisson(0.7, count),
            "owner": (a > 0).astype(int),
            "size": np.where(abs(a) > 1, "large", "small"),
            "at": pd.to_datetime(seconds, unit="s", utc=True).tz_convert("Asia/Tokyo"),
        }
    )


def test_any_model_of_a_table_fills_its_holes(table_run):
    table = mixed_table(200, seed=1)
    holes = table.isna() | table.isin([SENTINEL, ""])
    with serving.load(table_run.workspace) as model:
        filled = model.impute(table)
    pd.testing.assert_frame_equal(filled.mask(holes), table.mask(holes), check_exact=True)
    assert not (filled.isna() | filled.isin([SENTINEL, ""])).any(axis=None)
    assert filled["length"].between(35, 45).all()


def test_a_reason_has_its_values_and_an_unseen_category_is_named(table_run):
    table = mixed_table(2, seed=1).assign(island=["Dream", "Atlantis"])
    table.loc[0, "depth"] = 25.5
    with serving.load(table_run.workspace) as model:
        first, second = model.score(table).to_dict("records")
        expected = model.impute(table.assign(depth=np.nan))["depth"][0]
    assert (first["reason_1"], first["actual_1"], first["note"]) == ("depth", "25.5", "")
    assert float(first["expected_1"]) == expected
    [rank] = [rank for rank in (1, 2, 3) if second[f"reason_{rank}"] == "island"]
    assert second[f"actual_{rank}"] == "Atlantis"
    assert second[f"expected_{rank}"] in ("Dream", "Biscoe")
    assert second["note"] == "rare or unseen category in island"


@pytest.mark.slow
def test_samples_can_occur_and_holes_are_filled_far_better_than_by_regression(tmp_path):
    table = people(1000)
    result = pipeline.run(table, goal="impute", workspace=tmp_path, epochs=75)
    [comparison] = result.verdict.comparisons
    assert (comparison.rival, result.verdict.replaced) == ("regression through PCA", None)
    assert comparison.worse_by < -0.1

    assert invoke("sample", "-n", 1000, "-o", tmp_path / "s.csv", "-w", tmp_path).status == 0
    samples = pd.read_csv(tmp_path / "s.csv")
    for name in ("age", "kids", "owner", "size"):
        assert set(samples[name]) <= set(table[name])
    assert samples["b"].equals(samples["b"].round(2).clip(0))
    assert samples["at"].str.contains(r"\+09:?00$").all()
    assert np.mean(samples["owner"] == (samples["a"] > 0)) > 0.9


@pytest.mark.slow
def test_a_wide_table_is_filled_by_the_baseline_and_so_passes(tmp_path):
    random = np.random.default_rng(0)
    x = (
        random.normal(size=(400, 4)) @ random.normal(size=(4, 120))
        + random.normal(size=(400, 120)) / 10
    )
    assert pipeline.run(x[:350], goal="impute", workspace=tmp_path, epochs=1).blessed
    holes = random.random((50, 120)) < 0.3
    with serving.load(tmp_path) as model:
        filled = model.impute(np.where(holes, np.nan, x[350:]))
    np.testing.assert_array_equal(filled[~holes], x[350:][~holes], strict=True)
    assert abs(filled - x[350:])[holes].mean() < 0.15


@pytest.mark.slow
def test_a_model_of_images_says_that_it_cannot_impute(kind_runs):
    run = kind_runs["image"]
    with serving.load(run.workspace) as model, pytest.raises(InputError, match="of a table"):
        model.impute(run.data)

"""The bodies that change what a model takes, through the pipeline to their signatures."""

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf

from benchmarks.support.made_up import ratings, waves
from diabolo import pipeline, serving
from diabolo.serving.errors import ServingError
from diabolo.serving.saved_model import SavedModel
from support.serving import Server

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:These rows differ")]


def long_table(steps):
    walk, step = np.nonzero(np.isfinite(steps).all(axis=2))
    return pd.DataFrame({"walk": walk, "u": steps[walk, step, 0], "v": 9 + steps[walk, step, 1]})


def test_recursive_takes_sequences_of_any_length(tmp_path):
    long_table(waves(400, 4, 10)).to_csv(tmp_path / "walks.csv", index=False)
    options = {"sequence": "walk", "model": "unfolding", "code_size": 4, "epochs": 20}
    result = pipeline.run(tmp_path / "walks.csv", workspace=tmp_path, **options)
    assert [(c.rival, c.lost) for c in result.verdict.comparisons] == [("folded PCA", False)]

    steps = waves(6, 3, 500)
    steps[0, 7:] = np.nan
    table = long_table(steps)
    with Server("-w", tmp_path) as server, serving.Client(server.address) as model:
        code, back = model.encode(table), model.reconstruct(table)
        np.testing.assert_allclose(model.encode(table[table.walk == 0]), code[:1], atol=1e-4)
        assert len(back) == len(table) and np.isfinite(back[["u", "v"]]).all(axis=None)
        ends = [t.groupby(t.columns[0]).tail(2)[["u", "v"]].to_numpy() for t in (table, back)]
        assert np.abs(ends[0] - ends[1]).mean() < 0.5
        decoded = model.decode(code, table.groupby("walk").size().to_numpy())
        np.testing.assert_allclose(decoded[["u", "v"]], back[["u", "v"]], atol=1e-3)
        assert model.hash(table).shape == (6, 2)

        spiked = table.copy()
        spiked.loc[spiked.index[spiked.walk == 2][5], "v"] = 100
        before, after = model.score(table), model.score(spiked)
        assert after.is_anomaly[2] and after.score[2] > 2 * before.score[2]

    saved = SavedModel(tmp_path / "serving" / "model" / "1")
    short = waves(5, 3, 10) + np.float32([0, 9])
    raw = {"x": short, "length": np.isfinite(short[..., 0]).sum(axis=1)}
    as_a_row = saved.predict("answer_transformed", saved.predict("transform", {"x": short}))
    for signature, name in [("encode", "code"), ("score", "score"), ("score", "p_value")]:
        np.testing.assert_allclose(saved.predict(signature, raw)[name], as_a_row[name], atol=1e-3)
    example = tf.train.Example()
    example.features.feature["x"].float_list.value.extend(
        table[table.walk == 1][["u", "v"]].to_numpy().ravel()
    )
    examples = np.array([example.SerializeToString()], object)
    answer = saved.predict("serving_default", {"examples": examples})
    np.testing.assert_allclose(answer["code"], code[1:2], atol=1e-4)
    with pytest.raises(ServingError, match="at most 100000"):
        saved.predict("decode", {"code": code[:1], "length": np.array([2**40])})


def test_dual_takes_a_ratings_table_and_fills_in_its_cells(tmp_path):
    user, film, value = ratings(200, 150, 9000)
    table = pd.DataFrame({"userId": user + 1, "film": [f"film {n}" for n in film]})
    table = table.assign(stars=(3 + value).round(2), timestamp=1_600_000_000 + 977 * user)
    table[500:].to_csv(tmp_path / "ratings.csv", index=False)
    result = pipeline.run(tmp_path / "ratings.csv", workspace=tmp_path, model="dual", epochs=150)
    [comparison] = result.verdict.comparisons
    assert (comparison.rival, result.blessed) == ("truncated SVD", True)
    assert result.squared_error.pca == pytest.approx(comparison.rival_loss)

    held_out = table[:500]
    with Server("-w", tmp_path) as server, serving.Client(server.address) as model:
        filled = model.reconstruct(held_out.assign(stars=np.nan))
        assert filled.film.equals(held_out.film)
        assert np.square(filled.stars - held_out.stars).mean() < held_out.stars.var() / 2

        stranger = model.reconstruct(held_out[:1].assign(userId=10**6, film="new"))
        assert (stranger.film[0], stranger.stars[0]) == ("new", pytest.approx(3, abs=0.7))
        wrong = model.score(held_out.assign(stars=held_out.stars + 6))
        assert wrong.is_anomaly.mean() > 0.9 > 0.1 > model.score(held_out).is_anomaly.mean()

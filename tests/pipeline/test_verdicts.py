"""What a verdict promises and how the summary words it, in whole runs."""

import warnings

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from benchmarks.support import kinds
from diabolo import pipeline, serving
from diabolo.cli.main import app
from diabolo.pipeline.history.runs import lineage
from diabolo.schemas.errors import InputError
from diabolo.serving.saved_model import SavedModel
from diabolo.storage.workspace import Workspace
from support.runs import contents

pytestmark = pytest.mark.slow


def summary(table, folder, *options):
    table.to_csv(folder / "t.csv", index=False)
    done = CliRunner().invoke(app, ["run", str(folder / "t.csv"), "-w", str(folder), *options])
    assert done.exit_code == 0, done.output
    return done.stdout


def test_a_detector_does_not_flag_the_future(tmp_path):
    z = np.random.default_rng(0).normal(size=(10_000, 2))
    at = pd.date_range("2024-01-01", periods=len(z), freq="60min")
    table = pd.DataFrame({"a": z[:, 0], "b": z.sum(axis=1), "c": z[:, 1] ** 2, "at": at})
    said = summary(table[:2000], tmp_path, "--goal", "detect")
    assert "Gate     ROC-AUC: 0." in said
    assert "made up" in said
    model, future = serving.load(tmp_path), table[2000:]
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        flagged = model.score(future).is_anomaly
    assert max(flagged.mean(), flagged[-2000:].mean()) < 0.025
    pd.testing.assert_series_equal(model.reconstruct(future)["at"], future["at"])
    drawn = model.sample(300)["at"]
    assert at[0] <= drawn.min() < at[300] < at[1700] < drawn.max() <= at[2000]


def misleading(random):
    """Its test rows lack the curve that the others have, so a network loses to PCA on them."""
    u, v = random.uniform(-1, 1, (2, 1200))
    x = kinds.curved(u, v, random)
    centred = x - x.mean(axis=0)
    leading = np.linalg.svd(centred / x.std(axis=0), full_matrices=False)[2][:2]
    x[1000:] = x.mean(axis=0) + x.std(axis=0) * (random.normal(size=(200, 2)) @ leading)
    x[1000:] += random.normal(0, 0.05, (200, 7))
    return kinds.table(x).assign(split=["train"] * 1000 + ["test"] * 200)


def test_the_default_model_falls_back_to_pca_and_says_so(tmp_path):
    said = summary(misleading(np.random.default_rng(0)), tmp_path, "--code-size", "2")
    assert "The model is just PCA: the trained network did not beat that" in said
    assert "for PCA: level" in said
    assert "worse" not in said
    run = lineage(Workspace(tmp_path), "model").made_by
    assert run.verdict.replaced.lost
    assert run.verdict.squared_error.model == pytest.approx(run.verdict.squared_error.pca, 1e-4)
    assert "is just PCA" in run.report.read_text()


def test_a_model_that_was_asked_for_is_refused_instead(tmp_path):
    rows = misleading(np.random.default_rng(0))
    result = pipeline.run(rows, workspace=tmp_path, code_size=2, model="deep")
    assert (result.version, result.verdict.replaced) == (None, None)


def test_denoising_is_gated_at_the_level_that_was_set(tmp_path):
    rows = kinds.table(np.random.default_rng(0).normal(size=(3000, 1)) * np.ones(4))
    given = {"goal": "denoise", "code_size": 1, "epochs": 1, "corruption": {"level": 1.5}}
    verdict = pipeline.run(rows, workspace=tmp_path, **given).verdict
    # The rows lie on a line, so all that PCA leaves is the noise along it.
    assert verdict.comparisons[0].rival_loss == pytest.approx(1.5**2, rel=0.25)
    assert verdict.basis == "the noise has level 1.5"


def test_nothing_to_learn_is_refused(tmp_path):
    rows = pd.DataFrame({"name": [f"n{number}" for number in range(200)]})
    with pytest.raises(InputError, match="nothing to learn from 'name'"):
        pipeline.run(rows, workspace=tmp_path, categories="name")


def test_addresses_are_neither_inputs_nor_handed_out(tmp_path):
    people = np.random.default_rng(0).integers(0, 40, 600)
    rows = kinds.surface(600, np.random.default_rng(0))
    rows = rows.assign(contact=[f"user{n}@example.org" for n in people], phone=5550100200 + people)
    result = pipeline.run(rows, workspace=tmp_path, goal="denoise", categories="phone", epochs=1)
    assert [column.name for column in result.skipped] == ["contact"]
    folder = tmp_path / "serving" / "model" / "1"
    assert not any(b"example.org" in content for content in contents(folder).values())
    [told] = SavedModel(folder).predict("describe", {"request": np.array([""], object)})["manifest"]
    assert b"55501002" not in told

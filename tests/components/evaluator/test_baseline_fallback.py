"""The Evaluator exports the baseline in place of a default model that lost to it."""

import numpy as np
import pytest

from benchmarks.support import kinds
from diabolo.components.artifacts.blessing import read_verdict
from diabolo.components.artifacts.exported_model import serving_folder
from diabolo.components.evaluator import baseline_fallback
from diabolo.schemas.model_options import ModelOptions
from diabolo.schemas.results.verdict import Comparison, Verdict
from diabolo.storage.versions import read_manifest
from support.components import run_data_steps, run_trainer
from support.evaluated import run_evaluator


@pytest.mark.parametrize(
    ("options", "measure", "worse_by", "is_needed"),
    [
        ({}, "squared error", 0.002, True),
        ({}, "squared error", 0.00001, False),
        ({"model": "sparse"}, "squared error", 0.5, False),
        ({"goal": "detect"}, "ROC-AUC", 0.002, False),
        ({"goal": "detect", "corruption": {"level": 0.3}}, "ROC-AUC", 0.5, True),
        ({"corruption": {"kind": "gaussian"}}, "squared error", 0.5, False),
    ],
)
def test_only_a_default_model_that_did_worse_is_replaced(options, measure, worse_by, is_needed):
    against = Comparison.model_construct(worse_by=worse_by, lost=worse_by > 0.1)
    verdict = Verdict.model_construct(measure=measure, comparisons=(against,))
    assert baseline_fallback.is_needed(verdict, ModelOptions(**options)) == is_needed


@pytest.fixture(scope="module")
def data_steps(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fallback")
    rows = kinds.table(np.random.default_rng(0).normal(size=(1500, 12)) * np.arange(1, 13))
    rows.to_csv(folder / "t.csv", index=False)
    return run_data_steps(folder / "t.csv", folder)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("goal", "baseline"),
    [
        ("hash", "ITQ"),
        ("detect", "the Mahalanobis distance"),
        ("denoise", "PCA"),
        ("generate", "probabilistic PCA"),
    ],
)
def test_each_goals_fallback_passes_the_gate(data_steps, tmp_path, monkeypatch, goal, baseline):
    monkeypatch.setattr(baseline_fallback, "is_needed", lambda *_: True)
    options = {"goal": goal, "bits": 8, "epochs": 1}
    trained = data_steps | run_trainer(data_steps, tmp_path, **options)
    outputs = run_evaluator(trained, tmp_path, options)
    verdict = read_verdict(outputs["blessing"].uri)
    [against] = verdict.comparisons
    assert (verdict.blessed, against.rival) == (True, baseline)
    assert read_manifest(serving_folder(outputs["model"].uri)).model.is_baseline
    assert against.worse_by < 1e-3 and (goal == "generate" or against.is_level)

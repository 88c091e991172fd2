"""`diabolo evaluate`, against figures worked out from the model's own answers."""

import json

import numpy as np
import pytest
from sklearn.metrics import f1_score, roc_auc_score

from diabolo import pipeline, readers, serving
from diabolo.components.artifacts.predictors import SavedModelPredictor
from diabolo.pipeline.history.cleaning import clean
from support.commands import invoke
from support.runs import mixed_table


def test_it_gives_the_gates_figures_and_uses_the_labels(table_run, tmp_path):
    mixed_table(300, seed=1).rename(columns={"label": "kind"}).to_csv(
        tmp_path / "new.csv", index=False
    )
    done = invoke(
        "evaluate", tmp_path / "new.csv", "--label=kind", "-w", table_run.workspace, "--json"
    )
    result = json.loads(done.stdout)
    assert (done.status, result["rows"], result["version"]) == (0, 300, 1)
    model = SavedModelPredictor(table_run.workspace / "serving/model/1")
    x = model.transform(readers.convert(mixed_table(300, seed=1), model.layout.dataset).tensors)
    error = np.nansum(np.square(x - model.predict(x)["reconstruction"]), axis=1).mean()
    assert result["squared_error"]["model"] == pytest.approx(error, rel=1e-3)
    assert result["squared_error"]["pca"] == pytest.approx(
        table_run.result["squared_error"]["pca"], 0.3
    )
    own, by_labels = result["measures"]
    assert own["comparisons"][0]["figures"] == pytest.approx(list(result["squared_error"].values()))
    assert by_labels["measure"] == "share of neighbours in the same class"
    assert 0.7 < min(by_labels["comparisons"][0]["figures"]) < 1


@pytest.mark.parametrize(
    ("option", "message"),
    [("--label=species", "not a column"), ("--label=depth", "is an input"), ("--normal=z", "'a'")],
)
def test_a_label_that_cannot_be_used_is_refused(table_run, option, message):
    done = invoke("evaluate", table_run.data, option, "-w", table_run.workspace)
    assert done.status == 2
    assert message in done.stderr


def test_a_cleaned_workspace_says_how_to_get_the_baselines_back(table_run, workspace_copy):
    clean(workspace_copy)
    done = invoke("evaluate", table_run.data, "-w", workspace_copy.root)
    assert done.status == 2
    assert "Repeat the model's `diabolo run`" in done.stderr


@pytest.mark.slow
def test_a_detector_is_measured_on_all_labelled_rows_though_most_are_anomalies(tmp_path):
    columns = ["Body Mass (g)", "depth", "size"]
    pipeline.run(mixed_table(500)[columns], goal="detect", clean=True, workspace=tmp_path, epochs=3)
    new, is_anomaly = mixed_table(6000, seed=1)[columns], np.arange(6000) % 3 > 0
    new["depth"] += 1.5 * is_anomaly
    result = pipeline.evaluate(new.assign(bad=is_anomaly), label="bad", workspace=tmp_path)
    with serving.load(tmp_path) as model:
        scores = model.score(new)
    [measured] = result.measures
    assert measured.rows == 6000
    auc = roc_auc_score(is_anomaly, scores["score"])
    assert measured.comparisons[0].figures[0] == pytest.approx(auc, abs=1e-4)
    assert result.alarms.f1 == pytest.approx(f1_score(is_anomaly, scores["is_anomaly"]), abs=1e-3)

"""Where users of other detectors get hurt, through whole runs with the default settings."""

import numpy as np
import pandas as pd
import pytest

from diabolo import pipeline
from diabolo.serving import load

pytestmark = pytest.mark.slow


def scores_of(fresh, training, workspace, **options):
    assert pipeline.run(training, goal="detect", workspace=workspace, **options).blessed
    with load(workspace) as model:
        return model.score(fresh)


def test_fresh_clean_rows_are_flagged_at_the_false_alarm_rate(tmp_path):
    training, fresh = np.random.default_rng(0).normal(size=(2, 5000, 10))
    assert 0.004 < scores_of(fresh, training, tmp_path)["is_anomaly"].mean() < 0.02


def test_the_centre_of_a_ring_is_flagged_though_the_code_can_copy_it(tmp_path):
    random = np.random.default_rng(0)
    angles = random.uniform(0, 2 * np.pi, 2000)
    ring = np.c_[np.cos(angles), np.sin(angles)] + random.normal(0, 0.05, (2000, 2))
    scores = scores_of(np.array([[0.0, 0], [1, 0]]), ring, tmp_path, code_size=2)
    assert scores["is_anomaly"].tolist() == [True, False]


def test_the_first_reason_names_the_shifted_column(tmp_path):
    random = np.random.default_rng(0)
    x = random.normal(size=(2000, 1)) + random.normal(0, 0.3, (2000, 10))
    table = pd.DataFrame(x).add_prefix("sensor_")
    table.loc[:19, "sensor_6"] += 4
    scores = scores_of(table[:20], table, tmp_path)
    assert (scores["reason_1"] == "sensor_6").all()


def test_broken_rows_are_flagged_with_their_reason(tmp_path):
    x = np.random.default_rng(0).normal(size=(300, 4)).round(3)
    table = pd.DataFrame(x, columns=list("abcd"))
    (tmp_path / "new.csv").write_text("a,b,c,d\ninf,0,0,0\n0,1e39,0,0\n,,,0\n-,0,0,0\n0,0,-inf,0\n")
    pipeline.run(table, workspace=tmp_path / "workspace", epochs=1, missing="-inf")
    with load(tmp_path / "workspace") as model:
        scores = model.score(tmp_path / "new.csv")
    assert scores["is_anomaly"].tolist() == [True, True, True, False, False]
    assert scores["reason_1"][:3].tolist() == ["a", "b", "empty cells"]
    assert scores["actual_1"][0] == np.inf


def test_a_few_labels_leave_the_other_rows_to_train_and_the_report_is_of_scores(tmp_path):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(600, 3)), columns=["a", "b", "<i>c"]).assign(label="")
    table.loc[:19, "label"], table.loc[20:34, "label"] = "fine", "fraud"
    table.loc[20:49, "<i>c"] += 7
    options = {"label": "label", "normal": "fine", "epochs": 3, "false_alarm_rate": 0.03}
    result = pipeline.run(table, goal="detect", workspace=tmp_path, **options)
    assert result.rows["train"] > 400
    with load(tmp_path) as model:
        flagged = model.score(table)["is_anomaly"]
    assert flagged[35:50].all()
    assert flagged[50:].mean() < 0.07
    page = result.report.read_text()
    assert all(words in page for words in ("Other thresholds", "First reasons", "3%", "&lt;i&gt;c"))
    assert not any(words in page for words in ("Map of the codes", "<td><i>c", "<th><i>c"))

import shutil

import numpy as np
import pandas as pd
import pytest

from diabolo import pipeline, serving
from diabolo.schemas.errors import InputError
from support.browser import chromium, opened
from support.series import fleet, rows_from


def hourly_wave(points, seed):
    noise = np.random.default_rng(seed).normal(0, 0.05, points)
    times = pd.date_range("2024-01-01", periods=points, freq="60min")
    return pd.DataFrame({"time": times, "load": np.sin(np.arange(points) * np.pi / 12) + noise})


def test_the_report_draws_each_sensor_and_the_score_with_a_legend(monitor_workspace):
    [report] = monitor_workspace.rglob("report.html")
    with chromium() as browser, opened(browser, report) as (page, troubles):
        first = page.locator("#goal .chart").first
        legend = first.locator(".legendtext").all_text_contents()
        titles = first.locator("[class^=g-y][class$=title]").all_text_contents()
        assert page.locator("#goal .chart").count() == 3
    assert {"actual", "expected", "score", "threshold", "test rows"} <= set(legend)
    assert (titles, troubles) == (["cpu", "load", "score"], [])


def test_evaluate_measures_a_monitor_on_labelled_events(monitor_workspace):
    table = fleet(7, first_day=21).assign(fault=0)
    for day in range(23, 29):
        rows = rows_from(table, "web", f"2024-01-{day} 02:00", 8)
        table.loc[rows, ["load", "fault"]] += [0.5, 1]
    [measured] = pipeline.evaluate(table, label="fault", workspace=monitor_workspace).measures
    ours, baseline = measured.comparisons[0].figures
    assert "48 labelled test rows, in 6 events" in measured.basis
    assert ours > max(baseline, 0.9)


def test_a_run_without_the_goal_does_not_replace_a_monitor(monitor_workspace, tmp_path):
    workspace = shutil.copytree(monitor_workspace, tmp_path / "copy")
    with pytest.raises(InputError, match="served as a monitor"):
        pipeline.run(fleet(21), workspace=workspace)


@pytest.mark.slow
def test_a_retrain_is_held_against_the_served_monitor(monitor_workspace, tmp_path):
    workspace = shutil.copytree(monitor_workspace, tmp_path / "copy")
    monitor = serving.Monitor(serving.load(workspace))
    table = pd.concat([fleet(21), fleet(7, 21)], ignore_index=True)
    result = pipeline.run(table, goal="monitor", epochs=3, workspace=workspace, sequence="host")
    assert (result.version, result.verdict.comparisons[-1].rival) == (2, "version 1")
    monitor.save(tmp_path / "state")
    with pytest.warns(serving.NewVersionWarning):
        serving.Monitor(serving.load(workspace)).restore(tmp_path / "state")


@pytest.mark.slow
@pytest.mark.parametrize("body", ["lstm", "conv"])
def test_each_body_finds_a_missing_beat_of_a_machines_cycle(body, tmp_path):
    beats = 10.0 * (np.arange(3000) % 45 < 3)
    table = pd.DataFrame({"force": beats + np.random.default_rng(0).normal(0, 0.3, 3000)})
    result = pipeline.run(table[:2000], goal="monitor", model=body, epochs=5, workspace=tmp_path)
    assert (result.blessed, result.model.presets) == (True, (body,))
    table.loc[2700:2702, "force"] -= 10
    is_anomaly = serving.load(tmp_path).score(table[2000:]).is_anomaly
    assert is_anomaly[2700]
    assert is_anomaly[:700].mean() < 0.01


@pytest.mark.slow
def test_long_windows_are_not_stored(tmp_path):
    table = hourly_wave(12_000, seed=0)
    pipeline.run(table, window=1000, order_by="time", epochs=1, model="linear", workspace=tmp_path)
    steps = ("ExampleGen", "Transform/transformed")
    files = [path for step in steps for path in (tmp_path / "artifacts" / step).rglob("*")]
    assert 0 < sum(path.stat().st_size for path in files if path.is_file()) < 500_000


@pytest.mark.slow
def test_windows_keep_their_false_alarm_rate(tmp_path):
    table = hourly_wave(21_800, seed=11)
    options = {"window": 24, "order_by": "time", "goal": "detect", "epochs": 5, "force": True}
    pipeline.run(table[:1800], workspace=tmp_path, **options)
    assert 0.001 < serving.load(tmp_path).score(table[1800:]).is_anomaly.mean() < 0.02

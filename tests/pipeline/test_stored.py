"""What each release stored still opens, whole, in another place than it was made in."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from diabolo import pipeline
from diabolo.cli.main import app
from diabolo.pipeline.history.cleaning import clean
from diabolo.pipeline.history.rollback import rollback
from diabolo.pipeline.history.runs import lineage, runs
from diabolo.storage.workspace import Workspace

STORED = Path(__file__).parents[1] / "stored"


@pytest.fixture(params=["0.1.0", "0.2.0", "0.3.0", "0.4.0", "0.5.0"])
def workspace(request, tmp_path, monkeypatch):
    shutil.unpack_archive(STORED / f"{request.param}.tar.xz", tmp_path)
    monkeypatch.chdir(tmp_path)
    return Workspace(tmp_path / "workspace")


@pytest.mark.parametrize(
    ("command", "answers"),
    [("encode", "codes.csv"), ("score", "scores.csv"), ("search -k 3", "matches.csv")],
)
def test_it_gives_the_answers_that_it_gave(workspace, command, answers):
    done = CliRunner().invoke(app, f"{command} table.csv -w workspace -o now.csv")
    assert done.exit_code == 0, done.output
    pd.testing.assert_frame_equal(pd.read_csv("now.csv"), pd.read_csv(answers), atol=1e-4)


def test_a_monitor_gives_the_answers_that_it_gave(tmp_path, monkeypatch):
    shutil.unpack_archive(STORED / "0.5.0.tar.xz", tmp_path)
    monkeypatch.chdir(tmp_path)
    done = CliRunner().invoke(app, "score series.csv -w monitor -o now.csv")
    assert done.exit_code == 0, done.output
    now, then = pd.read_csv("now.csv"), pd.read_csv("alarms.csv")
    pd.testing.assert_frame_equal(now, then, atol=1e-3)
    assert now.is_anomaly[285]


def test_its_history_is_whole(workspace):
    assert [(run.version, run.serving) for run in runs(workspace)] == [(2, True), (1, False)]
    assert clean(workspace).bytes > 0
    assert rollback(workspace, "model").restores == 1
    made_by = lineage(workspace, "model").made_by
    assert (made_by.settings["seed"], made_by.model.code_size) == (0, 2)
    assert made_by.report.is_file()


@pytest.mark.slow
def test_a_new_run_is_held_against_its_model(workspace):
    options = {"id": "id", "goal": "detect", "code_size": 2, "bits": 8, "epochs": 3, "force": True}
    result = pipeline.run("table.csv", workspace=workspace.root, **options)
    assert result.version == 3
    assert "version 2" in str(result.verdict.comparisons[-1])
    assert len(list(runs(workspace))) == 3

"""One workspace through a series of runs: the cache, the gate and the versions."""

import json
import os
import shutil

import numpy as np
import pytest
from typer.testing import CliRunner

from diabolo import pipeline
from diabolo.cli.main import app
from diabolo.pipeline.history.runs import runs
from diabolo.schemas.errors import DivergedError, InputError
from diabolo.storage.versions import list_versions
from diabolo.storage.workspace import Workspace
from support.runs import DATA_STEPS, mixed_table

COLUMNS = ["Body Mass (g)", "length", "depth", "size"]


def test_a_workspace_through_its_life(tmp_path):
    data, workspace = tmp_path / "table.csv", tmp_path / "my wörk space #1"
    base = workspace / "serving" / "model"
    table = mixed_table()[COLUMNS]
    table.to_csv(data, index=False)

    def run(**options):
        return pipeline.run(data, workspace=workspace, **{"code_size": 2, "epochs": 60} | options)

    first = run()
    assert (first.blessed, first.version, first.pushed, first.cached) == (True, 1, True, ())

    again = run()
    assert (again.version, again.pushed, again.cached) == (1, False, tuple(first.seconds))
    assert (again.verdict, again.report) == (first.verdict, first.report)
    listed = [(entry.run, entry.pushed, entry.version) for entry in runs(Workspace(workspace))]
    assert listed == [(again.run, False, 1), (first.run, True, 1)]

    shutil.rmtree(base)
    restored = run()
    assert (restored.version, restored.pushed) == (1, True)
    assert set(restored.cached) >= {*DATA_STEPS, "Trainer", "Evaluator"}

    with pytest.raises(DivergedError, match="reconstruction"):
        run(learning_rate=1e30, optimizer="sgd")
    assert list(list_versions(base)) == [1]

    # A change that keeps the file's size and time, and moves the units that the gate measures in.
    before = data.stat()
    data.write_text(data.read_text().replace("\n3", "\n4", 1))
    os.utime(data, ns=(before.st_atime_ns, before.st_mtime_ns))
    command = ["run", str(data), "-w", str(workspace), "--code-size", "2", "--model", "linear"]
    refused = CliRunner().invoke(app, [*command, "--json"])
    result = json.loads(refused.stdout)
    assert (refused.exit_code, result["blessed"], result["version"]) == (3, False, None)
    assert result["cached"] == []
    assert "for version 1" in refused.stderr
    assert "worse" in refused.stderr
    assert list(list_versions(base)) == [1]

    forced = CliRunner().invoke(app, [*command, "--force"])
    assert forced.exit_code == 0
    assert "refused, but forced" in forced.stdout
    assert json.loads((base / "2" / "assets.extra" / "push.json").read_text())["forced"]

    table.assign(extra=np.arange(len(table)) % 7).to_csv(data, index=False)
    with pytest.raises(InputError, match="adds 'extra'"):
        run()
    assert list(list_versions(base)) == [1, 2]

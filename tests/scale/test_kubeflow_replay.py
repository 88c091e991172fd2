"""The compiled pipeline, run task by task as Kubeflow would run it."""

import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from diabolo import pipeline, serving
from diabolo.kubeflow.run_parameters import run_parameters
from diabolo.kubeflow.submitting import PipelineFile
from diabolo.pipeline.digests import FOLDERS
from diabolo.storage.versions import list_versions
from support.kubeflow import written
from support.replay import Cluster
from support.runs import DATA_STEPS, diabolo, mixed_table

TEMPLATE_LIKE = "cost $$ {{$}} $(HOME)"
OPTIONS = ["--code-size", "2", "--epochs", "60", "--ignore", TEMPLATE_LIKE]


def succeeded(outcomes):
    for name, outcome in outcomes.items():
        assert outcome.status == 0, f"{name}: {outcome.log[-5000:]}"
    return outcomes


@pytest.fixture(scope="module")
def replay(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kubeflow")
    data, workspace, file = folder / "table.csv", folder / "volume", folder / "pipeline.yaml"
    # Compiled while there is neither data nor a served version.
    written("compile", data, file, "-w", workspace, *OPTIONS)
    table = mixed_table()[["Body Mass (g)", "length", "depth", "size", "sensor"]]
    table = table.rename(columns={"sensor": TEMPLATE_LIKE})
    table.to_csv(data, index=False)
    cluster = Cluster(folder)
    first = succeeded(cluster.run(file))
    made = {"workspace": workspace, "base": workspace / "serving" / "model", "first": first}
    return SimpleNamespace(cluster=cluster, file=file, data=data, table=table, **made)


def prepare(replay, environment=None, **parameters):
    """Runs only the first task, and then follows the cache as far as it goes."""
    given = {name: str(value) for name, value in parameters.items()}
    return replay.cluster.run(replay.file, given, only=["Prepare"], environment=environment)


def cached(outcomes):
    return [name for name, outcome in outcomes.items() if outcome.cached]


def test_it_pushes_the_model_that_a_local_run_does(replay, tmp_path):
    assert list(list_versions(replay.base)) == [1]
    assert f"1, pushed to {replay.base / '1'}" in replay.first["Outcome"].log
    report = replay.cluster.stored(replay.first["Reporter"].artifacts["report"]["uri"])
    assert "Body Mass (g)" in (report / "report.html").read_text()

    local = diabolo("run", replay.data, "-w", tmp_path, *OPTIONS)
    assert local.returncode == 0, local.stderr
    there, here = (serving.load(w).encode(replay.table) for w in (replay.workspace, tmp_path))
    assert there.std(axis=0).min() > 0.01
    np.testing.assert_allclose(there, here, atol=1e-5)


def test_a_worse_model_is_refused(replay):
    worse = run_parameters(PipelineFile.read(replay.file).changed(None, ["model=linear"]))
    second = replay.cluster.run(replay.file, worse)
    last = second.pop("Outcome", None)
    assert cached(succeeded(second)) == DATA_STEPS
    assert last.status == 3
    assert "The gate refused" in last.log
    assert "for version 1" in last.log
    assert list(list_versions(replay.base)) == [1]


def test_an_unchanged_run_is_cached_up_to_the_push(replay):
    assert cached(succeeded(prepare(replay))) == [*DATA_STEPS, "Trainer", "Evaluator"]


def test_the_cache_follows_the_data(replay, tmp_path):
    replay.table.head(500).to_csv(tmp_path / "other.csv", index=False)
    assert cached(succeeded(prepare(replay, data=tmp_path / "other.csv"))) == []

    # What a schedule meets: the same parameters, and a file that even kept its size and time.
    text, before = replay.data.read_text(), replay.data.stat()
    try:
        replay.data.write_text(text.replace("\n3", "\n4", 1))
        os.utime(replay.data, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert cached(succeeded(prepare(replay))) == []
    finally:
        replay.data.write_text(text)


def test_the_cache_follows_the_code_under_an_unchanged_image_name(replay, tmp_path):
    for folder in (*FOLDERS, "kubeflow"):
        shutil.copytree(Path(pipeline.__file__).parents[1] / folder, tmp_path / "diabolo" / folder)
    image = {"PYTHONPATH": str(tmp_path)}
    assert "Trainer" in cached(succeeded(prepare(replay, image)))
    with (tmp_path / "diabolo" / "models" / "__init__.py").open("a") as source:
        source.write("EDITED = True\n")
    assert cached(succeeded(prepare(replay, image))) == []


def test_data_with_other_features_fails_the_first_task(replay, tmp_path):
    replay.table.assign(extra=np.arange(600) % 7).to_csv(tmp_path / "wider.csv", index=False)
    [first] = prepare(replay, data=tmp_path / "wider.csv").values()
    assert first.status == 2
    assert "adds 'extra'" in first.log
    assert "Traceback" not in first.log

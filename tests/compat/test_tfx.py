import sys

import pytest
from tfx.dsl.io import fileio
from tfx.v1.dsl import Pipeline
from tfx.v1.orchestration.metadata import sqlite_metadata_connection_config
from tfx.v1.types.standard_artifacts import Model

from diabolo.compat.tfx import CompiledPipeline
from diabolo.components.dsl import Input, Output, component
from diabolo.pipeline.history.metadata import steps_of
from diabolo.storage.workspace import Workspace

seen = {}


@component
def First(model: Output[Model]) -> None:
    seen["file system"] = fileio._get_filesystem("s3://bucket/key")
    seen["arguments"] = sys.argv[1:]


@component
def Second(model: Input[Model], copy: Output[Model]) -> None:
    seen["input"] = model.uri


@pytest.fixture
def compiled(tmp_path):
    def compiled(run_id):
        first = First()
        connection = sqlite_metadata_connection_config(str(Workspace(tmp_path).metadata))
        components = [Second(model=first.outputs["model"]), first]
        pipeline = Pipeline("test", "unused", connection, components)
        return CompiledPipeline(pipeline, run_id, str(tmp_path / "root"))

    return compiled


def test_components_run_one_at_a_time_as_parts_of_a_named_run(compiled, tmp_path):
    for run_id in ("a", "b"):
        pipeline = compiled(run_id)
        assert pipeline.components == ["First", "Second"]
        pipeline.run("First")
        assert list(steps_of(Workspace(tmp_path), run_id)) == ["First"]
        pipeline.run("Second", use_cache=False)
    steps = steps_of(Workspace(tmp_path), "b")
    assert (steps["First"].cached, steps["Second"].cached) == (True, False)
    assert seen["input"] == str(tmp_path / "root/First/model/1")


def test_the_stores_and_the_arguments_change_only_while_a_component_runs(compiled, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["program", "-v"])
    before = fileio._get_filesystem("s3://bucket/key")
    compiled("a").run("First")
    assert (seen["file system"].__module__, seen["arguments"]) == ("diabolo.compat.tfx", [])
    assert fileio._get_filesystem("s3://bucket/key") is before
    assert sys.argv == ["program", "-v"]

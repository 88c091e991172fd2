"""The data steps and the gate on other Beam engines, beside a run in one process."""

import os
import shutil
import socket
from contextlib import ExitStack
from types import SimpleNamespace

import apache_beam as beam
import numpy as np
import pytest
from apache_beam.portability.api import beam_job_api_pb2 as job_api
from apache_beam.runners.portability.local_job_service import LocalJobServicer
from tensorflow_data_validation import load_stats_binary

from diabolo import pipeline
from diabolo.compat import beam_workers
from diabolo.compat.beam_options import beam_arguments
from diabolo.components.artifacts import files
from diabolo.components.artifacts.pca import read_pca
from diabolo.components.artifacts.transform_graph import read_layout
from diabolo.components.beam_transforms import scatter
from diabolo.pipeline.history.metadata import steps_of
from diabolo.readers import formats
from diabolo.storage.workspace import Workspace
from support.runs import mixed_table

TWO_PROCESSES = ["--direct_num_workers=2"]
ON_LOOPBACK = [
    "--environment_type=LOOPBACK",
    "--experiments=disable_logging_submission_environment",
]
BEAM_STEPS = ("ExampleGen", "StatisticsGen", "Transform", "Baseline", "Evaluator")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    data = tmp_path_factory.mktemp("engines") / "table.csv"
    mixed_table(2000).to_csv(data, index=False)

    def run(options):
        workspace = tmp_path_factory.mktemp("workspace")
        settings = {"label": "label", "id": "id", "code_size": 3, "model": "linear", "epochs": 1}
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(formats, "SHARD_BYTES", data.stat().st_size // 4)
            result = pipeline.run(data, workspace=workspace, beam=options, **settings)
        steps = steps_of(Workspace(workspace), result.run).values()
        uris = {name: output.uri for step in steps for name, output in step.outputs.items()}
        assert len(files.shards(uris["examples"], "train")) == 4
        return SimpleNamespace(
            statistics=[statistics(uris["statistics"], split) for split in ("train", "test")],
            units=read_layout(uris["transform_graph"]).units,
            pca=read_pca(uris["pca"]),
            result=result,
        )

    return run


@pytest.fixture(scope="module")
def alone(run):
    return run([])


@pytest.fixture(scope="module")
def two_processes(tmp_path_factory):
    """Started in a folder with a script of the user's, which must not be taken for a module."""
    folder = tmp_path_factory.mktemp("scripts")
    (folder / "random.py").write_text("raise SystemExit")
    with ExitStack() as undo:
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(folder)
            undo.enter_context(beam_workers.started(2))
        yield beam_workers.running[0]


def statistics(uri, split):
    """Those that are exact. A quantile's sketch depends on the order of merging."""
    [dataset] = load_stats_binary(f"{files.split_folder(uri, split)}/FeatureStats.pb").datasets
    found = {"rows": dataset.num_examples}
    for feature in dataset.features:
        name, numbers = feature.path.step[0], feature.num_stats
        found |= {(name, key): getattr(numbers, key) for key in ("mean", "std_dev", "min", "max")}
        found |= {(name, top.value): top.frequency for top in feature.string_stats.top_values}
    return found


def assert_same(found, expected):
    assert found.result.rows == expected.result.rows
    for split, wanted in zip(found.statistics, expected.statistics, strict=True):
        assert len(wanted) > 20
        assert split == pytest.approx(wanted, nan_ok=True)
    assert found.units.vocabularies == expected.units.vocabularies
    np.testing.assert_allclose(found.units.numbers.center, expected.units.numbers.center)
    np.testing.assert_allclose(found.units.numbers.spread, expected.units.numbers.spread)
    np.testing.assert_allclose(found.pca.variances, expected.pca.variances, atol=1e-5)
    np.testing.assert_allclose(found.pca.components[:3], expected.pca.components[:3], atol=1e-5)
    assert (found.result.blessed, found.result.version) == (True, 1)
    assert expected.result.blessed
    errors = [dict(one.result.squared_error) for one in (found, expected)]
    assert errors[0] == pytest.approx(errors[1], rel=1e-3)


def test_a_portable_job_service_gets_every_step(run, alone, monkeypatch):
    """Flink and Spark are reached through the same job API, with the same options."""
    monkeypatch.setattr(socket, "getfqdn", lambda: "localhost")
    service = LocalJobServicer()
    endpoint = f"--job_endpoint=localhost:{service.start_grpc_server()}"
    try:
        found = run(["--runner=PortableRunner", endpoint, *ON_LOOPBACK])
        jobs = service.GetJobs(job_api.GetJobsRequest()).job_info
    finally:
        service.stop()
    assert [job.state for job in jobs] == [job_api.JobState.DONE] * len(BEAM_STEPS)
    assert_same(found, alone)


def test_flink(run, request):
    jar = os.environ.get("FLINK_JOB_SERVER_JAR")
    if not (jar and shutil.which("java")):
        pytest.skip("FLINK_JOB_SERVER_JAR does not name Beam's job server for Flink")
    flink = ["--runner=FlinkRunner", f"--flink_job_server_jar={jar}", "--parallelism=2"]
    assert_same(run([*flink, *ON_LOOPBACK]), request.getfixturevalue("alone"))


def test_two_processes(two_processes, run, alone):
    assert_same(run(TWO_PROCESSES), alone)


def on_two_processes(work):
    with beam.Pipeline(argv=beam_arguments(TWO_PROCESSES)) as job:
        _ = scatter(job, "Items", range(8)) | beam.Map(work)


def test_the_same_processes_share_each_job_equally(two_processes, tmp_path):
    for job in ("first", "second"):
        on_two_processes(lambda item, job=job: (tmp_path / f"{job}-{os.getpid()}-{item}").touch())
        for pid in (os.getpid(), two_processes.pid):
            assert len(list(tmp_path.glob(f"{job}-{pid}-*"))) == 4


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
def test_a_process_that_dies_ends_the_job(two_processes):
    """Last, as it uses the process up."""
    worker = two_processes.pid
    with pytest.raises(Exception, match="A worker process ended with status 9"):
        on_two_processes(lambda item: os.getpid() == worker and os._exit(9))

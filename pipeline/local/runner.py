"""Runs the pipeline under TFX's LocalDagRunner, and reads the outcome from ML Metadata."""

import contextlib
import logging
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from absl import logging as absl_logging
from tfx.dsl.compiler.compiler import Compiler
from tfx.dsl.compiler.constants import PIPELINE_ROOT_PARAMETER_NAME, PIPELINE_RUN_ID_PARAMETER_NAME
from tfx.orchestration.local.local_dag_runner import LocalDagRunner
from tfx.orchestration.metadata import sqlite_metadata_connection_config
from tfx.orchestration.portable.runtime_parameter_utils import substitute_runtime_parameter

from ...components.artifacts import files
from ...components.artifacts.raw_examples import Contents
from ...components.evaluator.component import read_verdict
from ...components.reporter.component import REPORT_FILE
from ...components.trainer.packaging import serving_folder
from ...schemas.config import RunConfig
from ...storage.locations import location
from ...storage.versions import read_manifest
from ...storage.workspace import Workspace
from ..callbacks import Watcher
from ..definition import NEVER_CACHED, build_pipeline
from ..digests import Digests
from ..history.metadata import Step, steps_of
from ..parameters import Parameters
from ..result import RunResult


def run_pipeline(
    config: RunConfig, digests: Digests, run_id: str, log_file: Path, watcher: Watcher
) -> RunResult:
    seconds = launch(config, digests, run_id, watcher)
    steps = steps_of(Workspace(config.workspace), run_id)
    report = _kept_report(config, steps["Reporter"].outputs["report"].uri)
    return _result(run_id, steps, seconds, report, log_file)


def launch(
    config: RunConfig, digests: Digests, run_id: str, watcher: Watcher, last: str | None = None
) -> dict[str, float]:
    """Runs the components, or those up to `last`, and gives the seconds that each took."""
    workspace = Workspace(config.workspace)
    connection = sqlite_metadata_connection_config(str(workspace.metadata))
    given = Parameters.of(config, digests)
    pipeline = Compiler().compile(build_pipeline(config, given, connection))
    # A folder for each run in a shared root, as every workspace numbers its executions from 1.
    root = location(config.pipeline_root) / run_id if config.pipeline_root else workspace.artifacts
    substitute_runtime_parameter(
        pipeline, {PIPELINE_RUN_ID_PARAMETER_NAME: run_id, PIPELINE_ROOT_PARAMETER_NAME: str(root)}
    )
    for node in pipeline.nodes:
        if node.pipeline_node.node_info.id in NEVER_CACHED:
            node.pipeline_node.execution_options.caching_options.enable_cache = False
    if last is not None:
        names = [node.pipeline_node.node_info.id for node in pipeline.nodes]
        del pipeline.nodes[names.index(last) + 1 :]

    relay = _Relay(watcher)
    absl_logging.set_verbosity(absl_logging.INFO)
    logging.getLogger().addHandler(relay)
    with _without_arguments():
        LocalDagRunner().run_with_ir(pipeline)
    return relay.seconds


@contextlib.contextmanager
def _without_arguments() -> Iterator[None]:
    """TFX parses the calling program's arguments as its own flags, and fails on a plain `-v`."""
    arguments, sys.argv = sys.argv, sys.argv[:1]
    try:
        yield
    finally:
        sys.argv = arguments


class _Relay(logging.Handler):
    """LocalDagRunner has no callbacks. It tells of each component only in its log."""

    def __init__(self, watcher: Watcher) -> None:
        super().__init__()
        self.watcher = watcher
        self.seconds: dict[str, float] = {}
        self.began, self.cached = 0.0, False

    def emit(self, record: logging.LogRecord) -> None:
        if progress := getattr(record, "progress", None):
            self.watcher.trained(progress)
        elif record.msg == "Component %s is running.":
            self.began, self.cached = time.perf_counter(), False
            self.watcher.started(record.getMessage().split()[1])
        elif record.msg == "A cached execution %d is used.":
            self.cached = True
        elif record.msg == "Component %s is finished.":
            name = record.getMessage().split()[1]
            self.seconds[name] = round(time.perf_counter() - self.began, 2)
            self.watcher.finished(name, self.seconds[name], self.cached)


def _kept_report(config: RunConfig, uri: str) -> Path:
    """In the workspace, wherever the other artifacts are."""
    report = Workspace(config.workspace).artifact(uri) / REPORT_FILE
    if config.pipeline_root:
        files.write_bytes(files.read_bytes(f"{uri}/{REPORT_FILE}"), str(report))
    return report


def _result(
    run_id: str, steps: dict[str, Step], seconds: dict[str, float], report: Path, log_file: Path
) -> RunResult:
    verdict = read_verdict(steps["Evaluator"].outputs["blessing"].uri)
    contents = Contents.of(steps["ExampleGen"].outputs["examples"].uri)
    push = steps["Pusher"].outputs["pushed_model"].custom_properties
    return RunResult(
        run=run_id,
        blessed=verdict.blessed,
        version=int(push["pushed_version"].string_value) if "pushed_version" in push else None,
        pushed=bool(push["pushed"].int_value),
        squared_error=verdict.squared_error,
        verdict=verdict,
        model=read_manifest(serving_folder(steps["Evaluator"].outputs["model"].uri)).model,
        rows=contents.rows,
        split=contents.dataset.split,
        skipped=contents.dataset.skipped,
        ignored=tuple(feature.name for feature in contents.dataset.features if feature.ignored),
        report=report,
        log=log_file,
        seconds=seconds,
        cached=tuple(name for name in seconds if steps[name].cached),
    )

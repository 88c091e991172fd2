"""Runs the pipeline under TFX's LocalDagRunner, and reads the outcome from ML Metadata."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from absl import logging as absl_logging
from tfx.v1.orchestration.metadata import sqlite_metadata_connection_config

from ...compat.tfx import CompiledPipeline
from ...components.artifacts import files
from ...components.artifacts.blessing import read_verdict
from ...components.artifacts.exported_model import serving_folder
from ...components.artifacts.raw_examples import Contents
from ...components.reporter.component import REPORT_FILE
from ...schemas.config import RunConfig
from ...storage.locations import location
from ...storage.versions import read_manifest
from ...storage.workspace import Workspace
from ..callbacks import RunCallback
from ..definition import NEVER_CACHED, build_pipeline
from ..digests import Digests
from ..history.metadata import ComponentRun, custom_property, steps_of
from ..parameters import Parameters
from ..result import RunResult


def run_pipeline(
    config: RunConfig, digests: Digests, run_id: str, log_file: Path, callback: RunCallback
) -> RunResult:
    """Runs every component, in a workspace that the caller has locked."""
    seconds = launch(config, digests, run_id, callback)
    steps = steps_of(Workspace(config.workspace), run_id)
    report = _kept_report(config, steps["Reporter"].outputs["report"].uri)
    return _result(run_id, steps, seconds, report, log_file)


def launch(
    config: RunConfig, digests: Digests, run_id: str, callback: RunCallback, last: str | None = None
) -> dict[str, float]:
    """Runs the components, or those up to `last`, and gives the seconds that each took."""
    workspace = Workspace(config.workspace)
    connection = sqlite_metadata_connection_config(str(workspace.metadata))
    pipeline = build_pipeline(config, Parameters.of(config, digests), connection)
    # A folder for each run in a shared root, as every workspace numbers its executions from 1.
    root = location(config.pipeline_root) / run_id if config.pipeline_root else workspace.artifacts
    compiled, seconds = CompiledPipeline(pipeline, run_id, str(root)), {}
    for component in compiled.components:
        callback.started(component)
        began = time.perf_counter()
        with _tfx_verbose(), _epochs_reported_to(callback):
            compiled.run(component, use_cache=component not in NEVER_CACHED)
        seconds[component] = round(time.perf_counter() - began, 2)
        cached = steps_of(workspace, run_id)[component].cached
        callback.finished(component, seconds[component], cached)
        if component == last:
            break
    return seconds


@contextmanager
def _tfx_verbose() -> Iterator[None]:
    """TFX logs through absl, whose own verbosity can override the root logger's level."""
    logger = logging.getLogger("absl")
    verbosity, level = absl_logging.get_verbosity(), logger.level
    absl_logging.set_verbosity(absl_logging.INFO)
    try:
        yield
    finally:
        absl_logging.set_verbosity(verbosity)
        logger.setLevel(level)


class _EpochHandler(logging.Handler):
    """TFX passes no object to a component, so ours log each epoch with its `progress` attached."""

    def __init__(self, callback: RunCallback) -> None:
        super().__init__()
        self.callback = callback

    def emit(self, record: logging.LogRecord) -> None:
        if progress := getattr(record, "progress", None):
            self.callback.trained(progress)


@contextmanager
def _epochs_reported_to(callback: RunCallback) -> Iterator[None]:
    logger, handler = logging.getLogger("diabolo"), _EpochHandler(callback)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)


def _kept_report(config: RunConfig, uri: str) -> Path:
    """The report's path in the workspace. One in a pipeline root is copied there."""
    report = Workspace(config.workspace).artifact(uri) / REPORT_FILE
    if config.pipeline_root:
        files.write_bytes(files.read_bytes(f"{uri}/{REPORT_FILE}"), str(report))
    return report


def _result(
    run_id: str,
    steps: dict[str, ComponentRun],
    seconds: dict[str, float],
    report: Path,
    log_file: Path,
) -> RunResult:
    verdict = read_verdict(steps["Evaluator"].outputs["blessing"].uri)
    contents = Contents.of(steps["ExampleGen"].outputs["examples"].uri)
    push = steps["Pusher"].outputs["pushed_model"]
    return RunResult(
        run=run_id,
        blessed=verdict.blessed,
        version=custom_property(push, "pushed_version"),
        pushed=bool(custom_property(push, "pushed")),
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

"""A run on this machine. All that can be checked is checked before TensorFlow loads."""

import contextlib
import logging
import os
import time
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

import filelock
import numpy as np

from ..components.description import described
from ..schemas.config import RunConfig, load_config
from ..schemas.data_options import DataOptions
from ..schemas.dataset import Dataset
from ..schemas.errors import DiaboloError, InputError
from ..schemas.workspace import DEFAULT_WORKSPACE, Workspace
from .chatter import logged_to
from .digests import Digests
from .in_memory import as_file
from .result import RunResult
from .served import check_same_features
from .watcher import Watcher

log = logging.getLogger(__name__)


def run(data: Any, **options: Any) -> RunResult:
    """Takes a path, a DataFrame or an array to a served model.

    `options` are the command's, as in `label="species", code_size=4`, or `config="run.yaml"`.
    A refused model is no error here: see `blessed` in the result.
    """
    inputs = Workspace(Path(options.get("workspace") or DEFAULT_WORKSPACE)).inputs
    sources = {"data": as_file(data, inputs), "test": as_file(options.get("test"), inputs)}
    config_file = options.pop("config", None)
    options = {k: v.item() if isinstance(v, np.generic) else v for k, v in options.items()}
    if isinstance(options.get("normal"), bool):
        options["normal"] = str(options["normal"])
    return run_config(load_config(config_file and Path(config_file), [], options | sources))


def run_config(config: RunConfig, watcher: Watcher | None = None) -> RunResult:
    watcher = watcher or Watcher()
    with prepared(config, watcher) as (config, dataset, digests, run_id, log_file):
        if not config.force:
            check_same_features(Workspace(config.workspace).model_base(config.name), dataset)
        with step("Loading TFX", watcher):
            from .runner import run_pipeline
        return run_pipeline(config, digests, run_id, log_file, watcher)


class Prepared(NamedTuple):
    config: RunConfig
    dataset: Dataset
    digests: Digests
    run_id: str
    log_file: Path


@contextlib.contextmanager
def prepared(config: RunConfig, watcher: Watcher) -> Iterator[Prepared]:
    """Checks the data. Then it holds the workspace, keeps the log and explains any failure."""
    config = config.model_copy(update={"workspace": config.workspace.resolve()})
    workspace = Workspace(config.workspace)
    if special := set(str(workspace.root)) & set("[*?\\"):
        raise InputError(
            f"The workspace's path, {workspace.root}, holds {special.pop()!r}, which TensorFlow "
            "reads as a pattern. Choose another with -w."
        )
    with step("Checking the data", watcher):
        digests = Digests.of(config)
        dataset = described(config.only(DataOptions).model_dump_json(), digests.data)
    run_id = datetime.now().strftime("%Y%m%d-%H%M%S-%f")
    log_file = workspace.logs / f"{run_id}.log"
    with locked(workspace, watcher):
        # Otherwise Google's libraries look for a cloud metadata server.
        os.environ.setdefault("NO_GCE_CHECK", "true")
        # TensorFlow leaves oneDNN off on AMD processors, where it trains a third faster.
        os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
        with logged_to(log_file), _explained(log_file):
            yield Prepared(config, dataset, digests, run_id, log_file)


@contextlib.contextmanager
def step(name: str, watcher: Watcher) -> Iterator[None]:
    watcher.started(name)
    began = time.perf_counter()
    yield
    watcher.finished(name, time.perf_counter() - began, cached=False)


@contextlib.contextmanager
def locked(workspace: Workspace, watcher: Watcher) -> Iterator[None]:
    """One run at a time, so that each is gated against what the last one pushed."""
    lock = filelock.FileLock(workspace.lock)
    try:
        workspace.root.mkdir(parents=True, exist_ok=True)
        lock.acquire(blocking=False)
    except filelock.Timeout:
        with step("Waiting for another run", watcher):
            lock.acquire()
    except OSError as error:
        raise InputError(
            f"Cannot write to the workspace {workspace.root}: {error.strerror}. "
            "Choose another with -w."
        ) from None
    try:
        yield
    finally:
        lock.release()


@contextlib.contextmanager
def _explained(log_file: Path) -> Iterator[None]:
    """Finds our own error under Beam's wrapping, and points to the log for any other."""
    try:
        yield
    except Exception as error:
        log.exception("The run failed.")
        cause: BaseException | None = error
        ours = None
        while cause is not None:
            ours = cause if isinstance(cause, DiaboloError) else ours
            cause = cause.__cause__ or cause.__context__
        if ours is not None:
            raise ours from None
        summary = f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0]}"
        raise DiaboloError(f"The run failed with {summary}\nDetails: {log_file}") from error

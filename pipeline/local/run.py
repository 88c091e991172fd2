"""A run on this machine. All that can be checked is checked before TensorFlow loads."""

import contextlib
import os
from collections.abc import Iterator
from datetime import datetime
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from ...compat import beam_workers
from ...compat.beam_options import local_processes, parse_beam_options
from ...compat.start_up import lean_imports, rare_collections
from ...components.data_description import describe_data
from ...schemas.config import RunConfig, load_config
from ...schemas.data_options import DataOptions
from ...schemas.devices import Cluster
from ...schemas.errors import InputError
from ...storage.versions import list_versions
from ...storage.workspace import Workspace, model_base
from ..callbacks import RunCallback, step, waiting
from ..digests import Digests
from ..history.cleaning import move_orphans
from ..result import RunResult
from ..retraining import check_may_replace
from . import run_cache
from .failures import explain_failures
from .in_memory import as_file, with_snapshots
from .process_state import logged_to, prepare_for_tensorflow, state_restored


def run(data: Any, **options: Any) -> RunResult:
    """Trains a model, checks it against PCA, and pushes it for serving.

    The calling process gets its environment, logging and random state back afterwards.

    Args:
        data: What `diabolo run` takes, or a DataFrame, an array or a dict of arrays.
        **options: The command's options and any other settings, as in `label="species"` or
            `code_size=4`. `config` names a YAML file of settings. `test` takes what `data` does.

    Returns:
        The outcome. A model that the gate refuses is no error: see `blessed`.

    Raises:
        InputError: If the data or an option cannot be used.
        DiaboloError: If the run fails for any other reason.
    """
    config_file, test = options.pop("config", None), options.pop("test", None)

    def configured(**sources: Any) -> RunConfig:
        return load_config(config_file and Path(config_file), [], options | sources)

    workspace = Workspace(configured(data="to come").workspace)
    with workspace.writing():
        data, test = as_file(data, workspace.inputs), as_file(test, workspace.inputs)
    return run_config(configured(data=data, test=test))


def run_config(config: RunConfig, callback: RunCallback | None = None) -> RunResult:
    """Does what `run` does, with settings that are already validated.

    Args:
        config: Every setting of the run, the data's path among them.
        callback: Is told of each step and each epoch.

    Returns:
        The outcome, as from `run`.
    """
    callback = callback or RunCallback()
    with prepared(config, callback) as (config, digests, run_id, log_file):
        if result := run_cache.cached_result(config, digests, run_id, log_file):
            for component in result.cached:
                callback.started(component)
                callback.finished(component, 0, cached=True)
            return result
        check_may_replace(config, digests)
        with tfx_loaded(config, callback):
            from .runner import run_pipeline

            result = run_pipeline(config, digests, run_id, log_file, callback)
        run_cache.record_result(config, digests, result)
        return result


class Prepared(NamedTuple):
    """A run that holds its workspace, and whose data has been checked."""

    config: RunConfig
    digests: Digests
    run_id: str
    log_file: Path


@contextlib.contextmanager
def prepared(config: RunConfig, callback: RunCallback) -> Iterator[Prepared]:
    """Checks the data. The block then runs with the workspace locked and the log open."""
    with state_restored(), contextlib.ExitStack() as held:
        config, digests = _checked(config, callback)
        workspace = Workspace(config.workspace)
        held.enter_context(workspace.locked(waiting(callback)))
        run_id = datetime.now().strftime("%Y%m%d-%H%M%S-%f")
        log_file = workspace.logs / f"{run_id}.log"
        with workspace.writing():
            held.enter_context(logged_to(log_file))
        with explain_failures(log_file):
            move_orphans(workspace, run_id)
            yield Prepared(config, digests, run_id, log_file)


def _checked(config: RunConfig, callback: RunCallback) -> tuple[RunConfig, Digests]:
    parse_beam_options(config.beam)
    config = config.model_copy(update={"workspace": config.workspace.resolve()})
    root = Workspace(config.workspace).root
    if special := set(str(root)) & set("[*?\\"):
        raise InputError(
            f"The workspace's path, {root}, holds {special.pop()!r}, which TensorFlow "
            "reads as a pattern. Choose another with -w."
        )
    prepare_for_tensorflow(config.model_dump_json())
    if config.device != "auto" or Cluster.of_environment().size > 1:
        # Before the data, however large: a device may be absent, and other workers are waiting.
        with step("Finding the devices", callback), logged_to(Path(os.devnull)):
            _select_devices(config)
    with step("Checking the data", callback):
        config = with_snapshots(config)
        digests = Digests.of(config)
        try:
            describe_data(config.only(DataOptions).model_dump_json(), digests.data)
        except InputError:
            # The served version's rules may yet read it. That is tried under the lock.
            if config.fresh or not list_versions(model_base(config)):
                raise
    return config, digests


@contextlib.contextmanager
def tfx_loaded(config: RunConfig, callback: RunCallback) -> Iterator[None]:
    """Imports TFX here and, at the same time, in any processes that share the data steps."""
    with rare_collections(), beam_workers.started(local_processes(config.beam)):
        with step("Loading TFX", callback), lean_imports():
            import_module(".runner", __package__)
            _select_devices(config)
        yield


def _select_devices(config: RunConfig) -> None:
    """TensorFlow fixes its devices at its first operation, which is not the Trainer's."""
    from ...models.backends.devices import devices_for

    devices_for(config.device)

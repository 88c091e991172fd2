"""A run on this machine. All that can be checked is checked before TensorFlow loads."""

import contextlib
import os
from collections.abc import Iterator
from datetime import datetime
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from ...components.beam import workers
from ...components.description import described
from ...components.start_up import lean_imports, rare_collections
from ...schemas.beam import local_processes
from ...schemas.config import RunConfig, load_config
from ...schemas.data_options import DataOptions
from ...schemas.devices import Cluster
from ...schemas.errors import InputError
from ...storage.workspace import Workspace, model_base, versions
from ..callbacks import Watcher, step
from ..digests import Digests
from ..history.orphans import set_aside
from ..result import RunResult
from ..retraining import Retraining
from ..served import check_same_features
from . import run_cache
from .environment import prepare_for_tensorflow
from .failures import explained
from .in_memory import as_file, with_snapshots
from .locking import locked, writing_to
from .log_capture import logged_to


def run(data: Any, **options: Any) -> RunResult:
    """Takes a path, a DataFrame or an array to a served model.

    `options` are the command's, as in `label="species", code_size=4`, or `config="run.yaml"`.
    A refused model is no error here: see `blessed` in the result.
    """
    config_file, test = options.pop("config", None), options.pop("test", None)

    def configured(**sources: Any) -> RunConfig:
        return load_config(config_file and Path(config_file), [], options | sources)

    workspace = Workspace(configured(data="to come").workspace)
    with writing_to(workspace):
        data, test = as_file(data, workspace.inputs), as_file(test, workspace.inputs)
    return run_config(configured(data=data, test=test))


def run_config(config: RunConfig, watcher: Watcher | None = None) -> RunResult:
    watcher = watcher or Watcher()
    with prepared(config, watcher) as (config, digests, run_id, log_file):
        if result := run_cache.repeated(config, digests, run_id, log_file):
            for component in result.cached:
                watcher.started(component)
                watcher.finished(component, 0, cached=True)
            return result
        dataset = Retraining.of(config, digests).dataset
        if not config.force:
            check_same_features(model_base(config), dataset, config.fresh)
        with tfx_loaded(config, watcher):
            from .runner import run_pipeline

            result = run_pipeline(config, digests, run_id, log_file, watcher)
        run_cache.remember(config, digests, result)
        return result


class Prepared(NamedTuple):
    config: RunConfig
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
    prepare_for_tensorflow(config.model_dump_json())
    if config.device != "auto" or Cluster.of_environment().size > 1:
        # Before the data, however large: a device may be absent, and other workers are waiting.
        with step("Finding the devices", watcher), logged_to(Path(os.devnull)):
            _settle_devices(config)
    with step("Checking the data", watcher):
        config = with_snapshots(config)
        digests = Digests.of(config)
        try:
            described(config.only(DataOptions).model_dump_json(), digests.data)
        except InputError:
            # Else the served version's rules may settle it, once no other run can replace that.
            if config.fresh or not versions(model_base(config)):
                raise
    with locked(workspace, watcher):
        run_id = datetime.now().strftime("%Y%m%d-%H%M%S-%f")
        log_file = workspace.logs / f"{run_id}.log"
        with contextlib.ExitStack() as logging:
            with writing_to(workspace):
                logging.enter_context(logged_to(log_file))
            with explained(log_file):
                set_aside(workspace, run_id)
                yield Prepared(config, digests, run_id, log_file)


@contextlib.contextmanager
def tfx_loaded(config: RunConfig, watcher: Watcher) -> Iterator[None]:
    """Here, and at the same time in any processes that share the data steps."""
    with rare_collections(), workers.started(local_processes(config.beam)):
        with step("Loading TFX", watcher), lean_imports():
            import_module(".runner", __package__)
            _settle_devices(config)
        yield


def _settle_devices(config: RunConfig) -> None:
    """TensorFlow fixes its devices at its first operation, which is not the Trainer's."""
    from ...models.backends.devices import devices_for

    devices_for(config.device)

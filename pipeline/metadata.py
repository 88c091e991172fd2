"""Reads what ML Metadata recorded of a run. Loads no TensorFlow."""

from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from ml_metadata.metadata_store.metadata_store import MetadataStore

from ..schemas.errors import InputError
from ..schemas.workspace import Workspace

protos: Any = import_module("ml_metadata.proto.metadata_store_pb2")
"""Its classes are made at run time, where no type checker sees them."""

RUN = "pipeline_run"


@dataclass(frozen=True)
class Step:
    execution: Any
    outputs: dict[str, Any]
    """Artifacts by channel. Those of a cached step are an earlier run's."""

    @property
    def cached(self) -> bool:
        return self.execution.last_known_state == protos.Execution.CACHED


def open_store(workspace: Workspace) -> MetadataStore:
    if not workspace.metadata.is_file():
        raise InputError(
            f"Nothing has run in the workspace {workspace.root}. Name another with -w, or train "
            "a model with `diabolo run`."
        )
    return MetadataStore(protos.ConnectionConfig(sqlite={"filename_uri": str(workspace.metadata)}))


def all_runs(workspace: Workspace) -> Iterator[tuple[Any, dict[str, Step]]]:
    """Each run's context and steps, the newest run first."""
    store = open_store(workspace)
    for run in sorted(store.get_contexts_by_type(RUN), key=lambda run: -run.id):
        yield run, _steps(store, run)


def steps_of(workspace: Workspace, run_id: str) -> dict[str, Step]:
    """By component."""
    store = open_store(workspace)
    return _steps(store, store.get_context_by_type_and_name(RUN, run_id))


def _steps(store: MetadataStore, run: Any) -> dict[str, Step]:
    executions = store.get_executions_by_context(run.id)
    artifacts = {artifact.id: artifact for artifact in store.get_artifacts_by_context(run.id)}
    events = store.get_events_by_execution_ids([execution.id for execution in executions])
    types = {kind.id: kind.name for kind in store.get_execution_types()}
    return {
        types[execution.type_id].rpartition(".")[2]: Step(
            execution,
            {
                event.path.steps[0].key: artifacts[event.artifact_id]
                for event in events
                if event.execution_id == execution.id and event.type == protos.Event.OUTPUT
            },
        )
        for execution in executions
    }

"""Reads what ML Metadata recorded of a run. Loads no TensorFlow."""

from dataclasses import dataclass
from typing import Any

from ml_metadata.metadata_store.metadata_store import MetadataStore
from ml_metadata.proto.metadata_store_pb2 import ConnectionConfig, Event, Execution

from ..schemas.workspace import Workspace


@dataclass(frozen=True)
class Step:
    execution: Any
    outputs: dict[str, Any]
    """Artifacts by channel. Those of a cached step are an earlier run's."""

    @property
    def cached(self) -> bool:
        return self.execution.last_known_state == Execution.CACHED


def steps_of(workspace: Workspace, run_id: str) -> dict[str, Step]:
    """By component."""
    store = MetadataStore(ConnectionConfig(sqlite={"filename_uri": str(workspace.metadata)}))
    run: Any = store.get_context_by_type_and_name("pipeline_run", run_id)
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
                if event.execution_id == execution.id and event.type == Event.OUTPUT
            },
        )
        for execution in executions
    }

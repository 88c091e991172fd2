"""What ML Metadata records of a run. Loads no TensorFlow."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from ml_metadata.metadata_store.metadata_store import ListOptions, MetadataStore, OrderByField

from ...schemas.errors import DiaboloError, InputError
from ...storage.workspace import Workspace

protos: Any = import_module("ml_metadata.proto.metadata_store_pb2")
"""Its classes are made at run time, where no type checker sees them."""

RUN = "pipeline_run"


@dataclass(frozen=True)
class ComponentRun:
    """One execution of a component, and its output artifacts."""

    execution: Any
    outputs: dict[str, Any]
    """Artifacts by channel. Those of a cached step are an earlier run's."""

    @property
    def cached(self) -> bool:
        return self.execution.last_known_state == protos.Execution.CACHED


def custom_property(record: Any, key: str) -> Any:
    """A property of an artifact, execution or context. None if either of the two is absent."""
    if record is None or key not in record.custom_properties:
        return None
    value = record.custom_properties[key]
    return getattr(value, value.WhichOneof("value"))


def open_store(workspace: Workspace) -> MetadataStore:
    """Opens the workspace's ML Metadata. Raises `InputError` if it is absent or damaged."""
    if not workspace.metadata.is_file():
        raise InputError(
            f"Nothing has run in the workspace {workspace.root}. Name another with -w, or train "
            "a model with `diabolo run`."
        )
    _check_integrity(workspace)
    return reopen_store(workspace)


def reopen_store(workspace: Workspace) -> MetadataStore:
    """Opens it without the check, for use within a run, which began with one."""
    return MetadataStore(protos.ConnectionConfig(sqlite={"filename_uri": str(workspace.metadata)}))


def _check_integrity(workspace: Workspace) -> None:
    try:
        with closing(sqlite3.connect(workspace.metadata, timeout=60)) as database:
            [finding] = database.execute("PRAGMA quick_check(1)").fetchone()
    except sqlite3.OperationalError as error:
        raise DiaboloError(f"Cannot open {workspace.metadata}: {error}.") from None
    except sqlite3.DatabaseError as error:
        finding = str(error)
    if finding != "ok":
        raise InputError(
            f"{workspace.metadata} is damaged ({finding.splitlines()[-1]}). Restore it or move it "
            "away. It holds the history and the cache; served models and indexes do not need it."
        )


def last_execution(workspace: Workspace) -> int:
    """The highest execution id, or 0 if nothing has run."""
    if not workspace.metadata.exists():
        return 0
    newest = ListOptions(limit=1, order_by=OrderByField.ID, is_asc=False)
    return max((found.id for found in open_store(workspace).get_executions(newest)), default=0)


def copy_as_cached(store: MetadataStore, earlier: Any, run_id: str) -> None:
    """Records a run with the earlier one's parameters and artifacts, as TFX does a cache hit."""
    [new_id] = store.put_contexts([protos.Context(type_id=earlier.type_id, name=run_id)])
    [run] = store.get_contexts_by_id([new_id])
    artifacts = {artifact.id: artifact for artifact in store.get_artifacts_by_context(earlier.id)}
    for execution in sorted(store.get_executions_by_context(earlier.id), key=lambda e: e.id):
        events = store.get_events_by_execution_ids([execution.id])
        contexts = store.get_contexts_by_execution(execution.id)
        store.put_execution(
            protos.Execution(
                type_id=execution.type_id,
                last_known_state=protos.Execution.CACHED,
                custom_properties=execution.custom_properties,
            ),
            [(artifacts[e.artifact_id], protos.Event(type=e.type, path=e.path)) for e in events],
            [run, *(context for context in contexts if context.id != earlier.id)],
        )


def all_runs(workspace: Workspace) -> Iterator[tuple[Any, dict[str, ComponentRun]]]:
    """Each run's context and steps, the newest run first."""
    store = open_store(workspace)
    for run in sorted(store.get_contexts_by_type(RUN), key=lambda run: -run.id):
        yield run, _steps(store, run)


def steps_of(workspace: Workspace, run_id: str) -> dict[str, ComponentRun]:
    """One run's steps, by component."""
    store = reopen_store(workspace)
    return _steps(store, store.get_context_by_type_and_name(RUN, run_id))


def _steps(store: MetadataStore, run: Any) -> dict[str, ComponentRun]:
    executions = store.get_executions_by_context(run.id)
    artifacts = {artifact.id: artifact for artifact in store.get_artifacts_by_context(run.id)}
    events = store.get_events_by_execution_ids([execution.id for execution in executions])
    types = {kind.id: kind.name for kind in store.get_execution_types()}
    return {
        types[execution.type_id].rpartition(".")[2]: ComponentRun(
            execution,
            {
                event.path.steps[0].key: artifacts[event.artifact_id]
                for event in events
                if event.execution_id == execution.id and event.type == protos.Event.OUTPUT
            },
        )
        for execution in executions
    }

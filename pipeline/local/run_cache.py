"""TFX's cache, asked once for a whole run. Loading TFX to ask step by step takes seconds."""

import hashlib
from pathlib import Path
from typing import Any

from ...schemas.config import RunConfig
from ...storage.workspace import Workspace, model_base
from ..digests import Digests
from ..history.metadata import RUN, copy_as_cached, custom_property, reopen_store, steps_of
from ..result import RunResult
from ..served_version import is_served


def record_result(config: RunConfig, digests: Digests, result: RunResult) -> None:
    """Stores the result in the run's ML Metadata context, for `cached_result` to find."""
    store = reopen_store(Workspace(config.workspace))
    run: Any = store.get_context_by_type_and_name(RUN, result.run)
    run.custom_properties["request"].string_value = _request_digest(config, digests)
    run.custom_properties["result"].string_value = result.model_dump_json()
    store.put_contexts([run])


def cached_result(config: RunConfig, digests: Digests, run_id: str, log: Path) -> RunResult | None:
    """The result of an identical earlier run, if its model is the one being served.

    It then records the run `run_id` with every step cached.
    """
    workspace = Workspace(config.workspace)
    if not workspace.metadata.exists():
        return None
    store, request = reopen_store(workspace), _request_digest(config, digests)
    same = [
        run for run in store.get_contexts_by_type(RUN) if custom_property(run, "request") == request
    ]
    if not same:
        return None
    last = max(same, key=lambda run: run.id)
    result = RunResult.model_validate_json(custom_property(last, "result"))
    model = steps_of(workspace, last.name)["Evaluator"].outputs["model"]
    digest = custom_property(model, "digest")
    kept = model.state == model.LIVE and result.report.exists()
    if not (kept and is_served(model_base(config), result.version, digest)):
        return None
    copy_as_cached(store, last, run_id)
    cached = {"seconds": dict.fromkeys(result.seconds, 0.0), "cached": tuple(result.seconds)}
    return result.model_copy(update={"run": run_id, "pushed": False, "log": log, **cached})


def _request_digest(config: RunConfig, digests: Digests) -> str:
    return hashlib.sha256(f"{digests.recipe} {config.model_dump_json()}".encode()).hexdigest()

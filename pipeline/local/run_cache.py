"""TFX's cache, asked once for a whole run. Loading TFX to ask step by step takes seconds."""

import hashlib
from pathlib import Path
from typing import Any

from ...schemas.config import RunConfig
from ...storage.workspace import Workspace, model_base
from ..digests import Digests
from ..history.metadata import RUN, copy_as_cached, reopen_store, steps_of
from ..result import RunResult
from ..served import is_served


def remember(config: RunConfig, digests: Digests, result: RunResult) -> None:
    store = reopen_store(Workspace(config.workspace))
    run: Any = store.get_context_by_type_and_name(RUN, result.run)
    run.custom_properties["request"].string_value = _request(config, digests)
    run.custom_properties["result"].string_value = result.model_dump_json()
    store.put_contexts([run])


def repeated(config: RunConfig, digests: Digests, run_id: str, log: Path) -> RunResult | None:
    """Records a run in which every step is cached, if its model is the one being served."""
    workspace = Workspace(config.workspace)
    if not workspace.metadata.exists():
        return None
    store, request = reopen_store(workspace), _request(config, digests)
    same = [
        run
        for run in store.get_contexts_by_type(RUN)
        if "request" in run.custom_properties
        and run.custom_properties["request"].string_value == request
    ]
    if not same:
        return None
    last = max(same, key=lambda run: run.id)
    result = RunResult.model_validate_json(last.custom_properties["result"].string_value)
    model = steps_of(workspace, last.name)["Evaluator"].outputs["model"]
    digest = model.custom_properties["digest"].string_value
    kept = model.state == model.LIVE and result.report.exists()
    if not (kept and is_served(model_base(config), result.version, digest)):
        return None
    copy_as_cached(store, last, run_id)
    cached = {"seconds": dict.fromkeys(result.seconds, 0.0), "cached": tuple(result.seconds)}
    return result.model_copy(update={"run": run_id, "pushed": False, "log": log, **cached})


def _request(config: RunConfig, digests: Digests) -> str:
    return hashlib.sha256(f"{digests.recipe} {config.model_dump_json()}".encode()).hexdigest()

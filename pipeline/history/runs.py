"""A workspace's runs, and which of them made a served version. Loads no TensorFlow."""

import json
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from ...schemas.base import Schema
from ...schemas.errors import InputError
from ...schemas.results.model_summary import ModelSummary
from ...schemas.results.verdict import Verdict
from ...storage.versions import find_version, read_manifest
from ...storage.workspace import Workspace
from .metadata import ComponentRun, all_runs, custom_property
from .rollback import original_version

COMPARISON_PREFIX = "compare-"
"""Starts the name of a run that only prepared data for `diabolo compare`."""

Outcome = Literal["passed", "refused", "forced", "unfinished"]


class Run(Schema):
    """One run, as ML Metadata records it. A field is None if the run ended before that step."""

    run: str
    started: datetime
    outcome: Outcome
    name: str | None
    version: int | None
    """The version that held its model when it ended."""
    pushed: bool
    serving: bool
    """Its model is the one that is served under its name now."""
    settings: dict[str, Any]
    """Every setting of the data and the model."""
    data_digest: str | None
    code_digest: str | None
    model_digest: str | None
    software: str | None
    backbone: str | None
    """Its name and its revision, if the model has one."""
    model: ModelSummary | None
    verdict: Verdict | None
    report: Path | None
    cached: tuple[str, ...]


class Lineage(Schema):
    """A pushed version, and the run that made its model."""

    name: str
    version: int
    restores: int | None
    """The version that this one is a copy of, if a rollback made it."""
    made_by: Run


def runs(workspace: Workspace) -> Iterator[Run]:
    """The workspace's runs, the newest first."""
    for context, steps in all_runs(workspace):
        if "ExampleGen" in steps and not context.name.startswith(COMPARISON_PREFIX):
            yield _run(workspace, context, steps)


def lineage(workspace: Workspace, name: str, version: int | None = None) -> Lineage:
    """Finds the run that made the given version of the model `name`, or the served one."""
    folder = find_version(workspace, name, version)
    number, first = int(folder.name), original_version(folder)
    wanted = name, read_manifest(folder).digest
    makers = [run for run in runs(workspace) if (run.name, run.model_digest) == wanted]
    if makers:
        # A run that was stopped just as it pushed has no record of that.
        run = max(makers, key=lambda run: (run.version == first, run.pushed))
        restores = first if first != number else None
        return Lineage(name=name, version=number, restores=restores, made_by=run)
    raise InputError(
        f"No run in {workspace.root} made version {number} of {name!r}. "
        "Ask in the workspace that it was copied from."
    )


def _run(workspace: Workspace, context: Any, steps: dict[str, ComponentRun]) -> Run:
    def parameter(component: str, key: str) -> str | None:
        return custom_property(steps[component].execution, key) if component in steps else None

    def output(component: str, channel: str) -> Any:
        return steps[component].outputs.get(channel) if component in steps else None

    model = output("Evaluator", "model") or output("Trainer", "model")
    push = output("Pusher", "pushed_model")
    verdict = custom_property(output("Evaluator", "blessing"), "verdict")
    verdict = Verdict.model_validate_json(verdict) if verdict else None
    summary, digest = custom_property(model, "summary"), custom_property(model, "digest")
    base, version = parameter("Pusher", "base"), custom_property(push, "pushed_version")
    name = base and Path(base).name
    settings = json.loads(parameter("ExampleGen", "options") or "{}")
    settings |= json.loads(parameter("Trainer", "options") or "{}")
    report = output("Reporter", "report")
    return Run(
        run=context.name,
        started=datetime.fromtimestamp(context.create_time_since_epoch // 1000).astimezone(),
        outcome=_outcome(verdict, push),
        name=name,
        version=version,
        pushed=bool(custom_property(push, "pushed")) and not steps["Pusher"].cached,
        serving=bool(name and version and digest == _served_digest(workspace, name)),
        settings=settings,
        data_digest=parameter("ExampleGen", "digest"),
        code_digest=parameter("Trainer", "code_digest"),
        model_digest=digest,
        software=custom_property(model, "software"),
        backbone=custom_property(model, "backbone"),
        model=ModelSummary.model_validate_json(summary) if summary else None,
        verdict=verdict,
        report=report and next(workspace.artifact(report.uri).glob("*.html"), None),
        cached=tuple(component for component, step in steps.items() if step.cached),
    )


def _outcome(verdict: Verdict | None, push: Any) -> Outcome:
    if verdict is None or push is None:
        return "unfinished"
    if verdict.blessed:
        return "passed"
    return "forced" if custom_property(push, "forced") else "refused"


def _served_digest(workspace: Workspace, name: str) -> str | None:
    try:
        return read_manifest(find_version(workspace, name)).digest
    except InputError:
        return None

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
from ...storage.workspace import Workspace, versions
from .metadata import Step, all_runs
from .rollback import origin

COMPARISON = "compare-"
"""Starts the name of a run that only prepared data for `diabolo compare`."""

Outcome = Literal["passed", "refused", "forced", "unfinished"]


class Run(Schema):
    """What a run did not get as far as is None."""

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
    model: ModelSummary | None
    verdict: Verdict | None
    report: Path | None
    cached: tuple[str, ...]


class Lineage(Schema):
    name: str
    version: int
    restores: int | None
    """The version that this one is a copy of, if a rollback made it."""
    made_by: Run


def runs(workspace: Workspace) -> Iterator[Run]:
    """The newest first."""
    for context, steps in all_runs(workspace):
        if "ExampleGen" in steps and not context.name.startswith(COMPARISON):
            yield _run(workspace, context, steps)


def lineage(workspace: Workspace, name: str, version: int | None = None) -> Lineage:
    """Of the given version, or of the served one."""
    folder = find_version(workspace, name, version)
    number, first = int(folder.name), origin(folder)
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


def _run(workspace: Workspace, context: Any, steps: dict[str, Step]) -> Run:
    def given(component: str, key: str) -> str | None:
        return _value(steps[component].execution, key) if component in steps else None

    def output(component: str, channel: str) -> Any:
        return steps[component].outputs.get(channel) if component in steps else None

    model = output("Evaluator", "model") or output("Trainer", "model")
    push = output("Pusher", "pushed_model")
    verdict, summary = _value(output("Evaluator", "blessing"), "verdict"), _value(model, "summary")
    verdict = Verdict.model_validate_json(verdict) if verdict else None
    base, digest = given("Pusher", "base"), _value(model, "digest")
    name = base and Path(base).name
    options = given("ExampleGen", "options"), given("Trainer", "options")
    return Run(
        run=context.name,
        started=datetime.fromtimestamp(context.create_time_since_epoch // 1000).astimezone(),
        outcome=_outcome(verdict, push),
        name=name,
        version=_value(push, "pushed_version"),
        pushed=bool(_value(push, "pushed")) and not steps["Pusher"].cached,
        serving=bool(
            name and _value(push, "pushed_version") and digest == _served(workspace, name)
        ),
        settings={
            key: value for part in options for key, value in json.loads(part or "{}").items()
        },
        data_digest=given("ExampleGen", "digest"),
        code_digest=given("Trainer", "code_digest"),
        model_digest=digest,
        software=_value(model, "software"),
        model=ModelSummary.model_validate_json(summary) if summary else None,
        verdict=verdict,
        report=_report(workspace, output("Reporter", "report")),
        cached=tuple(component for component, step in steps.items() if step.cached),
    )


def _value(record: Any, key: str) -> Any:
    """A custom property of an artifact or execution, if both exist."""
    if record is None or key not in record.custom_properties:
        return None
    value = record.custom_properties[key]
    return getattr(value, value.WhichOneof("value"))


def _outcome(verdict: Verdict | None, push: Any) -> Outcome:
    if verdict is None or push is None:
        return "unfinished"
    return "passed" if verdict.blessed else "forced" if _value(push, "forced") else "refused"


def _served(workspace: Workspace, name: str) -> str | None:
    folders = list(versions(workspace.model_base(name)).values())
    try:
        return read_manifest(folders[-1]).digest if folders else None
    except InputError:
        return None


def _report(workspace: Workspace, artifact: Any) -> Path | None:
    return artifact and next(workspace.artifact(artifact.uri).glob("*.html"), None)

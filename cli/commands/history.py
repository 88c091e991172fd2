"""`diabolo runs`, `lineage`, `rollback` and `clean`."""

import json
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich import filesize
from rich.table import Table

from ...pipeline.callbacks import RunCallback
from ...schemas.addresses import DEFAULT_NAME, DEFAULT_WORKSPACE
from ...schemas.config import RunConfig
from ...storage.workspace import Workspace
from ..console import messages, plain, print_json, print_result, print_titled, results
from ..options import Json, Name, PushTo, Version, WorkspacePath

if TYPE_CHECKING:
    from ...pipeline.history.runs import Run

WORKSPACE = Path(DEFAULT_WORKSPACE)
DIGEST_LENGTH = 12


class _Announcer(RunCallback):
    def started(self, step: str) -> None:
        messages.print(step)


def runs(
    workspace: WorkspacePath = WORKSPACE,
    last: Annotated[int, typer.Option("-n", min=1, help="How many runs to list.")] = 50,
    push_to: PushTo = None,
    as_json: Json = False,
) -> None:
    """List the runs, the newest first, with their scores."""
    from ...pipeline.history import runs

    found = list(islice(runs.runs(Workspace(workspace, push_to)), last))
    if as_json:
        print_json({"runs": [run.model_dump(mode="json") for run in found]})
        return
    table = Table(box=None, pad_edge=False)
    for title in ("started", "data", "model", "error", "PCA", "outcome", "version"):
        table.add_column(title, overflow="fold", no_wrap=title in ("error", "PCA", "outcome"))
    for run in found:
        table.add_row(*map(plain, _cells(run)))
    results.print(table)


def lineage(
    workspace: WorkspacePath = WORKSPACE,
    name: Name = DEFAULT_NAME,
    version: Version = None,
    push_to: PushTo = None,
    as_json: Json = False,
) -> None:
    """Show which data, settings and code made the served model, and how it scored."""
    from ...pipeline.history import runs

    found = runs.lineage(Workspace(workspace, push_to), name, version)
    if as_json:
        print_json(found.model_dump(mode="json"))
        return
    run = found.made_by
    restores = f", a rollback to version {found.restores}" if found.restores else ""
    lines = [
        ("Version", f"{found.version} of {name}{restores}"),
        ("Run", f"{run.run}, {run.outcome}"),
        ("Data", f"{run.settings['data']}, digest {run.data_digest:.{DIGEST_LENGTH}}"),
        *(("Setting", f"{key}: {value}") for key, value in _non_default(run.settings).items()),
        ("Code", f"{run.software}, digest {run.code_digest:.{DIGEST_LENGTH}}"),
        *[("Backbone", run.backbone or "")] * bool(run.backbone),
        ("Model", f"{_model(run)}, digest {run.model_digest:.{DIGEST_LENGTH}}"),
    ]
    if verdict := run.verdict:
        lines += verdict.lines()
    print_titled([*lines, ("Report", run.report or "none")])


def rollback(
    workspace: WorkspacePath = WORKSPACE,
    name: Name = DEFAULT_NAME,
    to: Annotated[int | None, typer.Option(help="A version. By default, the one before.")] = None,
    push_to: PushTo = None,
    as_json: Json = False,
) -> None:
    """Serve an earlier model again, as a new version. Nothing is deleted."""
    from ...pipeline.history.rollback import rollback as roll_back

    done = roll_back(Workspace(workspace, push_to), name, to, _Announcer())
    text = f"Version {done.version} now serves the model of version {done.restores}."
    print_result(as_json, done.model_dump(), text)


def clean(
    workspace: WorkspacePath = WORKSPACE,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list what would go.")] = False,
    as_json: Json = False,
) -> None:
    """Free the intermediate artifacts. Versions, indexes, reports and the history stay."""
    from ...pipeline.history import cleaning

    done = cleaning.clean(Workspace(workspace), dry_run, _Announcer())
    total = f"{filesize.decimal(done.bytes)} in {len(done.folders)} folders."
    lines = [*map(str, done.folders), f"Would free {total}"] if dry_run else [f"Freed {total}"]
    print_result(as_json, done.model_dump(mode="json"), "\n".join(lines))


def _cells(run: "Run") -> list[str]:
    errors = run.verdict.squared_error.model_dump().values() if run.verdict else (None, None)
    version = f"{run.name} {run.version}" if run.version else ""
    return [
        f"{run.started:%Y-%m-%d %H:%M}",
        Path(run.settings["data"]).name,
        _model(run),
        *("" if error is None else f"{error:.4g}" for error in errors),
        run.outcome,
        version + ", served" * run.serving,
    ]


def _model(run: "Run") -> str:
    return f"{','.join(run.model.presets)}, code {run.model.code_size}" if run.model else ""


def _non_default(settings: dict[str, Any]) -> dict[str, str]:
    """The settings that are not at their defaults, as `--set` takes them."""
    defaults = RunConfig(data=settings["data"]).model_dump(mode="json")
    return {
        key: json.dumps(value, ensure_ascii=False)
        for key, value in settings.items()
        if value != defaults.get(key)
    }

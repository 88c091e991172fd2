"""`diabolo evaluate`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...schemas.addresses import DEFAULT_NAME, DEFAULT_WORKSPACE
from ..console import messages, print_json, print_titled
from ..inference import reporting_drift
from ..options import Data, Json, Name, PushTo, Version, WorkspacePath

if TYPE_CHECKING:
    from ...schemas.results.evaluation import EvaluationResult

WORKSPACE = Path(DEFAULT_WORKSPACE)


def evaluate(
    data: Data,
    label: Annotated[str | None, typer.Option(metavar="COLUMN", help="The labels.")] = None,
    normal: Annotated[
        str | None, typer.Option(metavar="VALUE", help="The label of the normal rows.")
    ] = None,
    workspace: WorkspacePath = WORKSPACE,
    name: Name = DEFAULT_NAME,
    version: Version = None,
    push_to: PushTo = None,
    as_json: Json = False,
) -> None:
    """Measure a pushed model on other data, beside its baselines."""
    from ...pipeline import evaluation
    from ...pipeline.local.process_state import logged_to

    model = {"workspace": workspace, "name": name, "version": version, "push_to": push_to}
    with logged_to(Path(os.devnull)), reporting_drift() as drifted, messages.status("Measuring"):
        result = evaluation.evaluate(data, label=label, normal=normal, **model)
    if as_json:
        print_json(result.model_dump(mode="json") | {"moved": drifted})
    else:
        _print_result(result)


def _print_result(result: "EvaluationResult") -> None:
    error = result.squared_error
    lines = [
        ("Model", f"version {result.version} of {result.name}, with the goal {result.goal}"),
        ("Rows", f"{result.rows:,}"),
    ]
    if error.model is not None and error.pca is not None:
        lines.append(("Error", f"{error.model:.4g} per row; PCA has {error.pca:.4g}"))
    for one in result.measures:
        figures = list(map(str, one.comparisons)) or ["the model gave values that are not finite"]
        lines += [("Measure", f"{one.measure}: {figure}") for figure in figures]
        sampled = f"on a sample of {one.rows:,} rows" * (one.rows < result.rows)
        lines += [("", note) for note in (sampled, one.basis) if note]
    extras = ("Alarms", result.alarms), ("Search", result.neighbours)
    print_titled([*lines, *(line for line in extras if line[1])])

"""The summary and the warnings that `diabolo run` prints when it ends."""

import shlex
from pathlib import Path

from ..pipeline import RunResult
from ..schemas.addresses import DEFAULT_NAME, DEFAULT_WORKSPACE
from ..schemas.config import RunConfig
from ..schemas.dataset import Dataset
from ..schemas.goals import GOALS
from ..storage.versions import read_manifest
from ..storage.workspace import model_base
from .console import messages, print_titled, results


def print_summary(result: RunResult, config: RunConfig) -> None:
    """Prints the data, the model, the verdict and the command to try next."""
    model, verdict, error = result.model, result.verdict, result.squared_error
    rows = ", ".join(f"{count:,} {split}" for split, count in result.rows.items())
    higher_is_better = any(comparison.higher_is_better for comparison in verdict.comparisons)
    lines = [
        ("Rows", rows),
        ("Split", str(result.split)),
        *(("Skipped", f"{column.name}: {column.why}") for column in result.skipped),
        ("Ignored", result.ignored and f"{', '.join(result.ignored)}: still accepted, but unused"),
        (
            "Model",
            f"{','.join(model.presets)}; a code of {model.code_size}, "
            f"a hash of {model.bits} bits; {model.epochs} epoch{'s' * (model.epochs != 1)}",
        ),
        ("", verdict.baseline_note(model)),
        ("Tuning", model.tuning and model.tuning.outcome(higher_is_better)),
        (
            "Error",
            f"{_format_error(error.model)} per test row; "
            f"PCA of size {model.pca_components} has {_format_error(error.pca)}",
        ),
        *(("", f"{name.replace('_', ' ')}: {value:.4g}") for name, value in model.findings.items()),
        *_monitoring(result, config),
        *verdict.lines(),
        ("Verdict", _verdict(result)),
        ("Report", str(result.report)),
    ]
    if result.version is not None:
        folder = model_base(config) / str(result.version)
        state = "pushed to" if result.pushed else "already in"
        lines.append(("Version", f"{result.version}, {state} {folder}"))
        if not config.push_to:
            dataset = read_manifest(folder).dataset
            lines += [("Hint", dataset.backbone_hint), ("Next", _next_command(config, dataset))]
    results.print()
    print_titled(line for line in lines if line[1])


def print_warnings(result: RunResult) -> None:
    """Prints to standard error what must not be missed, even under `--json`."""
    movement = result.verdict.movement
    if result.pushed and movement and movement.is_large:
        messages.print(f"Warning: {movement}", style="bold yellow")
    for refusal in result.verdict.refusals:
        messages.print(f"The gate refused the model. {refusal}", style="red")
    if result.version is None:
        messages.print("Nothing was pushed. --force would push it all the same.")


def _monitoring(result: RunResult, config: RunConfig) -> list[tuple[str, str]]:
    """What a pushed monitor found, and the settings that it runs by."""
    if result.version is None:
        return []
    manifest = read_manifest(model_base(config) / str(result.version))
    if not (found := manifest.monitoring):
        return []
    from ..readers.series.clock import format_interval

    dataset, reading = manifest.dataset, manifest.dataset.reading
    step, settle = (format_interval(time, dataset) for time in (reading.step or 1, found.settle))
    times = f"{reading.order_by!r}, every {step}" if reading.order_by else "the rows' order"
    return [
        ("Time", f"{times}; seasons: {found.seasons}; windows of {found.window} points"),
        (
            "Alerts",
            f"false events in 10,000 points: {found.false_events:g}; a new level settles in "
            f"{settle}; a new entity warms up for {found.warm_up:,} points",
        ),
    ]


def _format_error(value: float | None) -> str:
    return "no finite error" if value is None else f"{value:.4g}"


def _verdict(result: RunResult) -> str:
    outcome = "passed" if result.blessed else "refused" + ", but forced" * bool(result.version)
    if result.verdict.weak:
        return f"{outcome}; a weak verdict, from only {result.verdict.test_rows} test rows"
    return outcome


def _next_command(config: RunConfig, dataset: Dataset) -> str:
    goal = GOALS[config.goal]
    words = [config.data if word == "DATA" else word for word in goal.command]
    if config.workspace != Path(DEFAULT_WORKSPACE):
        words += ["-w", str(config.workspace)]
    if config.name != DEFAULT_NAME:
        words += ["--name", config.name]
    is_folder = goal.writes_images and all(feature.is_image for feature in dataset.features)
    return shlex.join(["diabolo", *words, "-o", "results" if is_folder else "results.csv"])

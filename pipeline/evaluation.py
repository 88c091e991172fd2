"""A pushed model on other data, beside the baselines that its run fitted."""

import tempfile
from collections import Counter
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Any

from .. import readers
from ..readers.batch import Batch
from ..readers.cells import values
from ..readers.column_names import listing
from ..readers.drift import DriftMonitor
from ..readers.series.ordering import in_time_order
from ..schemas.addresses import DEFAULT_NAME, DEFAULT_WORKSPACE
from ..schemas.dataset import MISSING_TOKENS, Dataset, Split
from ..schemas.errors import InputError
from ..schemas.manifest import Manifest
from ..schemas.model_options import ModelOptions
from ..schemas.results.evaluation import EvaluationResult
from ..serving.integrity import verify_checksums
from ..storage.versions import find_version, read_manifest
from ..storage.workspace import Workspace
from .history.metadata import steps_of
from .history.runs import runs
from .local.process_state import prepare_for_tensorflow, state_restored


def evaluate(
    data: Any,
    *,
    label: str | None = None,
    normal: str | None = None,
    workspace: str | Path = DEFAULT_WORKSPACE,
    name: str = DEFAULT_NAME,
    version: int | None = None,
    push_to: str | None = None,
) -> EvaluationResult:
    """Measures a pushed model on other data, as the gate measured it. Changes nothing.

    Args:
        data: A DataFrame, an array, a dict of arrays, or the path of files.
        label: The column of labels. By default the training data's, if this data has it.
        normal: For a detector, the label of the normal rows. By default the one that training was
            given, or else 0 or false, or else the commonest.
        workspace: The workspace of the run that pushed the model.
        name: The model's name.
        version: The version's number. By default, the newest.
        push_to: Where the run pushed it, if not to the workspace.

    Returns:
        The measure of the model's goal, for the model and for each baseline.

    Raises:
        InputError: The data does not suit the model, or `diabolo clean` has deleted the baselines.
    """
    place = Workspace(Path(workspace), push_to)
    folder = find_version(place, name, version)
    verify_checksums(folder)
    manifest = read_manifest(folder)
    from_run = _from_its_run(place, name, manifest.digest)
    dataset = _with_label(manifest.dataset, label)
    batches = _read(data, dataset, needs_labels=bool(label or normal))

    with state_restored(), tempfile.TemporaryDirectory() as uri:
        prepare_for_tensorflow(f"{data if isinstance(data, str) else ''} {push_to}")
        from ..components.artifacts import files
        from ..components.artifacts.raw_examples import Contents
        from ..components.evaluator.other_data import OtherData, write_test_points, write_test_split

        counts = write_test_split(DriftMonitor(manifest).warning(batches), dataset, uri)
        if manifest.monitoring:
            write_test_points((points for points, _ in in_time_order(data, dataset)), uri)
        classes = _classes(counts, manifest, normal)
        contents = Contents(dataset=dataset, rows={"test": counts.total()}, classes=classes)
        files.write_json(contents, Contents.path(uri))
        measure = manifest.model.measure
        return OtherData(
            folder, None, None, uri, **from_run, anew="", measure_name=measure
        ).result()


def _from_its_run(workspace: Workspace, name: str, digest: str) -> dict[str, Any]:
    """The settings of a run that made this model, and the artifacts that its baselines need."""
    for run in runs(workspace):
        if (run.name, run.model_digest) == (name, digest):
            steps = steps_of(workspace, run.run)
            kept = steps["Transform"].outputs["transformed"], steps["Baseline"].outputs["pca"]
            transformed, pca = (workspace.artifact(artifact.uri) for artifact in kept)
            if transformed.is_dir() and pca.is_dir():
                options = {k: v for k, v in run.settings.items() if k in ModelOptions.model_fields}
                uris = {"transformed_uri": str(transformed), "pca_uri": str(pca)}
                return {**uris, "options": ModelOptions.model_validate(options)}
    raise InputError(
        f"The baselines of {name!r} are fitted on its training rows, and {workspace.root} "
        "lacks those: it was cleaned, or the model was made elsewhere. Repeat the model's "
        "`diabolo run` here, which brings them back."
    )


def _with_label(dataset: Dataset, label: str | None) -> Dataset:
    if label in dataset.input_columns:
        raise InputError(f"--label names {label!r}, which is an input of the model. Name another.")
    return dataset.model_copy(update={"label": label or dataset.label, "split": Split()})


def _read(data: Any, dataset: Dataset, needs_labels: bool) -> Iterable[Batch]:
    """Reads the first batch at once, so that bad data is refused before TensorFlow loads."""
    is_path = isinstance(data, str | Path)
    batches = (
        readers.read(str(data), dataset) if is_path else iter([readers.convert(data, dataset)])
    )
    if not len(first := next(batches)):
        raise InputError("The data has no rows.")
    if needs_labels and first.labels is None:
        raise InputError(
            f"--label names {dataset.label!r}, which is not a column of the data."
            if dataset.label
            else "--normal names a label. Name the labels' column with --label."
        )
    return chain([first], batches)


def _classes(counts: Counter[str], manifest: Manifest, normal: str | None) -> tuple[str, ...]:
    """As `Contents.classes`: for a detector the normal label alone, and none for a single class."""
    labels = [label for label, _ in counts.most_common() if label]
    by_spelling = {label.lower(): label for label in reversed(labels)}
    if normal is not None:
        if (wanted := values.label(normal.strip(), MISSING_TOKENS).lower()) not in by_spelling:
            raise InputError(f"--normal is {normal!r}, but the labels are {listing(labels)}.")
        return (by_spelling[wanted],) if len(labels) > 1 else ()
    if len(labels) < 2:
        return ()
    if manifest.model.measure not in ("detection", "monitoring"):
        return tuple(labels)
    usual = (manifest.dataset.reading.normal or "").lower(), "normal", "0", "false"
    return (next((by_spelling[word] for word in usual if word in by_spelling), labels[0]),)

"""Trainer: fits the autoencoder and its heads, and exports the SavedModel."""

import shutil
from pathlib import Path

from tfx.v1.types.standard_artifacts import (
    Examples,
    ExampleStatistics,
    HyperParameters,
    Model,
    ModelRun,
    TransformGraph,
    TunerResults,
)

from ...models import train
from ...models.cells import needs_masked, train_masked
from ...models.tuning import with_settings
from ...schemas.model_options import ModelOptions
from ...schemas.results.model_summary import form_of
from ..artifacts.exported_model import record_properties
from ..artifacts.training_notes import ROWS_PER_FILTER, write_notes
from ..artifacts.tuning import read_tuning
from ..dsl import Input, OptionalInput, Output, Text, component
from ..progress import log_progress
from .inspection import Inspection
from .monitoring import fit_monitor
from .packaging import Sources, write_model

EPOCHS_BESIDE_PATCHES = 5
"""Where patches give the score, the autoencoder gives only the codes, which are not the goal."""


@component
def Trainer(
    statistics: Input[ExampleStatistics],
    transformed: Input[Examples],
    transform_graph: Input[TransformGraph],
    pca: Input[Model],
    model: Output[Model],
    model_run: Output[ModelRun],
    options: Text,
    checkpoints: Text,
    code_digest: Text,
    predecessor: Text,
    predecessor_digest: Text,
    examples: OptionalInput[Examples] = None,
    best_hyperparameters: OptionalInput[HyperParameters] = None,
    tuner_results: OptionalInput[TunerResults] = None,
) -> None:
    """Trains a model as `options` say, with any settings that the Tuner chose.

    An interrupted run resumes from the folder `checkpoints`.
    `predecessor` is the folder of the version whose codes the model is to keep, or "". Its digest
    joins TFX's cache key. A monitor, or an inspector of patches, is fitted on `examples`.
    """
    settings = ModelOptions.model_validate_json(options)
    tuning = None
    if best_hyperparameters and tuner_results:
        tuning = read_tuning(best_hyperparameters.uri, tuner_results.uri)
        settings = with_settings(settings, tuning.chosen)
    uris = statistics.uri, transformed.uri, transform_graph.uri, pca.uri
    sources = Sources(*uris, predecessor, code_digest)
    layout, splits = sources.layout, (sources.training, sources.validation)
    has_masked = needs_masked(settings, layout.blocks)
    each = settings
    if (has_masked or layout.dataset.reading.timed) and settings.time_budget:
        each = settings.model_copy(update={"time_budget": settings.time_budget / 2})
    if layout.dataset.inspected and not (settings.epochs or settings.time_budget):
        each = settings.model_copy(update={"epochs": EPOCHS_BESIDE_PATCHES})
    autoencoder, summary, history = train(
        each,
        layout.blocks,
        *splits,
        sources.pca,
        Path(checkpoints),
        log_progress,
        sources.predecessor,
    )
    summary = summary.model_copy(update={"tuning": tuning, "form": form_of(settings.recipe())})
    masked = train_masked(each, layout.blocks, layout.error_groups, *splits) if has_masked else None
    monitor = None
    inspection = examples and Inspection.fitted(examples.uri, settings)
    if examples and layout.dataset.reading.timed:
        monitor = fit_monitor(examples.uri, layout.dataset, each)
    write_model(
        autoencoder, summary, settings, sources, model.uri, None, masked, monitor, inspection
    )
    write_notes(autoencoder, history, sources.validation.sample(ROWS_PER_FILTER).x, model_run.uri)
    record_properties(model)
    shutil.rmtree(checkpoints, ignore_errors=True)

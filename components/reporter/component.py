"""Reporter: one HTML page on the run, whatever the verdict."""

import json
from typing import Any

from tfx.types.standard_artifacts import (
    ExampleAnomalies,
    Examples,
    InferenceResult,
    Model,
    ModelBlessing,
    ModelEvaluation,
    ModelRun,
)

from ...storage.locations import location
from ...storage.versions import read_manifest
from ..artifacts import files
from ..artifacts.exported_model import serving_folder
from ..artifacts.pca import read_pca
from ..artifacts.raw_examples import Contents
from ..artifacts.training_notes import read_notes
from ..data_checks import surprises
from ..dsl import Input, Output, Text, component
from ..evaluator.component import read_verdict
from ..evaluator.report_samples import Denoised, Generated, Sampled, Strangest, read_exhibit
from . import galleries, training_charts
from .columns import columns
from .drawing import filter_pictures
from .drift import Profile, drift
from .findings import Findings
from .page import render

REPORT_FILE = "report.html"


@component
def Reporter(
    examples: Input[Examples],
    anomalies: Input[ExampleAnomalies],
    pca: Input[Model],
    model: Input[Model],
    model_run: Input[ModelRun],
    blessing: Input[ModelBlessing],
    exhibit: Input[InferenceResult],
    report: Output[ModelEvaluation],
    config: Text,
    served: Text,
) -> None:
    """`served` is the folder of the version that the model was held against, or ""."""
    folder = serving_folder(model.uri)
    manifest, profile, notes = read_manifest(folder), Profile.of(folder), read_notes(model_run.uri)
    layout, sampled = profile.layout, read_exhibit(exhibit.uri, Sampled)
    assert sampled is not None
    found = Findings(sampled, layout, manifest.model, read_pca(pca.uri))
    page = render(
        "report.html",
        manifest=manifest,
        verdict=read_verdict(blessing.uri),
        config=json.loads(config),
        config_text=config,
        rows=Contents.of(examples.uri).rows,
        found=found,
        galleries=_galleries(found, manifest.goal, exhibit.uri) if found.finite else {},
        learning=training_charts.learning_chart(notes.history),
        filters=filter_pictures(notes.filters, layout),
        filter_chart=lambda: training_charts.filter_chart(notes.filters, layout),
        columns=columns(layout, sampled.x),
        surprises=surprises(anomalies.uri, manifest.dataset),
        served=served and location(served).name,
        drift=drift(Profile.of(location(served)), profile) if served else [],
    )
    files.write_bytes(page, f"{report.uri}/{REPORT_FILE}")


def _galleries(found: Findings, goal: str, uri: str) -> dict[str, Any]:
    shown = {"reconstructions": galleries.reconstructions(found)}
    if goal == "hash":
        shown["neighbours"] = galleries.neighbours(found)
    if strangest := read_exhibit(uri, Strangest):
        shown["anomalies"] = galleries.anomalies(strangest, found.layout)
    if cleaned := read_exhibit(uri, Denoised):
        shown["denoised"] = galleries.denoised(cleaned, found)
    if generated := read_exhibit(uri, Generated):
        shown["samples"] = galleries.samples(generated, found.layout)
    return shown

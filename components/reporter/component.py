"""Reporter: one HTML page on the run, whatever the verdict."""

import json
from functools import partial

from tfx.v1.types import standard_artifacts as artifacts

from ...readers.series.clock import format_interval
from ...storage.locations import location
from ...storage.versions import read_manifest
from ..artifacts import files
from ..artifacts.blessing import read_verdict
from ..artifacts.example_anomalies import read_anomalies
from ..artifacts.exported_model import read_exported_layout, serving_folder
from ..artifacts.pca import read_pca
from ..artifacts.raw_examples import Contents
from ..artifacts.report_samples import Gallery, SampledRows, ScoredRows, Timelines, read_part
from ..artifacts.training_notes import read_notes
from ..dsl import Input, Output, Text, component
from . import training_charts
from .detection import Detection
from .diagnostics import Diagnostics
from .drawing import filter_pictures
from .drift import drift_since
from .page import render
from .timelines import timeline_charts

REPORT_FILE = "report.html"


@component
def Reporter(
    examples: Input[artifacts.Examples],
    anomalies: Input[artifacts.ExampleAnomalies],
    pca: Input[artifacts.Model],
    model: Input[artifacts.Model],
    model_run: Input[artifacts.ModelRun],
    blessing: Input[artifacts.ModelBlessing],
    report_samples: Input[artifacts.InferenceResult],
    report: Output[artifacts.ModelEvaluation],
    config: Text,
    served: Text,
) -> None:
    """Writes the page from the other components' artifacts. It loads no model.

    Args:
        config: The run's settings as JSON.
        served: The folder of the version that was being served, or "".
    """
    folder, notes = serving_folder(model.uri), read_notes(model_run.uri)
    manifest, layout = read_manifest(folder), read_exported_layout(folder)
    sampled = read_part(SampledRows, report_samples.uri, "rows")
    assert sampled is not None
    scored = read_part(ScoredRows, report_samples.uri, "scores")
    timelines = read_part(Timelines, report_samples.uri, "timelines")
    page = render(
        "report.html",
        manifest=manifest,
        verdict=read_verdict(blessing.uri),
        config=json.loads(config),
        config_text=config,
        rows=Contents.of(examples.uri).rows,
        diagnostics=Diagnostics(sampled, layout, manifest.model, read_pca(pca.uri)),
        detection=scored and Detection(scored, manifest.error_names),
        timelines=timelines and list(timeline_charts(timelines)),
        interval=partial(format_interval, dataset=manifest.dataset),
        reconstructions=read_part(Gallery, report_samples.uri, "reconstructions"),
        panel=read_part(Gallery, report_samples.uri, "panel"),
        learning=training_charts.learning_chart(notes.history),
        filters=filter_pictures(notes.filters, layout),
        filter_chart=lambda: training_charts.filter_chart(notes.filters, layout),
        anomalies=read_anomalies(anomalies.uri, manifest.dataset),
        served=served and location(served).name,
        drift=served and drift_since(read_manifest(location(served)), manifest, examples.uri),
    )
    files.write_bytes(page, f"{report.uri}/{REPORT_FILE}")

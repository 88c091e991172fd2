"""Reporter: one HTML page on the run, whatever the verdict."""

from pathlib import Path

import jinja2
from tfx.types.standard_artifacts import ExampleAnomalies, Model, ModelBlessing, ModelEvaluation

from ...serving.versions import read_manifest
from .. import files
from ..data_checks import surprises
from ..dsl import Input, Output, Text, component
from ..evaluator.component import read_verdict
from ..trainer.component import serving_folder

REPORT_FILE = "report.html"


@component
def Reporter(
    anomalies: Input[ExampleAnomalies],
    model: Input[Model],
    blessing: Input[ModelBlessing],
    report: Output[ModelEvaluation],
    config: Text,
) -> None:
    manifest = read_manifest(serving_folder(model.uri))
    template = (Path(__file__).parent / REPORT_FILE).read_text(encoding="utf-8")
    page = jinja2.Template(template, autoescape=True).render(
        manifest=manifest,
        verdict=read_verdict(blessing.uri),
        surprises=surprises(anomalies.uri, manifest.dataset),
        config=config,
    )
    files.write_bytes(page.encode(), f"{report.uri}/{REPORT_FILE}")

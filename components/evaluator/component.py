"""Evaluator: runs the exported SavedModel on the raw test rows, and blesses or refuses it.

TFMA is not used: its mean skips rows that are NaN, and it has no paired test against a baseline.
"""

from dataclasses import replace

import apache_beam as beam
from apache_beam.utils.shared import Shared
from tfx.v1.types import standard_artifacts as artifacts

from ...schemas.model_options import ModelOptions
from ...schemas.results.verdict import Verdict
from ...storage.locations import copy_files, location
from ..artifacts import files
from ..artifacts.blessing import read_verdict, write_blessing, write_verdict
from ..artifacts.exported_model import record_properties, serving_folder
from ..beam_transforms import scatter
from ..dsl import BeamPipeline, Input, Output, Text, component
from ..trainer.packaging import Sources
from . import baseline_fallback
from .evaluation import BatchResult, Evaluation
from .report_panels import write_report_samples


@component(use_beam=True)
def Evaluator(
    examples: Input[artifacts.Examples],
    statistics: Input[artifacts.ExampleStatistics],
    transformed: Input[artifacts.Examples],
    transform_graph: Input[artifacts.TransformGraph],
    pca: Input[artifacts.Model],
    trained: Input[artifacts.Model],
    model: Output[artifacts.Model],
    blessing: Output[artifacts.ModelBlessing],
    report_samples: Output[artifacts.InferenceResult],
    options: Text,
    code_digest: Text,
    served: Text,
    served_digest: Text,
    anew: Text,
    earlier: Text,
    beam_pipeline: BeamPipeline = None,
) -> None:
    """Compares `trained` with its baseline and with the served version.

    Args:
        model: The model that the verdict is on: `trained`, or the baseline that took its place.
        report_samples: Test rows and predictions for the Reporter.
        options: `ModelOptions` as JSON.
        served: The folder of the served version, or "".
        served_digest: That version's digest, which only joins TFX's cache key.
        anew: Why the model was not trained to keep that version's codes, if it was not.
        earlier: The folder of an older version that was made from the same files, or "".
    """
    evaluation = Evaluation(
        candidate=serving_folder(trained.uri),
        served=location(served) if served else None,
        earlier=location(earlier) if earlier else None,
        examples_uri=examples.uri,
        transformed_uri=transformed.uri,
        pca_uri=pca.uri,
        options=ModelOptions.model_validate_json(options),
        anew=anew,
    )
    outputs = report_samples.uri, blessing.uri
    verdict = _run(beam_pipeline, evaluation, *outputs)
    if baseline_fallback.is_needed(verdict, evaluation.options):
        inputs = statistics.uri, transformed.uri, transform_graph.uri, pca.uri
        sources = Sources(*inputs, "" if anew else served, code_digest)
        lost = verdict.comparisons[0]
        baseline_fallback.write_baseline(
            evaluation.manifest.model,
            evaluation.options,
            sources,
            examples.uri,
            model.uri,
            lost.rival,
        )
        evaluation = replace(evaluation, candidate=serving_folder(model.uri))
        second = _run(beam.Pipeline(options=beam_pipeline.options), evaluation, *outputs)
        verdict = second.model_copy(update={"replaced": lost})
    else:
        copy_files(location(trained.uri), location(model.uri))
    record_properties(model)
    write_blessing(verdict, blessing)


def _run(pipeline: beam.Pipeline, evaluation: Evaluation, samples_uri: str, uri: str) -> Verdict:
    # Both steps on one worker share a copy of the evaluation, so each model is loaded once there.
    shared = Shared()
    with pipeline:
        _ = (
            scatter(pipeline, "Shards", files.shards(evaluation.examples_uri, "test"))
            | beam.FlatMap(_evaluate, evaluation, shared)
            | beam.combiners.ToList()
            | beam.Map(_conclude, evaluation, shared, samples_uri)
            | beam.Map(write_verdict, uri)
        )
    return read_verdict(uri)


def _evaluate(shard: str, evaluation: Evaluation, shared: Shared) -> list[BatchResult]:
    return list(shared.acquire(lambda: evaluation).evaluate(shard))


def _conclude(
    results: list[BatchResult], evaluation: Evaluation, shared: Shared, samples_uri: str
) -> Verdict:
    evaluation = shared.acquire(lambda: evaluation)
    write_report_samples(evaluation, [at for r in results for at in r.top_rows], samples_uri)
    return evaluation.verdict(results)

"""Evaluator: runs the exported SavedModel on the raw test rows, and blesses or refuses it.

TFMA is not used: its mean skips rows that are NaN, and it has no paired test against a rival.
"""

from collections.abc import Iterator
from dataclasses import replace

import apache_beam as beam
from apache_beam.utils.shared import Shared
from tfx.types.standard_artifacts import (
    Examples,
    InferenceResult,
    Model,
    ModelBlessing,
    TransformGraph,
)

from ...schemas.model_options import ModelOptions
from ...schemas.results.verdict import Verdict
from ...storage.locations import copy_files, location
from ..artifacts import files
from ..artifacts.exported_model import record_properties, serving_folder
from ..artifacts.raw_examples import Contents
from ..beam.transforms import spread
from ..dsl import BeamPipeline, Input, Output, Text, component
from ..trainer.packaging import Sources
from . import fallback
from .evaluation import Contest, Scores
from .report_samples import write_exhibit


@component(use_beam=True)
def Evaluator(
    examples: Input[Examples],
    transformed: Input[Examples],
    transform_graph: Input[TransformGraph],
    pca: Input[Model],
    trained: Input[Model],
    model: Output[Model],
    blessing: Output[ModelBlessing],
    exhibit: Output[InferenceResult],
    options: Text,
    code_digest: Text,
    served: Text,
    served_digest: Text,
    anew: Text,
    earlier: Text,
    beam_pipeline: BeamPipeline = None,
) -> None:
    """`model` is the one that the verdict is on: `trained`, or the baseline that took its place.

    `served` is the folder of the version to beat, or "". Its digest joins TFX's cache key.
    `anew` says why the model was not made to keep that version's codes, if it was not.
    `earlier` is the folder of an older version that was made from the same files, or "".
    """
    contest = Contest(
        candidate=serving_folder(trained.uri),
        served=location(served) if served else None,
        pca_uri=pca.uri,
        transformed_uri=transformed.uri,
        contents=Contents.of(examples.uri),
        options=ModelOptions.model_validate_json(options),
        anew=anew,
        earlier=location(earlier) if earlier else None,
    )
    uris = examples.uri, exhibit.uri, blessing.uri
    verdict = _evaluate(beam_pipeline, contest, *uris)
    if fallback.is_needed(verdict, contest.options):
        predecessor = "" if anew else served
        sources = Sources(transformed.uri, transform_graph.uri, pca.uri, predecessor, code_digest)
        fallback.write_baseline(contest.manifest.model, contest.options, sources, model.uri)
        baseline = replace(contest, candidate=serving_folder(model.uri))
        again = _evaluate(beam.Pipeline(options=beam_pipeline.options), baseline, *uris)
        verdict = again.model_copy(update={"replaced": verdict.comparisons[0]})
        files.write_json(verdict, _verdict_path(blessing.uri))
    else:
        copy_files(location(trained.uri), location(model.uri))
    record_properties(model)
    blessed = verdict.blessed
    blessing.set_string_custom_property("verdict", verdict.model_dump_json())
    blessing.set_int_custom_property("blessed", int(blessed))
    files.write_bytes(b"", f"{blessing.uri}/{'BLESSED' if blessed else 'NOT_BLESSED'}")


def _evaluate(
    pipeline: beam.Pipeline, contest: Contest, examples_uri: str, exhibit_uri: str, uri: str
) -> Verdict:
    # Both steps on one worker use one copy of the contest, so each model is loaded once there.
    loaded = Shared()
    shards = files.shards(examples_uri, "test")
    with pipeline:
        _ = (
            spread(pipeline, "Shards", shards)
            | beam.FlatMap(_score, contest, loaded)
            | beam.combiners.ToList()
            | beam.Map(_judge, contest, loaded, shards, exhibit_uri)
            | beam.Map(files.write_json, _verdict_path(uri))
        )
    return read_verdict(uri)


def read_verdict(blessing_uri: str) -> Verdict:
    return files.read_json(Verdict, _verdict_path(blessing_uri))


def _verdict_path(blessing_uri: str) -> str:
    return f"{blessing_uri}/verdict.json"


def _score(shard: str, contest: Contest, loaded: Shared) -> Iterator[Scores]:
    return loaded.acquire(lambda: contest).score(shard)


def _judge(
    parts: list[Scores], contest: Contest, loaded: Shared, shards: list[str], exhibit_uri: str
) -> Verdict:
    contest = loaded.acquire(lambda: contest)
    write_exhibit(contest, shards, [p for part in parts for p in part.strangest], exhibit_uri)
    return contest.judge(parts)

"""StatisticsGen: TensorFlow Data Validation's statistics of the training and test rows.

It runs TFDV's own generators in one Beam combine. The stock executor builds some fifty Beam steps
for each split, which takes longer than the rest of a small run's data steps together.
"""

from typing import Any

import apache_beam as beam
from tensorflow_data_validation import StatsOptions
from tensorflow_data_validation.statistics import stats_impl
from tfx.types import artifact_utils
from tfx.types.standard_artifacts import Examples, ExampleStatistics

from . import files, raw_examples
from .beam_steps import Total, spread
from .dsl import BeamPipeline, Input, Output, component
from .raw_examples import LABEL, Contents

SPLITS = ["train", "test"]

Partial = list[Any]
"""Each generator's accumulator."""


@component(use_beam=True)
def StatisticsGen(
    examples: Input[Examples],
    statistics: Output[ExampleStatistics],
    beam_pipeline: BeamPipeline = None,
) -> None:
    """Covers each column that has a tensor to itself. A histogram of all pixels tells nothing."""
    features = Contents.of(examples.uri).dataset.of_kind("number", "category")
    columns = [feature.tensor for feature in features if feature.position is None] + [LABEL]
    shards = [(split, path) for split in SPLITS for path in files.shards(examples.uri, split)]
    with beam_pipeline:
        _ = (
            spread(beam_pipeline, "Shards", shards)
            | beam.Map(_measure, columns)
            | beam.CombinePerKey(Total(_merge))
            | beam.Map(_write, statistics.uri)
        )
    statistics.split_names = artifact_utils.encode_split_names(SPLITS)


def _generators() -> list[Any]:
    return stats_impl.get_generators(StatsOptions(), in_memory=True)


def _measure(shard: tuple[str, str], columns: list[str]) -> tuple[str, Partial]:
    split, path = shard
    [batch] = raw_examples.read_shard(path, columns).combine_chunks().to_batches()
    return split, [g.add_input(g.create_accumulator(), batch) for g in _generators()]


def _merge(first: Partial, second: Partial) -> Partial:
    triples = zip(_generators(), first, second, strict=True)
    return [generator.merge_accumulators(pair) for generator, *pair in triples]


def _write(total: tuple[str, Partial], uri: str) -> None:
    split, partial = total
    found = stats_impl.extract_statistics_output(partial, _generators())
    files.write_bytes(
        found.SerializeToString(), f"{files.split_folder(uri, split)}/FeatureStats.pb"
    )

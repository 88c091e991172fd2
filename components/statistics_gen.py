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

from .artifacts import files, raw_examples
from .artifacts.raw_examples import LABEL, Contents
from .beam.transforms import spread
from .dsl import BeamPipeline, Input, Output, component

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
            | beam.CombinePerKey(_Measure(columns))
            | beam.Map(_write, statistics.uri)
        )
    statistics.split_names = artifact_utils.encode_split_names(SPLITS)


def _generators() -> list[Any]:
    return stats_impl.get_generators(StatsOptions(), in_memory=True)


class _Measure(beam.CombineFn):
    """Takes shards' paths. One sketch takes many shards, which is faster than merging one each."""

    def __init__(self, columns: list[str]) -> None:
        super().__init__()
        self.columns = columns

    def create_accumulator(self, *args: Any, **kwargs: Any) -> Partial:
        return [generator.create_accumulator() for generator in _generators()]

    def add_input(self, mutable_accumulator: Any, element: Any, *args: Any, **kwargs: Any) -> Any:
        [batch] = raw_examples.read_shard(element, self.columns).combine_chunks().to_batches()
        pairs = zip(_generators(), mutable_accumulator, strict=True)
        return [generator.add_input(so_far, batch) for generator, so_far in pairs]

    def merge_accumulators(self, accumulators: Any, *args: Any, **kwargs: Any) -> Partial:
        by_generator = zip(_generators(), *accumulators, strict=True)
        return [generator.merge_accumulators(parts) for generator, *parts in by_generator]

    def extract_output(self, accumulator: Any, *args: Any, **kwargs: Any) -> Partial:
        return accumulator


def _write(total: tuple[str, Partial], uri: str) -> None:
    split, partial = total
    found = stats_impl.extract_statistics_output(partial, _generators())
    files.write_bytes(
        found.SerializeToString(), f"{files.split_folder(uri, split)}/FeatureStats.pb"
    )

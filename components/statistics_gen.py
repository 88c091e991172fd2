"""StatisticsGen: statistics of the training and test rows, in TFDV's format.

TFDV's own generators sketch the quantiles of every cell, which takes as long as reading the data
does. Drift needs only five quantiles of each number, and a sample gives those.
"""

import json
from collections import Counter
from typing import Any, cast

import apache_beam as beam
from tfx.v1.types.standard_artifacts import Examples, ExampleStatistics

from .artifacts import files, raw_examples
from .artifacts.raw_examples import LABEL, Contents
from .artifacts.statistics import write_statistics
from .beam_transforms import scatter
from .dsl import BeamPipeline, Input, Output, component

SPLITS = ["train", "test"]
MAX_COUNTED_VALUES = 10_000
"""Bounds the memory for a column whose values all differ."""

ValueCounts = dict[str, Counter[bytes]]


@component(use_beam=True)
def StatisticsGen(
    examples: Input[Examples],
    statistics: Output[ExampleStatistics],
    beam_pipeline: BeamPipeline = None,
) -> None:
    """Counts the categories and labels in all rows, and summarises the numbers from a sample."""
    features = Contents.of(examples.uri).dataset.features
    columns = [*(feature.tensor for feature in features if feature.is_category), LABEL]
    shards = [(split, path) for split in SPLITS for path in files.shards(examples.uri, split)]
    with beam_pipeline:
        _ = (
            scatter(beam_pipeline, "Shards", shards)
            | beam.MapTuple(lambda split, path: (split, _count_values(path, columns)))
            | beam.CombinePerKey(cast(Any, _merge))
            | beam.Map(write_statistics, examples.uri, statistics.uri)
        )
    statistics.split_names = json.dumps(SPLITS)


def _count_values(path: str, columns: list[str]) -> ValueCounts:
    table, counts = raw_examples.read_shard(path, columns), {}
    for name in columns:
        values, times = table[name].combine_chunks().flatten().value_counts().flatten()
        counts[name] = Counter(dict(zip(values.to_pylist(), times.to_pylist(), strict=True)))
    return counts


def _merge(parts: list[ValueCounts]) -> ValueCounts:
    merged: ValueCounts = {}
    for part in parts:
        for name, counts in part.items():
            both = merged.get(name, Counter()) + counts
            merged[name] = Counter(dict(both.most_common(MAX_COUNTED_VALUES)))
    return merged

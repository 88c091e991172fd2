"""Transform: learns the units, saves them in a tf.Transform graph, and writes rows for training.

The stock executor writes a gzipped tf.Example for each row, which takes longer than training does.
tf.Transform's analyzers would add seconds of Beam stages to every run, and they share their scratch
files through TensorFlow, which cannot reach S3. So the units are learned in one Beam combine.
"""

from collections.abc import Iterator
from typing import Any, cast

import apache_beam as beam
from apache_beam.pvalue import AsSingleton
from tfx.v1.types.standard_artifacts import Examples, TransformGraph

from ..models.rows import Chunk
from ..readers.column_names import listing
from ..schemas.dataset import TRAINING_SPLITS
from ..schemas.errors import InputError
from ..schemas.results.units import VectorRule
from .artifacts import files, raw_examples, transformed_examples
from .artifacts.overlaps import shift_of
from .artifacts.raw_examples import Contents
from .artifacts.transform_graph import load_transform_fn, read_layout, write_transform_graph
from .beam_transforms import scatter, sum_globally
from .dsl import BeamPipeline, Input, Output, Text, component
from .features.layout import Layout, Statistics, merge_statistics


@component(use_beam=True)
def Transform(
    examples: Input[Examples],
    transform_graph: Output[TransformGraph],
    transformed: Output[Examples],
    vector_rule: Text,
    beam_pipeline: BeamPipeline = None,
) -> None:
    """Fits the transform to the training split, and applies it to that and the validation split."""
    contents = Contents.of(examples.uri)
    unfitted = Layout.unfitted(contents.dataset, cast(VectorRule, vector_rule))
    jobs = [
        (path, f"{files.split_folder(transformed.uri, split)}/{number:06}")
        for split in (*TRAINING_SPLITS, raw_examples.ANOMALIES)
        for number, path in enumerate(files.shards(examples.uri, split))
    ]
    with beam_pipeline:
        graph_uri = (
            scatter(beam_pipeline, "Training", files.shards(examples.uri, "train"))
            | beam.FlatMap(_analyze, unfitted)
            | sum_globally(merge_statistics)
            | beam.Map(_fit, unfitted, transform_graph.uri)
        )
        _ = scatter(beam_pipeline, "Shards", jobs) | beam.ParDo(
            _TransformShard(contents.classes), AsSingleton(graph_uri)
        )
    transformed.splits = TRAINING_SPLITS


def _analyze(path: str, unfitted: Layout) -> Iterator[Statistics]:
    for tensors, _ in raw_examples.read_slices(path, unfitted.dataset, width=1):
        yield unfitted.analyze(tensors)


def _fit(statistics: Statistics, unfitted: Layout, uri: str) -> str:
    layout = unfitted.fit(statistics)
    # A model of nothing would make no error, and so pass the gate.
    if not any(layout.units.vocabularies.get(block.name, True) for block in layout.blocks):
        names = listing(feature.name for feature in layout.dataset.features)
        raise InputError(
            f"There is nothing to learn from {names}: no value or word occurs twice in the "
            "training rows, and no date covers a day, week or year twice. Add other columns."
        )
    write_transform_graph(layout, uri)
    return uri


class _TransformShard(beam.DoFn):
    def __init__(self, classes: tuple[str, ...]) -> None:
        super().__init__()
        self.classes = classes
        self.loaded: tuple[Layout, Any] | None = None

    def process(self, job: tuple[str, str], graph_uri: str) -> None:
        # Not in `setup`, which Beam may call before the graph has been written.
        if self.loaded is None:
            layout = read_layout(graph_uri)
            self.loaded = layout, load_transform_fn(graph_uri, layout)
        layout, transform_fn = self.loaded
        source, prefix = job
        slices = raw_examples.read_slices(source, layout.dataset, layout.width)
        for part, (tensors, labels) in enumerate(slices):
            classes = raw_examples.class_numbers(labels, self.classes)
            chunk = Chunk(transform_fn(tensors).numpy(), classes)
            transformed_examples.write_shard(chunk, f"{prefix}-{part:06}", shift_of(layout.dataset))

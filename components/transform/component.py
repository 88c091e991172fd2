"""Transform: learns the units, saves them in a tf.Transform graph, and writes rows for training.

The stock executor writes a gzipped tf.Example for each row, which takes longer than training does.
"""

import operator
from collections.abc import Iterator
from typing import Any

import apache_beam as beam
import tensorflow as tf
from apache_beam.pvalue import AsList
from tensorflow_transform.impl_helper import analyze_in_place
from tfx.types import artifact_utils
from tfx.types.standard_artifacts import Examples, TransformGraph

from ...models.rows import Chunk
from ...readers.names import listing
from ...schemas.dataset import TRAINING_SPLITS, Dataset
from ...schemas.errors import InputError
from ...storage.locations import location, uploaded
from ..artifacts import files, raw_examples, transformed_examples
from ..artifacts.raw_examples import Contents
from ..artifacts.transform_graph import read_layout
from ..beam.transforms import spread, total
from ..dsl import BeamPipeline, Input, Output, component
from .analysis import Seen, units_of
from .layout import Layout
from .preprocessing import preprocess
from .rows import row_function


@component(use_beam=True)
def Transform(
    examples: Input[Examples],
    transform_graph: Output[TransformGraph],
    transformed: Output[Examples],
    beam_pipeline: BeamPipeline = None,
) -> None:
    contents = Contents.of(examples.uri)
    dataset, uri = contents.dataset, transform_graph.uri
    jobs = [
        (path, f"{files.split_folder(transformed.uri, split)}/{number:06}")
        for split in TRAINING_SPLITS
        for number, path in enumerate(files.shards(examples.uri, split))
    ]
    with beam_pipeline:
        written = (
            spread(beam_pipeline, "Training", files.shards(examples.uri, "train"))
            | beam.FlatMap(_see, dataset)
            | total(operator.add)
            | beam.Map(_write_graph, dataset, uri)
        )
        _ = spread(beam_pipeline, "Shards", jobs) | beam.ParDo(
            _WriteRows(uri, contents.classes), AsList(written)
        )
    transformed.split_names = artifact_utils.encode_split_names(list(TRAINING_SPLITS))


def _see(path: str, dataset: Dataset) -> Iterator[Seen]:
    for tensors, _ in raw_examples.read_slices(path, dataset, width=1):
        yield Seen.of(tensors, dataset)


def _write_graph(seen: Seen, dataset: Dataset, uri: str) -> str:
    units = units_of(seen, dataset)
    files.write_json(dataset, f"{uri}/dataset.json")
    files.write_json(units, f"{uri}/units.json")
    layout = Layout(dataset, units)
    _refuse_blank(layout)

    @tf.autograph.experimental.do_not_convert
    def preprocessing(raw: Any) -> dict[str, Any]:
        return preprocess(raw, layout)

    tensors = raw_examples.stored_tensors(dataset).items()
    specs = {name: tf.TensorSpec((None, *tensor.shape), tensor.dtype) for name, tensor in tensors}
    with uploaded(location(uri)) as folder:
        analyze_in_place(preprocessing, False, None, specs, str(folder))
    return uri


def _refuse_blank(layout: Layout) -> None:
    """A model of nothing would make no error, and so pass the gate."""
    known = layout.units.vocabularies
    if not any(known.get(block.name, True) for block in layout.blocks):
        names = listing(feature.name for feature in layout.dataset.features)
        raise InputError(
            f"There is nothing to learn from {names}: no value or word occurs twice in the "
            "training rows, and no date covers a day, week or year twice. Add other columns."
        )


class _WriteRows(beam.DoFn):
    def __init__(self, graph_uri: str, classes: tuple[str, ...]) -> None:
        super().__init__()
        self.graph_uri = graph_uri
        self.classes = classes
        self.loaded: tuple[Layout, Any] | None = None

    def process(self, job: tuple[str, str], _graph_written: list[str]) -> None:
        # Not in `setup`, which Beam may call before the graph has been written.
        if self.loaded is None:
            layout = read_layout(self.graph_uri)
            self.loaded = layout, row_function(self.graph_uri, layout)
        layout, to_rows = self.loaded
        source, prefix = job
        slices = raw_examples.read_slices(source, layout.dataset, layout.width)
        for part, (tensors, labels) in enumerate(slices):
            chunk = Chunk(
                to_rows(tensors).numpy(), raw_examples.class_numbers(labels, self.classes)
            )
            transformed_examples.write_shard(chunk, f"{prefix}-{part:06}")

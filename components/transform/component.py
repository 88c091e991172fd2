"""Transform: learns the units with tf.Transform, and writes the rows that training reads.

The stock executor writes a gzipped tf.Example for each row, which takes longer than training does.
"""

from functools import partial
from typing import Any

import apache_beam as beam
import tensorflow_transform.beam as tft_beam
from apache_beam.io.filesystems import FileSystems
from apache_beam.pvalue import AsList
from tfx.types import artifact_utils
from tfx.types.standard_artifacts import Examples, TransformGraph
from tfx_bsl.public.tfxio import TensorAdapterConfig

from ...models.rows import Chunk
from ...schemas.dataset import SPLITS, Dataset
from ...schemas.units import Units
from .. import files, raw_examples, transformed_examples
from ..beam_steps import spread
from ..dsl import BeamPipeline, Input, Output, component
from ..protos import schema_pb2
from ..raw_examples import Contents
from .layout import Layout
from .preprocessing import preprocess
from .rows import row_function

TRAINING_SPLITS = SPLITS[:2]
"""The test rows stay raw: the exported model transforms them itself."""


@component(use_beam=True)
def Transform(
    examples: Input[Examples],
    transform_graph: Output[TransformGraph],
    transformed: Output[Examples],
    beam_pipeline: BeamPipeline = None,
) -> None:
    contents = Contents.of(examples.uri)
    uri, scratch = transform_graph.uri, f"{transform_graph.uri}/scratch"
    files.write_json(contents.dataset, f"{uri}/dataset.json")
    adapter = _adapter(contents.dataset)
    preprocessing = partial(preprocess, dataset=contents.dataset, units_path=f"{uri}/units.json")
    jobs = [
        (path, f"{files.split_folder(transformed.uri, split)}/{number:06}")
        for split in TRAINING_SPLITS
        for number, path in enumerate(files.shards(examples.uri, split))
    ]
    with beam_pipeline, tft_beam.Context(temp_dir=scratch):
        batches = spread(beam_pipeline, "Training", files.shards(examples.uri, "train"))
        batches |= beam.FlatMap(raw_examples.read_for_analysis, adapter.arrow_schema)
        graph = (batches, adapter) | tft_beam.AnalyzeDataset(preprocessing)
        written: Any = graph | tft_beam.WriteTransformFn(uri)
        _ = spread(beam_pipeline, "Shards", jobs) | beam.ParDo(
            _WriteRows(uri, contents.classes), AsList(written)
        )
    FileSystems.delete([scratch])
    transformed.split_names = artifact_utils.encode_split_names(list(TRAINING_SPLITS))


def read_layout(graph_uri: str) -> Layout:
    dataset = files.read_json(Dataset, f"{graph_uri}/dataset.json")
    return Layout(dataset, files.read_json(Units, f"{graph_uri}/units.json"))


def _adapter(dataset: Dataset) -> TensorAdapterConfig:
    def dense(name: str, shape: tuple[int, ...]) -> Any:
        dims = [{"size": size} for size in shape]
        return schema_pb2.TensorRepresentation(
            dense_tensor={"column_name": name, "shape": {"dim": dims}}
        )

    tensors = raw_examples.stored_tensors(dataset).items()
    representations = {name: dense(name, tensor.shape) for name, tensor in tensors}
    return TensorAdapterConfig(raw_examples.arrow_schema(dataset), representations)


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

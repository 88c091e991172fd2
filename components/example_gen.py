"""ExampleGen: users' files to three splits of raw, typed rows."""

from collections import Counter
from collections.abc import Iterator

import apache_beam as beam
import numpy as np
import pandas as pd
from tfx.v1.types.standard_artifacts import Examples

from .. import readers
from ..schemas.data_options import DataOptions
from ..schemas.dataset import SPLITS, Dataset
from ..schemas.errors import InputError
from ..schemas.results.encoders import ENCODERS
from .artifacts import files, raw_examples
from .artifacts.overlaps import shift_of
from .artifacts.points import write_points
from .artifacts.raw_examples import ANOMALIES, LABEL, Contents
from .beam_transforms import scatter
from .data_description import describe_data
from .dsl import BeamPipeline, Output, Text, component
from .features.registry import conform

MAX_CLASSES = 10_000

LabelCounts = Counter[tuple[int, str]]
"""Rows by split and label."""


@component(use_beam=True)
def ExampleGen(
    examples: Output[Examples],
    options: Text,
    digest: Text,
    workspace: Text,
    files_digest: Text,
    served: Text,
    encoders: Text,
    beam_pipeline: BeamPipeline = None,
) -> None:
    """Reads the data that `options` name, and writes its train, validation and test splits.

    `digest`, of the data and the code, is part of TFX's cache key. So is `workspace`, or a
    copied workspace would use artifacts that lie in the original.
    `files_digest` is what the files were when the run began.
    `served` is the folder of a version whose inputs and reading rules are to be kept, or "".
    `encoders` is "", or JSON with an `Encoder` by the name of each feature that needs one.
    """
    data_options = DataOptions.model_validate_json(options)
    refusal = f"{examples.uri}/refusal.txt"
    try:
        read_options, dataset = describe_data(options, digest, served)
        dataset = dataset.with_encoders(ENCODERS.validate_json(encoders or "{}"))
        shards = list(enumerate(readers.training_shards(read_options, dataset)))
        with beam_pipeline:
            _ = (
                scatter(beam_pipeline, "Shards", shards)
                | beam.FlatMap(_write_or_refuse, read_options, dataset, examples.uri, refusal)
                | beam.CombineGlobally(_sum_counts)
                | beam.Map(_contents, dataset)
                | beam.Map(files.write_json, Contents.path(examples.uri))
            )
    except Exception as error:
        readers.check_unchanged(data_options, files_digest)
        if files.exists(refusal):
            raise InputError(files.read_bytes(refusal).decode()) from error
        raise
    readers.check_unchanged(data_options, files_digest)
    if empty := [split for split, count in Contents.of(examples.uri).rows.items() if not count]:
        raise InputError(
            f"No row of {data_options.data} fell in the {empty[0]} split. Give more rows."
        )
    examples.splits = SPLITS
    examples.set_string_custom_property("payload_format", "FORMAT_PARQUET")


def _write_or_refuse(
    numbered: tuple[int, readers.TrainingShard],
    options: DataOptions,
    dataset: Dataset,
    uri: str,
    refusal: str,
) -> Iterator[LabelCounts]:
    """Keeps an InputError's message in the file `refusal`, since Beam may not pass it back."""
    try:
        yield from _write_shard(*numbered, options, dataset, uri)
    except InputError as error:
        files.write_bytes(str(error).encode(errors="replace"), refusal)
        raise


def _write_shard(
    number: int, shard: readers.TrainingShard, options: DataOptions, dataset: Dataset, uri: str
) -> Iterator[LabelCounts]:
    if shard.piece and (points := shard.piece.read_points(options, dataset)):
        write_points(points, uri, number)
    for part, batch in enumerate(readers.read_training_shard(shard, options, dataset)):
        tensors = conform(batch.tensors, dataset)
        columns = raw_examples.columns_of(tensors, batch.labels, batch.clusters)
        labels = columns[LABEL]
        parts = {split: batch.splits == index for index, split in enumerate(SPLITS)}
        if (normal := dataset.reading.normal) is not None:
            known = (parts["train"] | parts["validation"]) & (labels != normal) & (labels != "")
            parts = {split: chosen & ~known for split, chosen in parts.items()} | {ANOMALIES: known}
        for split, chosen in parts.items():
            if np.any(chosen):
                raw_examples.write_shard(
                    {name: values[chosen] for name, values in columns.items()},
                    f"{files.split_folder(uri, split)}/{number:06}-{part:06}.parquet",
                    shift_of(dataset),
                )
        for index, split in enumerate(SPLITS):
            counts = pd.Series(labels[parts[split]]).value_counts()
            yield Counter({(index, str(label)): count for label, count in counts.items()})


def _sum_counts(parts: list[LabelCounts]) -> LabelCounts:
    total: LabelCounts = Counter()
    for counts in parts:
        total.update(counts)
    # Labels that are all different, such as prices, would otherwise fill the memory.
    for (split, label), count in total.most_common()[len(SPLITS) * MAX_CLASSES :]:
        if label:
            total[split, ""] += count
            del total[split, label]
    return total


def _contents(counts: LabelCounts, dataset: Dataset) -> Contents:
    rows: dict[str, int] = dict.fromkeys(SPLITS, 0)
    classes: Counter[str] = Counter()
    for (split, label), count in sorted(counts.items()):
        rows[SPLITS[split]] += count
        if label:
            classes[label] += count
    if dataset.reading.normal is not None:
        return Contents(dataset=dataset, rows=rows, classes=(dataset.reading.normal,))
    commonest = tuple(label for label, _ in classes.most_common(MAX_CLASSES))
    return Contents(dataset=dataset, rows=rows, classes=commonest)

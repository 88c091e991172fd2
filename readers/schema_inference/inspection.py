"""What a run would make of the data, counted from the very batches that it would train on."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from ...schemas.data_options import DataOptions
from ...schemas.dataset import LENGTH, SHARED, SPLITS, Dataset, Feature
from ...schemas.results.inspection import FeatureSummary, Inspection
from .. import training_data
from ..batch import Batch
from ..batching.inputs import aligned_frames, whole_inputs
from ..cells import values
from ..frame import Frame
from ..series.long_table import read_long_table, steps_of
from ..series.windows import Windows
from ..training_data import TooFewRowsError, choose_splits
from .description import infer_schema

MAX_LABELS = 50
MAX_VALUES = 100_000


def inspect(options: DataOptions) -> Inspection:
    """Describes the data, and counts its rows, splits, labels and missing cells.

    Unlike `describe`, it reports too few rows in `problem` and does not raise.
    """
    dataset, read_as = infer_schema(options)
    problem = None
    try:
        dataset = choose_splits(dataset, options)
    except TooFewRowsError as error:
        problem = str(error)
    statistics = {feature.tensor: TensorStatistics(dataset) for feature in dataset.features}
    rows, sizes, labels = 0, np.zeros(len(SPLITS), int), Counter()
    for shard in training_data.training_shards(options, dataset):
        for batch in training_data.read_training_shard(shard, options, dataset):
            sizes += [np.count_nonzero(batch.splits == split) for split in range(len(SPLITS))]
            if not shard.files.test:
                rows += len(batch)
                if batch.labels is not None and len(labels) < MAX_VALUES:
                    labels.update(batch.labels[batch.labels != ""].tolist())
                for name, tensor_statistics in statistics.items():
                    tensor_statistics.add(_cells(batch, name, dataset))
    if dataset.reading.window:
        rows, statistics[SHARED] = _of_the_steps(options, dataset)
    return Inspection(
        rows=rows,
        features=tuple(statistics[feature.tensor].summary(feature) for feature in dataset.features),
        skipped=dataset.skipped,
        splits=dict(zip(SPLITS, sizes.tolist(), strict=True)),
        split_note=str(dataset.split),
        label=dataset.label,
        labels=dict(sorted(labels.items(), key=lambda item: (-item[1], item[0]))[:MAX_LABELS]),
        read_as=read_as,
        hint=dataset.backbone_hint,
        problem=problem,
    )


class TensorStatistics:
    """Running counts and sums of one raw tensor, column by column."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._tokens = {*dataset.missing_tokens, *map(values.folded, dataset.missing), b""}
        self._missing = self._present = self._total = np.zeros(1)
        self._values: set[int] = set()

    def add(self, cells: np.ndarray) -> None:
        """Adds a batch of the tensor, with rows along its first axis."""
        if cells.dtype == object:
            for cell, count in Counter(cells.tolist()).items():
                value = values.folded(cell) if isinstance(cell, str) else cell
                if value in self._tokens:
                    self._missing = self._missing + count
                elif len(self._values) < MAX_VALUES:
                    self._values.add(hash(value))
        elif cells.dtype.kind == "f":
            cells = values.without_sentinels(cells.reshape(len(cells), -1), self._dataset)
            missing = np.isnan(cells)
            self._missing = self._missing + missing.sum(axis=0)
            self._present = self._present + (~missing).sum(axis=0)
            self._total = self._total + np.where(missing, 0, cells).sum(axis=0, dtype=np.float64)

    def summary(self, feature: Feature) -> FeatureSummary:
        """The statistics of one of the features that the tensor carries."""
        if feature.is_number:
            return self._number(feature.name, feature.position or 0, feature)
        channels = (self._number(name, i, feature) for i, name in enumerate(feature.channels))
        return FeatureSummary(
            name=feature.name,
            kind=feature.kind,
            tensor=feature.tensor,
            missing=int(self._missing.sum()),
            values=len(self._values) if feature.is_categorical else None,
            shape=feature.shape,
            channels=tuple(channels),
        )

    def _number(self, name: str, index: int, feature: Feature) -> FeatureSummary:
        mean = self._total[index] / self._present[index] if self._present[index] else np.nan
        return FeatureSummary(
            name=name,
            kind="number",
            tensor=feature.tensor,
            missing=int(self._missing[index]),
            mean=mean if np.isfinite(mean) else None,
            date=feature.date,
        )


def _cells(batch: Batch, name: str, dataset: Dataset) -> np.ndarray:
    """A tensor's cells, without the padding of sequences, which would count as missing."""
    cells = batch.tensors[name]
    if not dataset.sequence:
        return cells
    return cells[np.arange(cells.shape[1]) < batch.tensors[LENGTH][:, None]]


def _of_the_steps(options: DataOptions, dataset: Dataset) -> tuple[int, TensorStatistics]:
    """Windows overlap and some are dropped between splits, so the table itself is counted."""
    statistics = TensorStatistics(dataset)

    def counted() -> Iterator[Frame]:
        for frame in aligned_frames(whole_inputs(options)[0], options, dataset):
            statistics.add(steps_of(frame, dataset, training=False).tensors[SHARED])
            yield frame

    table = read_long_table(counted(), dataset, with_values=False)
    if dataset.reading.timed:
        return len(table.rows), statistics
    return len(Windows.of(table, dataset, training=False, lenient=True).starts), statistics

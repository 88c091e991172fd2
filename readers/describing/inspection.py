"""What a run would make of the data, counted from the very batches that it would train on."""

from collections import Counter

import numpy as np

from ...schemas.data_options import DataOptions
from ...schemas.dataset import LENGTH, SHARED, SPLITS, Dataset, Feature
from ...schemas.results.inspection import FeatureSummary, Inspection
from ..batch import Batch
from ..batching import series, training
from ..cells import values
from ..sources.inputs import aligned_frames, whole_inputs
from ..splitting.choosing import TooFewRowsError, with_filled_splits
from .description import outline

MOST_LABELS = 50
MOST_VALUES = 100_000


def inspect(options: DataOptions) -> Inspection:
    dataset, found = outline(options)
    problem = None
    try:
        dataset = with_filled_splits(dataset, options)
    except TooFewRowsError as error:
        problem = str(error)
    tallies = {name: Tally(dataset) for name, tensor in dataset.tensors.items() if tensor.features}
    rows, sizes, labels = 0, np.zeros(len(SPLITS), int), Counter()
    for piece in training.training_shards(options, dataset):
        for batch in training.read_piece(piece, options, dataset):
            sizes += [np.count_nonzero(batch.splits == split) for split in range(len(SPLITS))]
            if not piece.files.test:
                rows += len(batch)
                if batch.labels is not None and len(labels) < MOST_VALUES:
                    labels.update(batch.labels[batch.labels != ""].tolist())
                for name, tally in tallies.items():
                    tally.add(_cells(batch, name, dataset))
    if dataset.reading.window:
        rows, tallies[SHARED] = _recounted(options, dataset)
    return Inspection(
        rows=rows,
        features=tuple(tallies[feature.tensor].summary(feature) for feature in dataset.features),
        skipped=dataset.skipped,
        splits=dict(zip(SPLITS, sizes.tolist(), strict=True)),
        split_note=str(dataset.split),
        label=dataset.label,
        labels=dict(sorted(labels.items(), key=lambda item: (-item[1], item[0]))[:MOST_LABELS]),
        read_as=found.first.read_as,
        problem=problem,
    )


class Tally:
    """Of one tensor, column by column."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._tokens = {*dataset.missing_tokens, *map(values.folded, dataset.missing), b""}
        self._missing = self._present = self._total = np.zeros(1)
        self._values: set[int] = set()

    def add(self, cells: np.ndarray) -> None:
        if cells.dtype == object:
            for cell, count in Counter(cells.tolist()).items():
                value = values.folded(cell) if isinstance(cell, str) else cell
                if value in self._tokens:
                    self._missing = self._missing + count
                elif len(self._values) < MOST_VALUES:
                    self._values.add(hash(value))
        elif cells.dtype.kind == "f":
            cells = values.without_sentinels(cells.reshape(len(cells), -1), self._dataset)
            missing = np.isnan(cells)
            self._missing = self._missing + missing.sum(axis=0)
            self._present = self._present + (~missing).sum(axis=0)
            self._total = self._total + np.where(missing, 0, cells).sum(axis=0, dtype=np.float64)

    def summary(self, feature: Feature) -> FeatureSummary:
        if feature.kind == "number":
            return self._number(feature.name, feature.position or 0, feature)
        return FeatureSummary(
            name=feature.name,
            kind=feature.kind,
            tensor=feature.tensor,
            missing=int(self._missing.sum()),
            values=len(self._values) if feature.kind in ("category", "id") else None,
            shape=feature.shape,
            channels=tuple(
                self._number(name, index, feature) for index, name in enumerate(feature.channels)
            ),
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
    """Padding is not missing."""
    cells = batch.tensors[name]
    if not dataset.of_kind("sequence"):
        return cells
    return cells[np.arange(cells.shape[1]) < batch.tensors[LENGTH][:, None]]


def _recounted(options: DataOptions, dataset: Dataset) -> tuple[int, Tally]:
    """Windows overlap and some are dropped between splits, so the table itself is counted."""
    frames = aligned_frames(whole_inputs(options)[0], options, dataset)
    table, tally = series.gather(frames, dataset), Tally(dataset)
    tally.add(table.steps.tensors[SHARED])
    spare = np.diff(table.bounds) - dataset.features[0].shape[0]
    return int((spare[spare >= 0] // dataset.reading.stride + 1).sum()), tally

"""A monitor's answers as a table, with a row for each point, and for a whole file of points."""

import warnings
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from ...readers.batch import Batch
from ...readers.column_names import distinct, listing, quote
from ...readers.drift import DriftWarning
from ...readers.series.ordering import in_time_order
from ...readers.series.points import ENTITY
from ...schemas.dataset import SHARED, Dataset
from ...schemas.serving_options import MonitorOptions
from ..model_version import ModelVersion
from ..reasons import NO_REASON, largest
from .detector import NOTES, Scores
from .fleet import WARMING_UP, Fleet
from .spells import SILENT
from .tails import p_values

MAX_GROWTH = 2
NO_DATA = "no data"
"""The reason of a point that ends a silence, which is no one sensor."""


class WarmUpWarning(UserWarning):
    """Some points were not judged, since the model does not know their entities."""


def answers(points: Batch, scores: Scores, dataset: Dataset) -> Batch:
    """The columns of `diabolo score`, under the points' keys."""
    sensors, rows = dataset.features[0].channels, np.arange(len(points))
    reasons = largest(scores.blame)
    notes = np.array([*NOTES, "warming up"], object)[scores.notes[rows, reasons[0].clip(0)]]
    notes[(reasons[0] != NO_REASON) & ~scores.is_anomaly] = ""
    notes[(reasons[0] == NO_REASON) & (scores.notes[:, 0] >= 0)] = ""
    reasons[:, notes == SILENT] = NO_REASON
    names = np.array([*sensors, ""], object)[reasons]
    names[0, notes == SILENT] = NO_DATA
    columns = {
        "score": scores.score,
        "p_value": p_values(scores.score, len(sensors)),
        "is_anomaly": scores.is_anomaly,
        **{f"reason_{rank}": own for rank, own in enumerate(names, 1)},
    }
    for rank, own in enumerate(reasons, 1):
        for side, cells in (("actual", points.tensors[SHARED]), ("expected", scores.expected)):
            columns[f"{side}_{rank}"] = np.where(own == NO_REASON, np.nan, cells[rows, own])
    columns["note"] = notes
    titles = distinct([f"expected_{name}" for name in sensors], columns)
    return Batch(columns | dict(zip(titles, scores.expected.T, strict=True)), points.keys)


def scored_points(
    fleet: Fleet, version: ModelVersion, data: Any
) -> Iterator[tuple[Batch, Scores, np.ndarray | None]]:
    """Yields DATA's points as `in_time_order` does, with their scores."""
    dataset = version.manifest.dataset
    unjudged: Counter[str] = Counter()
    for points, rows in in_time_order(data, dataset):
        scores = fleet.score(version, points)
        unjudged.update(points.tensors[ENTITY][scores.notes[:, 0] == WARMING_UP])
        yield points, scores, rows
    _warn_of_drift(fleet)
    if unjudged:
        message = (
            f"{unjudged.total():,} points of {listing(unjudged)} were not judged. An entity that "
            f"the model does not know warms up for {fleet.detector.settings.warm_up:,} points."
        )
        warnings.warn(WarmUpWarning(message), stacklevel=2)


def _warn_of_drift(fleet: Fleet) -> None:
    """Seasons are not learned live, so a sensor whose season has changed only gets more room."""
    growth, names = fleet.detector.growth(list(fleet.rows.values())), list(fleet.rows)
    moved = {}
    for sensor, own in zip(fleet.manifest.dataset.features[0].channels, growth.T, strict=True):
        if own.max(initial=0) > MAX_GROWTH:
            where = f" for {quote(worst)}" if (worst := names[own.argmax()]) else ""
            moved[sensor] = f"its threshold has grown {own.max():.1f} times{where}"
    if moved:
        warnings.warn(DriftWarning(moved), stacklevel=3)


def answer_all(version: ModelVersion, data: Any, options: MonitorOptions) -> Iterator[Batch]:
    """Answers all of DATA from a fresh state, in the input's order."""
    for points, scores, rows in scored_points(Fleet(version, options), version, data):
        found = answers(points, scores, version.manifest.dataset)
        yield found if rows is None else found.take(np.argsort(rows))

"""Live scoring: points as they come, with a state that can be saved."""

import threading
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ...readers.batch import Batch
from ...readers.batching.alignment import aligned
from ...readers.frame import Frame
from ...readers.in_memory import as_frame
from ...readers.series.points import entity_name, points_of
from ...readers.writing.restoring import keyed
from ...readers.writing.results import drafted
from ...schemas.errors import InputError
from ...schemas.serving_options import MonitorOptions
from ..model import Model
from ..model_version import ModelVersion
from .answers import answers
from .fleet import Fleet, warn_of_new_version

if TYPE_CHECKING:
    from pandas import DataFrame


class Monitor:
    """Scores each point of a series as it comes, for any number of entities.

    It answers as `Model.score` does for the same points, however they are divided among calls. It
    keeps a fixed amount for each entity, and threads may share it. If a server moves on to another
    version of the model, it starts afresh with that one and gives a warning.

    Args:
        model: One with the goal `monitor`: from `load`, or a `Client`.
        false_events: The events that 10,000 normal points may raise, in place of the model's own.
        settle: How long a new level lasts before it is normal, in place of the model's own: a span
            such as `6h`, or a count of points.
    """

    def __init__(
        self, model: Model, *, false_events: float | None = None, settle: str | int | None = None
    ) -> None:
        self._model, self._lock = model, threading.Lock()
        self._options = MonitorOptions(false_events, settle)
        self._fleet = model.with_version(lambda version: Fleet(version, self._options))
        self.idle_seconds = 0.0
        """How long `silent` and the metrics take it to be since the latest point."""

    def update(self, points: Any) -> "DataFrame":
        """Scores the next points, and remembers them.

        A call has a fixed cost, so give all the points that are at hand, such as one for each
        entity. If it raises an error, none of them is remembered.

        Args:
            points: One point, as a dict of its values, or several as a list of those, a DataFrame
                or a dict of arrays. Each entity's are taken in the order given.

        Returns:
            A DataFrame with a row for each point, and the columns that `Model.score` gives.
        """
        from pandas import DataFrame

        if isinstance(points, list) and all(isinstance(point, dict) for point in points):
            points = DataFrame(points)
        found = self.answer(as_frame(points, self._fleet.manifest.dataset))
        index = points.index if isinstance(points, DataFrame) else None
        return DataFrame(keyed(found.keys, found.tensors), index, copy=False)

    def answer(self, frame: Frame) -> Batch:
        """What `update` does, from the readers' columns to those of the answer."""

        def job(version: ModelVersion) -> Batch:
            dataset = version.manifest.dataset
            if version.manifest.digest != self._fleet.manifest.digest:
                self._fleet = Fleet(version, self._options)
                warn_of_new_version()
            [named], counts = aligned([frame], dataset), self._fleet.counts.copy()
            points = points_of(named, dataset, counts)
            scores = self._fleet.score(version, points)
            self._fleet.counts = counts
            return answers(points, scores, dataset)

        with self._lock:
            return self._model.with_version(job)

    def silent(self, now: float | None = None) -> dict[str, float]:
        """Finds the entities that have stopped sending points.

        Args:
            now: The time, in seconds since 1970 where the series has dates. By default, that of
                the latest point of any entity.

        Returns:
            For each entity that is overdue, the time since its last point.
        """
        with self._lock:
            now = self._fleet.latest_time() + self.idle_seconds if now is None else now
            return {name: float(own[0]) for name, own in self._fleet.silent(now).items()}

    def forget(self, entity: Any) -> None:
        """Drops an entity that is gone for good, so that it is no longer reported as silent."""
        with self._lock:
            self._fleet.forget(entity_name(entity))

    def save(self, path: str | Path) -> None:
        """Writes the state to a file, which appears whole or not at all. It holds recent points."""
        with self._lock:
            arrays: Any = self._fleet.as_arrays()
        with drafted(Path(path)) as draft, draft.open("wb") as file:
            np.savez(file, **arrays)

    def restore(self, path: str | Path) -> None:
        """Goes on from a state that `save` wrote. One of another model only gives a warning."""
        fleet = self._model.with_version(lambda version: Fleet(version, self._options))
        try:
            with np.load(path) as arrays:
                fleet.restore(arrays)
        except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
            cause = getattr(error, "strerror", None) or "it is damaged, or is another kind of file"
            raise InputError(f"Cannot read a monitor's state from {path}: {cause}.") from error
        with self._lock:
            self._fleet = fleet

    def metrics(self) -> str:
        """Each entity's latest score and its counts of events, in Prometheus's text format."""
        from prometheus_client import generate_latest

        collector: Any = self
        return generate_latest(collector).decode()

    def collect(self) -> Iterator[Any]:
        """Makes it a Prometheus collector, for `prometheus_client.REGISTRY.register`."""
        from .metrics import metric_families

        silent = self.silent()
        with self._lock:
            return iter(list(metric_families(self._fleet, silent)))

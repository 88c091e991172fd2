"""The entities that one version of a model is watching, known to it or still warming up."""

import warnings
from collections import Counter
from collections.abc import Mapping
from dataclasses import fields
from itertools import repeat

import numpy as np

from ...readers import limits
from ...readers.batch import Batch
from ...readers.cells import values
from ...readers.series.clock import is_dated, skipped_hour
from ...readers.series.points import ENTITY, OFFSET, TIME
from ...schemas.dataset import SHARED
from ...schemas.errors import InputError
from ...schemas.manifest import Manifest
from ...schemas.results.monitoring import Monitoring
from ...schemas.serving_options import MonitorOptions
from ...schemas.signatures import FORECAST, PROFILE
from ...schemas.spans import settling_time
from ..model_version import ModelVersion
from .detector import Detector, Scores
from .fitting import History
from .signals import Forecast
from .spells import pace
from .state import Memory, Profiles

WARMING_UP = -1
"""In place of a row of the state, and of a note."""
KEPT = (TIME, OFFSET, SHARED)
"""The tensors that a warm-up keeps."""


class NewVersionWarning(UserWarning):
    """A monitor's state belongs to another version of the model, so it starts afresh."""


def settings_of(manifest: Manifest, options: MonitorOptions) -> Monitoring:
    """The model's own settings, but for those that the options give."""
    if (own := manifest.monitoring) is None:
        raise InputError(f"This model's goal is {manifest.goal}. Train one with --goal monitor.")
    given = {"false_events": options.false_events or own.false_events}
    if options.settle is not None:
        step = manifest.dataset.reading.step or 1
        given["settle"] = settling_time(options.settle, step, is_dated(manifest.dataset))
    return own.model_copy(update=given)


class Fleet:
    """Holds all of a monitor's state. Only the model's weights and profiles lie elsewhere."""

    def __init__(self, version: ModelVersion, options: MonitorOptions) -> None:
        self.manifest = version.manifest
        settings = settings_of(self.manifest, options)
        nobody = Profiles.of(version.predict(PROFILE, {ENTITY: np.array([""], object)}))
        self.detector = Detector.of(self.manifest.dataset, settings, nobody)
        self.rows: dict[str, int] = {}
        """Each entity's row in the detector's state."""
        self.warming: dict[str, np.ndarray] = {}
        """For each new entity, its points so far: a row for each, of the tensors in `KEPT`."""
        self.counts: Counter[str] = Counter()
        """Each entity's points so far, where these stand in for a time column."""

    def score(self, version: ModelVersion, points: Batch) -> Scores:
        """Scores points in the order given. If the model cannot be asked, nothing is remembered."""

        def forecast(windows: np.ndarray) -> Mapping[str, np.ndarray]:
            return version.predict(FORECAST, {SHARED: windows})

        names = points.tensors[ENTITY]
        rows = self._rows_of(names)
        if (rows == WARMING_UP).any():
            self._look_up(version, list(dict.fromkeys(names[rows == WARMING_UP])))
            rows = self._rows_of(names)
        grown, ready = self._warmed(points, rows)
        added = self._free_rows(len(ready))
        if ready:
            own = self.detector.settings
            histories = [_as_points(grown.pop(name)) for name in ready]
            history = History.of(histories, own.days, own.slots, own.settle)
            self.detector.add(added, history.completed(forecast, own.window, [0] * len(ready)))
            for row, later in zip(added, ready.values(), strict=True):
                rows[later] = row

        scores = self._scores(rows, points, forecast)
        self.rows |= dict(zip(ready, added.tolist(), strict=True))
        self.warming |= grown
        for name in ready:
            del self.warming[name]
        return scores

    def forget(self, name: str) -> None:
        """Drops all that is remembered of an entity."""
        for known in (self.rows, self.warming, self.counts):
            known.pop(name, None)

    def latest_time(self) -> float:
        """That of the latest point. One wild stamp cannot move it far beyond its entity's last."""
        rows = list(self.rows.values())
        times = np.sort(np.nan_to_num(self.detector.memory.times[rows], nan=-np.inf), axis=1)
        plausible = np.minimum(
            times[:, -1], times[:, -2] + self.detector.profiles.max_silence[rows]
        )
        return float(plausible.max(initial=-np.inf))

    def silent(self, now: float) -> dict[str, tuple[float, float]]:
        """For each entity that is overdue, the time since its last point, and what it may be."""
        if not (self.manifest.dataset.reading.order_by and np.isfinite(now)):
            return {}
        rows = np.array(list(self.rows.values()), int)
        times = self.detector.memory.times[rows]
        silences = now - np.fmax.reduce(times, axis=1)
        silences -= skipped_hour(silences, np.full(len(rows), now), self.manifest.dataset)
        allowed, names = pace(times, rows, self.detector.profiles)[1], list(self.rows)
        return {names[i]: (silences[i], allowed[i]) for i in np.flatnonzero(silences > allowed)}

    def as_arrays(self) -> dict[str, np.ndarray]:
        """The state, for `restore`."""
        rows, detector = list(self.rows.values()), self.detector
        tables = {"profiles.": detector.profiles, "memory.": detector.memory}
        width = 2 + detector.profiles.center.shape[1]
        return {
            **{p + f.name: getattr(t, f.name)[rows] for p, t in tables.items() for f in fields(t)},
            "digest": np.array(self.manifest.digest),
            "names": np.array(list(self.rows), str),
            "warming.names": np.array(list(self.warming), str),
            "warming.sizes": np.array([len(own) for own in self.warming.values()], int),
            "warming.points": np.vstack([np.empty((0, width)), *self.warming.values()]),
            "counts.names": np.array(list(self.counts), str),
            "counts": np.array(list(self.counts.values()), int),
        }

    def restore(self, arrays: Mapping[str, np.ndarray]) -> None:
        """Takes up what `as_arrays` gave, if that was of the same model."""
        if arrays["digest"] != self.manifest.digest:
            warn_of_new_version()
            return
        names, sizes = arrays["names"].tolist(), arrays["warming.sizes"]
        rows, parts = np.arange(len(names)), np.split(arrays["warming.points"], sizes.cumsum())
        self.detector.profiles.put(rows, Profiles.of(arrays, "profiles."))
        self.detector.memory.put(rows, Memory.of(arrays, "memory."))
        self.rows = dict(zip(names, rows.tolist(), strict=True))
        self.warming = dict(zip(arrays["warming.names"].tolist(), parts, strict=False))
        counted = arrays["counts.names"].tolist(), arrays["counts"].tolist()
        self.counts = Counter(dict(zip(*counted, strict=True)))

    def _rows_of(self, names: np.ndarray) -> np.ndarray:
        return np.fromiter(map(self.rows.get, names, repeat(WARMING_UP)), np.int64, len(names))

    def _look_up(self, version: ModelVersion, names: list[str]) -> None:
        """Takes on the entities that the model has a profile of. The rest begin a warm-up."""
        if not len(new := np.array([name for name in names if name not in self.warming], object)):
            return
        count = len(self.rows) + len(self.warming) + len(new)
        limits.check("The count of entities", count, limits.ENTITIES, "Forget those that are gone.")
        found = version.predict(PROFILE, {ENTITY: new})
        is_known = found["is_known"]
        rows = self._free_rows(np.count_nonzero(is_known))
        self.detector.add(rows, Profiles.of(found).take(is_known))
        self.rows |= dict(zip(new[is_known], rows.tolist(), strict=True))
        nothing = np.empty((0, 2 + self.detector.profiles.center.shape[1]))
        self.warming |= dict.fromkeys(new[~is_known], nothing)

    def _free_rows(self, count: int) -> np.ndarray:
        if not count:
            return np.empty(0, int)
        taken = np.fromiter(self.rows.values(), int)
        return np.setdiff1d(np.arange(len(taken) + count), taken, assume_unique=True)[:count]

    def _warmed(
        self, points: Batch, rows: np.ndarray
    ) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
        """By new entity, its points with these added; and for those with enough, the later ones."""
        grown, ready, new = {}, {}, np.flatnonzero(rows == WARMING_UP)
        if not len(new):
            return grown, ready
        table = np.column_stack([points.tensors[name] for name in KEPT])
        numbers = values.numbered(points.tensors[ENTITY][new])
        by_entity = np.split(new[np.argsort(numbers, kind="stable")], np.bincount(numbers).cumsum())
        for own in by_entity[:-1]:
            name = points.tensors[ENTITY][own[0]]
            room = self.detector.settings.warm_up - len(self.warming[name])
            grown[name] = np.vstack([self.warming[name], table[own[:room]]])
            if len(own) >= room:
                ready[name] = own[room:]
        return grown, ready

    def _scores(self, rows: np.ndarray, points: Batch, forecast: Forecast) -> Scores:
        count, sensors = points.tensors[SHARED].shape
        scores = Scores(
            np.zeros(count, np.float32),
            np.full(count, False),
            np.full(count, False),
            np.full((count, sensors), np.nan),
            np.zeros((count, sensors)),
            np.full((count, sensors), WARMING_UP),
        )
        if len(known := np.flatnonzero(rows != WARMING_UP)):
            memory, touched = self.detector.memory, np.unique(rows[known])
            before = memory.take(touched)
            try:
                found = self.detector.score(
                    rows[known], Batch(points.tensors).take(known), forecast
                )
            except BaseException:
                memory.put(touched, before)
                raise
            for every, own in zip(scores, found, strict=True):
                every[known] = own
        return scores


def warn_of_new_version() -> None:
    """Gives a `NewVersionWarning`."""
    message = "The model has changed, so each entity starts afresh from the new one's profile."
    warnings.warn(NewVersionWarning(message), stacklevel=3)


def _as_points(table: np.ndarray) -> Batch:
    return Batch(dict(zip(KEPT, (table[:, 0], table[:, 1], table[:, 2:]), strict=True)))

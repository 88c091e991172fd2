"""Measures monitors on each series' latest points, beside a seasonal median and PCA of windows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...models.measures import Predictor, squared_errors
from ...models.measures.detection import misranked_share
from ...models.measures.monitoring import FAULT_POINTS, with_fault
from ...readers.batch import Batch
from ...readers.series.clock import is_dated
from ...readers.series.points import ENTITY, OFFSET, TIME
from ...readers.splitting.splits import TEST
from ...schemas.dataset import SHARED
from ...schemas.errors import InputError
from ...schemas.signatures import FORECAST, PROFILE
from ...serving.monitoring.counters import own_rates
from ...serving.monitoring.detector import Detector, Scores
from ...serving.monitoring.state import Profiles
from ..artifacts.points import read_points
from ..artifacts.predictors import SavedModelPredictor
from ..artifacts.raw_examples import Contents
from ..artifacts.report_samples import Timelines

SEASONAL_MEDIAN, WINDOW_PCA = BASELINES = "a seasonal median", "PCA of windows"
FAULTS = 120
LEAD_IN = 200
"""The points before a stretch, from which a monitor takes up the level."""
MEASURED_CELLS = 2**20
MIN_LABELLED_EVENTS = 5
NORMAL_LABELS = ("normal", "0", "false")
MADE_UP = (
    "the faults are made-up spikes, level shifts and stuck values in the latest rows. "
    "Real ones may be easier or harder to find"
)
SHOWN_ENTITIES, SHOWN_POINTS, SHOWN_SENSORS = 4, 2000, 12


@dataclass(frozen=True)
class Watched:
    """An exported monitor, which starts afresh on each stretch of an entity's points."""

    exported: SavedModelPredictor

    def knows(self, names: list[str]) -> np.ndarray:
        """Whether it has a profile of each."""
        return self._profiles(names)["is_known"]

    def detector(self, stretches: list[Batch]) -> Detector:
        """One with a row of state for each stretch."""
        manifest = self.exported.model.manifest
        assert manifest.monitoring
        profiles = Profiles.of(self._profiles([own.tensors[ENTITY][0] for own in stretches]))
        return Detector.of(manifest.dataset, manifest.monitoring, profiles)

    def scores(self, stretches: list[Batch]) -> Scores:
        """Of all the stretches' points, end to end."""
        return self.detector(stretches).score(
            *_numbered(stretches), lambda x: self.exported.model.predict(FORECAST, {SHARED: x})
        )

    def _profiles(self, names: list[str]) -> dict[str, np.ndarray]:
        asked = np.array([name.encode() for name in names], object)
        return self.exported.model.predict(PROFILE, {ENTITY: asked})


@dataclass(frozen=True)
class LatestPoints:
    """The test points of the entities that the candidate knows."""

    examples_uri: str
    candidate: Watched
    pca: Predictor

    @cached_property
    def entities(self) -> dict[str, Batch]:
        """Each one's points, with those before the test split."""
        tested = {n: p for n, p in read_points(self.examples_uri).items() if _tested(p) > 1}
        names = [
            n
            for n, is_known in zip(tested, self.candidate.knows([*tested]), strict=True)
            if is_known
        ]
        if not names:
            raise InputError(
                "No entity of the test rows has training rows too, so no monitor can be measured. "
                "Test on later rows of the same entities."
            )
        return {name: tested[name] for name in names}

    def losses(self, others: dict[str, Watched]) -> tuple[dict[str, np.ndarray], str]:
        """By monitor and baseline, each fault's share of normal stretches that score higher.

        Also says what the faults are. One of `others` is left out if it lacks an entity.
        """
        names = list(self.entities)
        monitors = {n: m for n, m in others.items() if m.knows(names).all()}
        stretches, split, basis = self._labelled() or self._made_up()
        scores = {name: monitor.scores(stretches).score for name, monitor in monitors.items()}
        scores[SEASONAL_MEDIAN] = self._from_the_season(stretches)
        scores[WINDOW_PCA] = np.concatenate([self._pca_errors(own) for own in stretches])
        return {name: misranked_share(*split(own)) for name, own in scores.items()}, basis

    def timelines(self) -> Timelines:
        """The latest points of the entities with the highest scores, for the report."""
        stretches = list(self._latest(SHOWN_POINTS))
        (rows, points), scores = _numbered(stretches), self.candidate.scores(stretches)
        peaks = np.maximum.reduceat(scores.score, np.flatnonzero(np.diff(rows, prepend=-1)))
        shown = np.isin(rows, np.argsort(-peaks, kind="stable")[:SHOWN_ENTITIES])
        sensors = np.sort(np.argsort(-scores.blame[shown].max(axis=0))[:SHOWN_SENSORS])
        dataset = self.candidate.exported.layout.dataset
        return Timelines(
            entity=points.tensors[ENTITY][shown].astype(str),
            time=(points.tensors[TIME] + points.tensors[OFFSET])[shown],
            is_tested=np.asarray(points.splits)[shown] == TEST,
            sensors=np.array(dataset.features[0].channels)[sensors],
            values=points.tensors[SHARED][shown][:, sensors],
            expected=scores.expected[shown][:, sensors],
            score=scores.score[shown],
            is_anomaly=scores.is_anomaly[shown],
            starts_event=scores.starts_event[shown],
            threshold=self.candidate.detector(stretches[:1]).threshold,
            is_dated=is_dated(dataset),
        )

    def _latest(self, points: int | None = None) -> Iterator[Batch]:
        """Each entity's last points, or its test points after a lead-in, up to `MEASURED_CELLS`."""
        room = MEASURED_CELLS
        for own in self.entities.values():
            yield (kept := own.take(np.arange(len(own))[-(points or _tested(own) + LEAD_IN) :]))
            if (room := room - kept.tensors[SHARED].size) <= 0:
                return

    def _labelled(self) -> tuple[list[Batch], Callable, str] | None:
        """The labels decide only if they mark several events, since one is one stroke of luck."""
        classes, stretches = Contents.of(self.examples_uri).classes, list(self._latest())
        normal = next((name for name in classes if name.lower() in NORMAL_LABELS), None)
        points = Batch.joined(stretches)
        is_normal = np.isin(np.asarray(points.labels), ["", normal or next(iter(classes), "")])
        is_normal, is_fault = (is_so & (points.splits == TEST) for is_so in (is_normal, ~is_normal))
        events = np.count_nonzero(np.diff(is_fault, prepend=False) & is_fault)
        if events < MIN_LABELLED_EVENTS or not is_normal.any():
            return None
        basis = f"the anomalies are {is_fault.sum():,} labelled test rows, in {events:,} events"
        return stretches, lambda scores: (scores[is_fault], scores[is_normal]), basis

    def _made_up(self) -> tuple[list[Batch], Callable, str]:
        """Stretches with a fault each, and then without. Each scores as its worst point."""
        random, entities = np.random.default_rng(0), list(self.entities.values())
        sensors = entities[0].tensors[SHARED].shape[1]
        lead_in = int(np.clip(MEASURED_CELLS // (2 * FAULTS * sensors), 40, LEAD_IN))
        clean, sizes = [], []
        for index in random.integers(len(entities), size=FAULTS):
            own = entities[index]
            sizes.append(min(FAULT_POINTS, _tested(own)))
            end = len(own) - random.integers(_tested(own) - sizes[-1] + 1)
            clean.append(own.take(np.arange(max(end - sizes[-1] - lead_in, 0), end)))
        scales = self.candidate.detector(clean).profiles.scale
        faulty = [
            replace(
                own,
                tensors=own.tensors
                | {SHARED: with_fault(own.tensors[SHARED], sizes[n], scales[n], n)},
            )
            for n, own in enumerate(clean)
        ]
        ends = np.cumsum([len(own) for own in (*faulty, *clean)])

        def split(scores: np.ndarray) -> list[np.ndarray]:
            worst = [scores[end - n : end].max() for end, n in zip(ends, 2 * sizes, strict=True)]
            return np.split(np.array(worst), 2)

        return [*faulty, *clean], split, MADE_UP

    def _from_the_season(self, stretches: list[Batch]) -> np.ndarray:
        """The greatest z-score about the median for the hour and the weekday."""
        detector, (rows, points) = self.candidate.detector(stretches), _numbered(stretches)
        kinds = zip(stretches, detector.profiles.step, detector.profiles.is_counter, strict=True)
        values = [
            own_rates(own.tensors[SHARED], own.tensors[TIME], step, is_counter)
            for own, step, is_counter in kinds
        ]
        offsets = np.concatenate(values) - detector.seasonal(rows, points)
        z = offsets / detector.profiles.scale[rows] - detector.profiles.level[rows]
        return np.nan_to_num(np.abs(z)).max(axis=1)

    def _pca_errors(self, stretch: Batch) -> np.ndarray:
        """Of the window that ends at each point, over their median, as entities differ in size."""
        exported, values = self.candidate.exported, stretch.tensors[SHARED]
        window = exported.layout.dataset.features[0].shape[0]
        places = (np.arange(len(values))[:, None] - np.arange(window)[::-1]).clip(0)
        errors = []
        for part in np.array_split(places, 1 + values.size * window // (4 * MEASURED_CELLS)):
            x = exported.transform({SHARED: values[part].clip(-1e38, 1e38).astype(np.float32)})
            errors.append(squared_errors(x, self.pca.predict(x)["reconstruction"]))
        return np.concatenate(errors) / max(np.median(np.concatenate(errors)), 1e-12)


def _tested(points: Batch) -> int:
    return np.count_nonzero(points.splits == TEST)


def _numbered(stretches: list[Batch]) -> tuple[np.ndarray, Batch]:
    """The number of each point's stretch, and the points."""
    rows = np.arange(len(stretches)).repeat([len(own) for own in stretches])
    return rows, Batch.joined(stretches)

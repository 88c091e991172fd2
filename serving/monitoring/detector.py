"""Scores the next points of entities whose profiles are known."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...readers.batch import Batch
from ...readers.series.clock import skipped_hour
from ...readers.series.points import OFFSET, TIME
from ...schemas.dataset import SHARED, Dataset
from ...schemas.results.monitoring import Monitoring
from . import counters, seasons, signals, spells, tails
from .fitting import CLIPPED_AT, MAX_SIZE, WINDOW_CELLS, is_joined, since_gap
from .levels import follow_levels, starting_level
from .signals import Forecast
from .state import Memory, Profiles
from .streams import Streams

EVENT_GAP = 32
"""Alarms with fewer quiet points between them are one event."""
NOTES = (*signals.NOTES[0], *signals.NOTES[1], *spells.NOTES)
"""What `Scores.notes` counts in."""


class Scores(NamedTuple):
    """For each point."""

    score: np.ndarray
    is_anomaly: np.ndarray
    starts_event: np.ndarray
    expected: np.ndarray
    """[points, sensors], in the user's units."""
    blame: np.ndarray
    """[points, sensors]: the most strange has the most, and 0 is none."""
    notes: np.ndarray
    """[points, sensors]: the way in which each is strangest."""


@dataclass
class Detector:
    """A score counts standard deviations, of the strangest signal of the strangest sensor."""

    dataset: Dataset
    settings: Monitoring
    profiles: Profiles
    memory: Memory

    @classmethod
    def of(cls, dataset: Dataset, settings: Monitoring, profiles: Profiles) -> "Detector":
        """For entities that have sent nothing yet."""
        history = max(settings.window, signals.HISTORY)
        memory = Memory.blank(profiles, history)
        memory.factors[:] = tails.factors_of(profiles.tails)
        return cls(dataset, settings, profiles, memory)

    @property
    def threshold(self) -> float:
        """A higher score is an anomaly."""
        return tails.threshold(self.settings.false_events, self.profiles.center.shape[1])

    def growth(self, rows: list[int]) -> np.ndarray:
        """[entities, sensors]: how many times higher one point's threshold is than at first."""
        growth = self.memory.factors[rows] / tails.factors_of(self.profiles.tails[rows])
        return growth[:, :, 0].max(axis=1)

    def add(self, rows: np.ndarray, profiles: Profiles) -> None:
        """Starts entities afresh in these rows of the state."""
        self.profiles.put(rows, profiles)
        self.memory.put(rows, self.of(self.dataset, self.settings, profiles).memory)

    def score(self, entities: np.ndarray, points: Batch, forecast: Forecast) -> Scores:
        """Scores and remembers points, of which each entity's are in order.

        `entities` gives each point's row in the state.
        """
        order = np.argsort(entities, kind="stable")
        size = max(WINDOW_CELLS // self.memory.residuals[0].size, 1)
        parts = np.split(order, range(size, len(order), size))
        found = [self._score(Streams(entities[at]), points.take(at), forecast) for at in parts]
        return Scores(
            *(np.concatenate(each)[np.argsort(order)] for each in zip(*found, strict=True))
        )

    def seasonal(self, entities: np.ndarray, points: Batch) -> np.ndarray:
        """[points, sensors]: the usual value at each point's hour and weekday."""
        clock = points.tensors[TIME] + points.tensors[OFFSET]
        day, slot = seasons.places(clock, self.settings.days, self.settings.slots)
        return self.profiles.center[entities] + self.profiles.seasons[entities, day, slot]

    def _score(self, streams: Streams, points: Batch, forecast: Forecast) -> Scores:
        profiles, memory, entities = self.profiles, self.memory, streams.entities
        times, readings = points.tensors[TIME], points.tensors[SHARED]
        earlier = streams.windows(memory.times, times)[:, :-1]
        intervals = times - np.fmax.reduce(earlier, axis=1)
        intervals -= skipped_hour(intervals, times, self.dataset)
        step, max_silence = spells.pace(earlier, entities, profiles)
        before, steps = (
            streams.windows(memory.readings, readings)[:, 0],
            intervals / profiles.step[entities],
        )
        values = counters.as_rates(readings, before, steps, profiles.is_counter[entities])
        seasonal, scale = self.seasonal(entities, points), profiles.scale[entities]
        with np.errstate(over="ignore"):
            residuals = ((values - seasonal) / scale).clip(-MAX_SIZE, MAX_SIZE)
        windows, level = self._windows(streams, times, is_joined(intervals, step), residuals)

        by_signal, errors = self._sizes(streams, times, windows, forecast)
        silences, threshold = np.nan_to_num(intervals) / max_silence, self.threshold
        overruns = spells.overruns(streams, values, silences * (silences > 1), profiles, memory)
        sizes = np.hstack([*by_signal.swapaxes(0, 1), spells.scores(overruns, threshold)])
        notes = sizes.argmax(axis=1)
        worst = np.take_along_axis(sizes, notes[:, None], axis=1)[:, 0]
        score = worst.max(axis=1)
        is_anomaly = score > threshold

        # A forecast follows a fault, so it is not what is expected during one or just after.
        is_shifted = by_signal[:, :, : len(signals.SPANS)].max(axis=(1, 2)) > 0.9 * threshold
        forecasts = np.where(is_shifted, 0, np.nan_to_num(windows[:, -1] - errors))
        expected = seasonal + scale * (level + forecasts)
        as_readings = before + expected * steps[:, None]
        return Scores(
            score,
            is_anomaly,
            starts_event=self._tally(streams, score, is_anomaly, silences > 1),
            expected=np.where(profiles.is_counter[entities], as_readings, expected),
            blame=_blame(sizes, worst > threshold),
            notes=notes,
        )

    def _sizes(
        self, streams: Streams, times: np.ndarray, windows: np.ndarray, forecast: Forecast
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each signal's score, [points, 2, signals, sensors], and the forecast's errors."""
        profiles, settings = self.profiles, self.settings
        spreads = profiles.spreads[streams.entities]
        limits = CLIPPED_AT * spreads[:, 0]
        whole, recent = signals.signals(windows, limits, forecast, settings.window)
        for found in (whole, recent):
            found[:, signals.NOISE] -= profiles.noise[streams.entities]
        sizes = signals.sizes(whole / spreads)
        sizes /= tails.follow_tails(streams, times, sizes, settings.settle, profiles, self.memory)
        # A long mean stays high after a fault has ended. That is strange still, but no alarm.
        has_ended = (recent * whole < whole**2 / 2)[:, None]
        sizes = np.where(has_ended, np.minimum(sizes, 0.99 * self.threshold), sizes)
        return sizes, whole[:, signals.ERROR]

    def _windows(
        self, streams: Streams, times: np.ndarray, joined: np.ndarray, residuals: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each point's window about its level, and that level."""
        profiles, memory, entities = self.profiles, self.memory, streams.entities
        windows = streams.windows(memory.residuals, residuals.astype(np.float32))
        level = follow_levels(streams, times, residuals, self.settings.settle, profiles, memory)
        if (is_new := np.isnan(level).any(axis=1)).any():
            level[is_new] = starting_level(windows[is_new], entities[is_new], profiles)
        unbroken = streams.runs(memory.unbroken, joined[:, None])
        return since_gap(windows - level[:, None].astype(np.float32), unbroken), level

    def _tally(
        self, streams: Streams, score: np.ndarray, is_anomaly: np.ndarray, is_silent: np.ndarray
    ) -> np.ndarray:
        """Counts points and events, and says which points start one. A silence is one itself."""
        carried = self.memory.quiet[streams.entities, 0]
        quiet = streams.runs(self.memory.quiet, ~is_anomaly[:, None])[:, 0]
        is_apart = np.where(streams.rank, np.roll(quiet, 1), carried) >= EVENT_GAP
        alarms = np.flatnonzero(is_anomaly)
        if len(alarms):
            kinds = Streams(streams.entities[alarms]).windows(
                self.memory.was_silent, is_silent[alarms]
            )
            is_apart[alarms] |= kinds[:, 0] != kinds[:, 1]
        starts = is_anomaly & is_apart
        memory, own = self.memory, streams.own
        memory.score[own], memory.is_anomaly[own] = score[streams.lasts], is_anomaly[streams.lasts]
        memory.points[own] += streams.lasts - streams.firsts + 1
        memory.events[own] += np.add.reduceat(starts, streams.firsts, dtype=int)
        return starts


def _blame(sizes: np.ndarray, is_over: np.ndarray) -> np.ndarray:
    """One sensor's fault puts others out of step, but only that one is strange in several ways."""
    return np.einsum("psc,psc->pc", sizes, sizes) * (is_over | ~is_over.any(axis=1, keepdims=True))

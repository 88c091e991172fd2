"""Learns entities' profiles from their histories: in training, and after a new one's warm-up."""

from dataclasses import dataclass

import numpy as np

from ...readers.batch import Batch
from ...readers.series.points import OFFSET, TIME
from ...schemas.dataset import SHARED
from . import counters, signals, spells, tails
from .levels import follow_levels
from .seasons import fit_seasons, median
from .signals import Forecast
from .state import Memory, Profiles
from .streams import Streams

MAX_SIZE = 1e6
"""A residual of more standard deviations is as strange as this one."""
MAX_POINTS = 12_800
WINDOW_CELLS = 2**21
"""Of the windows that are in memory together."""
GAP_STEPS = 4.5
CLIPPED_AT = 5
SPARSE_PEAK = 3
"""The score of a sparse sensor's usual peak."""
WANDER = 75
"""How many standard deviations to allow a sensor whose variance in training was all drift."""


@dataclass(frozen=True)
class History:
    """Some entities' points, about their seasons and their running levels."""

    profiles: Profiles
    """All but their `spreads` and `tails`."""
    residuals: list[np.ndarray]
    levels: list[np.ndarray]
    """For each entity, [points, sensors]."""
    unbroken: list[np.ndarray]
    """For each of its points, how many came before it since a gap."""

    @classmethod
    def of(cls, entities: list[Batch], days: int, slots: int, settle: float) -> "History":
        """Takes each entity's points, in order. Its table of seasons has these days and slots."""
        fitted, residuals = zip(*(_fit(one, days, slots, settle) for one in entities), strict=True)
        profiles = Profiles(*map(np.stack, zip(*(vars(p).values() for p in fitted), strict=True)))
        times = [one.tensors[TIME][-MAX_POINTS:] for one in entities]
        residuals = [own[-MAX_POINTS:] for own in residuals]
        streams = Streams(np.arange(len(entities)).repeat([len(own) for own in times]))
        memory, every = Memory.blank(profiles, 0), np.concatenate(residuals)
        levels = follow_levels(streams, np.concatenate(times), every, settle, profiles, memory)
        levels = np.where(np.isnan(levels), profiles.level[streams.entities], levels)
        levels = np.split(levels, streams.firsts[1:])
        for index, own in enumerate(levels):
            # A level's own noise is no drift.
            moved = np.square(np.ptp(own, axis=0)) - 4 * _deviation(residuals[index] - own) ** 2
            profiles.level[index], profiles.drift[index] = own[-1], np.sqrt(moved.clip(0))
        intervals = np.where(streams.rank, np.diff(np.concatenate(times), prepend=0), np.nan)
        joined = is_joined(intervals, profiles.step[streams.entities])
        unbroken = streams.runs(memory.unbroken, joined[:, None])
        return cls(profiles, residuals, levels, np.split(unbroken, streams.firsts[1:]))

    def windows(self, entity: int, points: np.ndarray, steps: int) -> np.ndarray:
        """[points, steps + 1, sensors]: those that end at these points, about the level there."""
        places = (points[:, None] - np.arange(steps, -1, -1)).clip(0)
        windows = self.residuals[entity][places] - self.levels[entity][points, None]
        return since_gap(windows, self.unbroken[entity][points])

    def limits(self, entity: int) -> np.ndarray:
        """[sensors]: how far from its level a point may be before that alone is an alarm."""
        deviations = self.residuals[entity] - self.levels[entity]
        spread = np.hypot(_deviation(deviations), _wander(deviations) / CLIPPED_AT)
        return CLIPPED_AT * spread

    def completed(self, forecast: Forecast, steps: int, later: list[int]) -> Profiles:
        """The whole profiles. The forecaster was not fitted on each one's `later` last points."""
        for entity, residuals in enumerate(self.residuals):
            count, sensors = residuals.shape
            size, limits = max(steps, signals.HISTORY), self.limits(entity)
            parts = np.array_split(np.arange(count), 1 + count * size * sensors // WINDOW_CELLS)
            windows = (self.windows(entity, part, size) for part in parts)
            found = np.concatenate(
                [signals.signals(own, limits[None], forecast, steps)[0] for own in windows]
            )
            self._complete(entity, found, later[entity])
        return self.profiles

    def _complete(self, entity: int, found: np.ndarray, later: int) -> None:
        noise = median(found[:, signals.NOISE])
        found[:, signals.NOISE] -= noise
        spreads = _deviation(found)
        if later >= signals.HISTORY:
            fresh = _deviation(found[-later:, signals.ERROR], otherwise=0)
            spreads[signals.ERROR] = np.maximum(spreads[signals.ERROR], fresh)
        # A spread is known only to within its standard error, which is larger for a longer span.
        spans = np.array([*signals.SPANS, 1, 4, signals.HISTORY])[:, None]
        spreads *= 1 + np.sqrt(spans / len(found))
        wander = np.zeros_like(spreads)
        wander[: len(signals.SPANS)] = _wander(found[:, 0])
        wander[signals.RELATION] = _wander(found[:, signals.RELATION])
        wander[signals.NOISE] = _wander(found[:, signals.NOISE])
        spreads = np.hypot(spreads, wander / CLIPPED_AT)
        # A sparse sensor has no spread to speak of, so what it did twice before is normal for it.
        peaks = np.sort(tails.block_peaks(np.nan_to_num(np.abs(found))), axis=0)[-2:][0]
        spreads = np.maximum(spreads, self.profiles.is_sparse[entity] * peaks / SPARSE_PEAK)
        self.profiles.noise[entity], self.profiles.spreads[entity] = noise, spreads
        self.profiles.tails[entity] = tails.fit_tails(signals.sizes(found / spreads))


def is_joined(intervals: np.ndarray, step: np.ndarray) -> np.ndarray:
    """Whether each interval is short enough for the points before it to bear on the next."""
    return intervals <= GAP_STEPS * step


def since_gap(windows: np.ndarray, unbroken: np.ndarray) -> np.ndarray:
    """The windows in float32, with NaN for the steps before a gap. `unbroken` is [points, 1]."""
    windows = windows.astype(np.float32)
    windows[np.arange(windows.shape[1] - 1, -1, -1) > unbroken] = np.nan
    return windows


def _fit(points: Batch, days: int, slots: int, settle: float) -> tuple[Profiles, np.ndarray]:
    """One entity's profile, as far as it needs no forecast, and its residuals on held-out days."""
    times, values = points.tensors[TIME], points.tensors[SHARED]
    values = np.where(np.abs(values) < 1e150, values, np.nan)
    intervals, sensors = np.diff(times), values.shape[1]
    step = float(np.median(intervals[intervals > 0])) if (intervals > 0).any() else 1.0
    is_counter = counters.find_counters(values)
    values = counters.own_rates(values, times, step, is_counter)
    center = median(values)
    seasons, held_out = fit_seasons(times + points.tensors[OFFSET], values - center, days, slots)
    residuals = values - center - held_out
    # A constant keeps a scale, so that any change in it shows.
    scale = _deviation(residuals, otherwise=1e-6 * np.maximum(np.abs(center), 1e-6))
    residuals = (residuals / scale).clip(-MAX_SIZE, MAX_SIZE)
    per_signal = np.zeros((signals.COUNT, sensors), np.float32)
    profile = Profiles(
        step=np.array(step),
        max_silence=np.array(spells.max_silence(intervals, step)),
        max_runs=spells.max_runs(values),
        is_counter=is_counter,
        is_sparse=median(np.abs(values - center)) == 0,
        center=center,
        scale=scale,
        seasons=seasons.astype(np.float32),
        level=median(residuals[-MAX_POINTS:][: max(round(2 * settle / step), 1)]),
        drift=np.zeros(sensors),
        noise=np.zeros(sensors, np.float32),
        spreads=per_signal,
        tails=np.tile(per_signal, (3, 2, 1, 1)),
    )
    return profile, residuals


def _deviation(x: np.ndarray, otherwise: np.ndarray | float = 0.01) -> np.ndarray:
    """The root mean square along the first axis, in which an incident counts for little.

    No block of points counts for over twice the ninth decile of the blocks, unless that is 0.
    """
    starts = np.arange(0, len(x), min(tails.BLOCK_POINTS, max(len(x) // 8, 1)))
    counts = np.add.reduceat(~np.isnan(x), starts, dtype=int)
    means = np.add.reduceat(np.nan_to_num(np.square(x, dtype=float)), starts) / counts.clip(1)
    most = np.quantile(means, 0.9, axis=0, method="lower")
    means = np.minimum(means, np.where(most > 1e-12 * means.max(axis=0), 2 * most, np.inf))
    variance = (means * counts).sum(axis=0) / counts.sum(axis=0).clip(1)
    return np.where(variance > 0, np.sqrt(variance), otherwise)


def _block_means(x: np.ndarray, size: int) -> np.ndarray:
    """The mean of each block of points, or NaN if it has no value."""
    starts = np.arange(0, len(x), size)
    counts = np.add.reduceat(~np.isnan(x), starts, dtype=int)
    return np.add.reduceat(np.nan_to_num(x), starts) / np.where(counts, counts, np.nan)


def _wander(x: np.ndarray) -> np.ndarray:
    """What to allow a sensor that never stayed at one level, so that its history does not bound it.

    The cube leaves next to nothing of the chance differences between the quarters of a history.
    """
    moved = np.std([median(_block_means(part, 16)) for part in np.array_split(x, 4)], axis=0)
    deviation = _deviation(x)
    return WANDER * deviation * np.minimum(moved / deviation, 1) ** 3

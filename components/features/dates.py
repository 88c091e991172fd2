"""Dates: their cycles and the spans between them, but never their position in time.

Every later row lies past all that training saw, so a model that had learnt the position would
find them all strange.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import tensorflow as tf
from scipy.stats import linregress

from ...schemas.dataset import Dataset, Feature
from ...schemas.results.units import DateUnits
from .base import Column, Tensors
from .display import Drawing, format_date
from .scaling import ColumnStatistics, mask_missing

DAY = 86_400.0
WEEK, YEAR = 7 * DAY, 365.2425 * DAY
PERIODS = (DAY, WEEK, YEAR)
MIN_CYCLES = 2
"""From one turn, a cycle cannot be told from a trend."""
TRIMMED_SHARE = 0.05
"""At each end. A mistyped year among these must not stretch the range that training covers."""
MIN_SLOPE = 0.75
"""Of one date against the other, for the span between them to count as steady."""
MIN_AGE_DEVIATION = 5 * YEAR

DATE_POSITION = "__date_position"
"""A key of `given`: how far through the training range a decoded date lies. The default is 0.5."""


@dataclass(frozen=True)
class Dates:
    """The dates among the numbers. Each gets a sine and a cosine for every cycle that it covers."""

    features: tuple[Feature, ...]
    places: list[int]
    """Their columns in the matrix of raw numbers."""
    dataset: Dataset
    units: dict[str, DateUnits]

    @cached_property
    def columns(self) -> list[Column]:
        """1 to 3 are the sines of `PERIODS`, and 4 to 6 their cosines."""
        return [
            (feature.name, number)
            for feature in self.features
            for number, period in enumerate(PERIODS * 2, 1)
            if feature.name not in self.units or period in self.units[feature.name].periods
        ]

    def has_only_cycles(self, feature: Feature) -> bool:
        """Whether `feature` is a date that has no span among the scaled numbers."""
        return feature.name in self.units and not self.units[feature.name].since

    def span_name(self, feature: Feature) -> str | None:
        """What the scaled column of `feature` is called, if it is a date."""
        return f"since {self.units[feature.name].since}" if feature.name in self.units else None

    def with_spans(self, values: Any) -> Any:
        """Gives the matrix `values`, with each date replaced by the time since the first."""
        if not self.places:
            return values
        is_date = np.isin(np.arange(values.shape[1]), self.places)
        return tf.where(is_date, values - values[:, self.places[0], None], values)

    def analyze(self, values: Any) -> ColumnStatistics:
        """Gives the statistics of the dates in the matrix `values`."""
        return ColumnStatistics.of(values.numpy().take(self.places, axis=1))

    def fit(self, statistics: ColumnStatistics) -> dict[str, DateUnits]:
        """Finds each date's range, the cycles that it covers, and whether its span is an input."""
        quantiles = statistics.quantiles(0, TRIMMED_SHARE, 1 - TRIMMED_SHARE, 1)
        minimum, low, high, maximum = np.nan_to_num(quantiles)
        margin = (high - low) * TRIMMED_SHARE / (1 - 2 * TRIMMED_SHARE)
        earliest, latest = np.maximum(low - margin, minimum), np.minimum(high + margin, maximum)
        sample = statistics.sample
        sample = np.where((sample >= earliest) & (sample <= latest), sample, np.nan)
        units = {}
        for column, feature in enumerate(self.features):
            has_hours = not self.dataset.reading.spelling(feature.name).whole_days
            periods = PERIODS if has_hours else PERIODS[1:]
            covered = latest[column] - earliest[column]
            has_span = column > 0 and _is_steady(sample[:, 0], sample[:, column])
            units[feature.name] = DateUnits(
                earliest=earliest[column],
                latest=latest[column],
                periods=tuple(period for period in periods if covered >= MIN_CYCLES * period),
                since=self.features[0].name if has_span else None,
            )
        return units

    def transform(self, values: Any) -> Any:
        """Gives the cycles, float32 [n, columns], of the dates in the matrix `values`."""
        angles = tf.gather(values, self.places, axis=1)[..., None] * (2 * np.pi / np.array(PERIODS))
        points = tf.cast(tf.concat([tf.sin(angles), tf.cos(angles)], -1), tf.float32)
        is_kept = [p in self.units[f.name].periods for f in self.features for p in PERIODS * 2]
        return tf.gather(tf.reshape(points, (-1, len(is_kept))), np.flatnonzero(is_kept), axis=1)

    def inverse_transform(self, cycles: Any, spans: Tensors, given: Tensors) -> dict[str, Any]:
        """Gives each date in seconds: by its span from the first, as given, or by its cycles."""
        raw: dict[str, Any] = {}
        for feature in (feature for feature in self.features if feature.name in self.units):
            tensor = feature.tensor
            if self.units[feature.name].since:
                seconds = raw[self.features[0].tensor] + spans[tensor]
                raw[tensor] = tf.where(tf.math.is_nan(seconds), given.get(tensor, seconds), seconds)
            elif tensor in given:
                raw[tensor] = tf.identity(given[tensor])
            else:
                raw[tensor] = self._from_cycles(feature, cycles, given.get(DATE_POSITION, 0.5))
        return raw

    def moved_to(self, predicted: Tensors, given: Tensors) -> dict[str, Any]:
        """Shifts the dates that spans tie together, so that they meet the first that is given."""
        tied = [f.tensor for f in self.features[1:] if self.units[f.name].since]
        if not tied:
            return {}
        tensors, shift = [self.features[0].tensor, *tied], np.float64(0)
        for tensor in reversed(tensors):
            gap = mask_missing(given[tensor], self.dataset.missing) - predicted[tensor]
            shift = tf.where(tf.math.is_nan(gap), shift, gap)
        return {tensor: predicted[tensor] + shift for tensor in tensors}

    def cycle(self, name: str, period: float) -> list[int]:
        """The places in `columns` of one cycle's sine and cosine."""
        sine = 1 + PERIODS.index(period)
        return [self.columns.index((name, number)) for number in (sine, sine + len(PERIODS))]

    def draw(self, raw: Tensors) -> list[Drawing]:
        """As much of each date as a row holds: the days since the first, or else its cycles."""
        drawings = []
        for feature in self.features:
            units, seconds = self.units[feature.name], raw[feature.tensor]
            if units.since:
                spans = (seconds - raw[self.features[0].tensor]) / DAY
                cells = ["" if np.isnan(days) else f"{days:+.3g} days" for days in spans]
            else:
                forms = {YEAR: "%b", WEEK: "%a", DAY: "%H:%M"}
                form = " ".join(form for period, form in forms.items() if period in units.periods)
                cells = [format_date(float(value), form) for value in seconds]
            drawings.append(Drawing(feature.name, "value", cells))
        return drawings

    def describe(self, feature: Feature) -> str:
        """Says what range the training rows cover, and what the model sees of the date."""
        units = self.units[feature.name]
        names = {DAY: "the time of day", WEEK: "the weekday", YEAR: "the season"}
        seen = [names[period] for period in units.periods]
        seen += [f"the time since {units.since}"] if units.since else []
        covered = f"{format_date(units.earliest)} to {format_date(units.latest)}"
        return f"{covered}; the model sees {', '.join(seen) or 'none of it'}"

    def _from_cycles(self, feature: Feature, cycles: Any, position: Any) -> Any:
        """Dates at `position` in the training range, moved to the phases of their cycles."""
        units = self.units[feature.name]
        position = tf.cast(position * tf.ones(tf.shape(cycles)[:1]), tf.float64)
        seconds = units.earliest + position * (units.latest - units.earliest)
        for period in sorted(units.periods, reverse=True):
            sine, cosine = (cycles[:, column] for column in self.cycle(feature.name, period))
            phase = tf.cast(tf.atan2(sine, cosine), tf.float64) * (period / (2 * np.pi))
            seconds += tf.math.floormod(phase - seconds + period / 2, period) - period / 2
            seconds += period * tf.cast(seconds < units.earliest, tf.float64)
            seconds -= period * tf.cast(seconds > units.latest, tf.float64)
        return seconds


def _is_steady(first: np.ndarray, other: np.ndarray) -> bool:
    """Whether later rows will have similar spans. The time since a fixed date only ever grows.

    So the two must move together, as an order and its delivery do, or else the span must vary by
    so many years that the passing of time hardly shows in it, as an age does.
    """
    known = ~np.isnan(first + other)
    if known.sum() < 3:
        return False
    narrow, wide = sorted([first[known], other[known]], key=np.var)
    if (wide - narrow).std() > MIN_AGE_DEVIATION:
        return True
    if not np.ptp(narrow):
        return False
    fit: Any = linregress(narrow, wide)
    return bool(fit.slope + 2 * fit.stderr > MIN_SLOPE)

"""Dates: their cycles and the spans between them, but never their position in time.

Every later row lies past all that training saw, so a model that had learnt the position would
find them all strange.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import tensorflow as tf
from scipy.stats import linregress

from ...schemas.dataset import Dataset
from ...schemas.results.units import DateUnits
from .numbers import Spread

DAY = 86_400.0
WEEK, YEAR = 7 * DAY, 365.2425 * DAY
PERIODS = (DAY, WEEK, YEAR)
VALUES_PER_DATE = 2 * len(PERIODS)
LEAST_CYCLES = 2
"""From one turn, a cycle cannot be told from a trend."""
OUTER_SHARE = 0.05
"""At each end. A mistyped year among these must not stretch the span that training covers."""
LEAST_SLOPE = 0.75
"""Of one date against the other, where the span between them holds still."""
AGE_SPREAD = 5 * YEAR


def with_spans(values: Any, dates: Sequence[int]) -> Any:
    """[n, m], where each of the columns `dates` has become the time since the first of them."""
    if not dates:
        return values
    is_date = np.isin(np.arange(values.shape[1]), dates)
    return tf.where(is_date, values - values[:, dates[0], None], values)


def cycles(seconds: Any) -> Any:
    """[n, dates] to [n, 6 * dates]: the sines and then the cosines of each date's periods."""
    angles = seconds[..., None] * (2 * np.pi / np.array(PERIODS))
    points = tf.cast(tf.concat([tf.sin(angles), tf.cos(angles)], -1), tf.float32)
    return tf.reshape(points, (-1, seconds.shape[1] * VALUES_PER_DATE))


def date_units(seen: Spread, names: Sequence[str], dataset: Dataset) -> dict[str, DateUnits]:
    """From the training rows' dates, with a column for each of `names`."""
    least, low, high, most = np.nan_to_num(seen.quantiles(0, OUTER_SHARE, 1 - OUTER_SHARE, 1))
    margin = (high - low) * OUTER_SHARE / (1 - 2 * OUTER_SHARE)
    earliest, latest = np.maximum(low - margin, least), np.minimum(high + margin, most)
    usual = np.where((seen.sample >= earliest) & (seen.sample <= latest), seen.sample, np.nan)
    units = {}
    for column, name in enumerate(names):
        periods = PERIODS[1:] if dataset.reading.spelling(name).whole_days else PERIODS
        covered = latest[column] - earliest[column]
        units[name] = DateUnits(
            earliest=earliest[column],
            latest=latest[column],
            periods=tuple(period for period in periods if covered >= LEAST_CYCLES * period),
            since=names[0] if column and _is_steady(*usual[:, [0, column]].T) else None,
        )
    return units


def _is_steady(first: np.ndarray, other: np.ndarray) -> bool:
    """Whether later rows will have like spans. From a fixed date, a span is a clock again.

    So the two must move together, as an order and its delivery do, or else the span must vary by
    so many years that the passing of time hardly shows in it, as an age does.
    """
    known = ~np.isnan(first + other)
    if known.sum() < 3:
        return False
    narrow, wide = sorted([first[known], other[known]], key=np.var)
    if (wide - narrow).std() > AGE_SPREAD:
        return True
    if not np.ptp(narrow):
        return False
    fit: Any = linregress(narrow, wide)
    return bool(fit.slope + 2 * fit.stderr > LEAST_SLOPE)


def placed(share: Any, points: Mapping[float, Sequence[Any]], units: DateUnits) -> Any:
    """Dates that far through the training span, moved to the phases of their decoded cycles.

    `points` has a sine and a cosine for each period.
    """
    seconds = units.earliest + tf.cast(share, tf.float64) * (units.latest - units.earliest)
    for period in sorted(points, reverse=True):
        phase = tf.cast(tf.atan2(*points[period]), tf.float64) * (period / (2 * np.pi))
        seconds += tf.math.floormod(phase - seconds + period / 2, period) - period / 2
        seconds += period * tf.cast(seconds < units.earliest, tf.float64)
        seconds -= period * tf.cast(seconds > units.latest, tf.float64)
    return seconds

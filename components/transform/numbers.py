"""Numbers: centred and scaled, with far values drawn in so that no heavy tail swamps a row."""

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import tensorflow as tf

from ...schemas.results.units import Scaling

KNEE = 5.0
"""Values grow as their logarithm beyond this many spreads from the centre."""

HEAVY_TAIL = 3.0
"""A column whose standard deviation is this many times that of its bulk is scaled by its bulk."""

NORMAL_5_TO_95 = 3.29
SAMPLE_CELLS = 2_000_000
SAMPLE_ROWS = (500, 100_000)


def cleaned(values: Any, missing: Sequence[str]) -> Any:
    """As float64, with NaN for infinities and sentinels."""
    absent = ~tf.math.is_finite(values)
    for sentinel in _numeric(missing):
        absent |= tf.equal(values, sentinel)
    return tf.where(absent, np.float64(math.nan), tf.cast(values, tf.float64))


def _numeric(spellings: Sequence[str]) -> list[float]:
    sentinels = []
    for spelling in spellings:
        try:
            sentinels.append(float(spelling))
        except ValueError:
            continue
    return sentinels


def scaled(values: Any, center: Any, spread: Any) -> Any:
    z = (values - center) / spread
    drawn_in = tf.sign(z) * (KNEE + tf.math.log1p(tf.abs(z) - KNEE))
    return tf.cast(tf.where(tf.abs(z) > KNEE, drawn_in, z), tf.float32)


def unscaled(x: Any, scaling: Scaling) -> Any:
    """The inverse of `scaled`, as float64 that a float32 can hold."""
    x = tf.cast(x, tf.float64)
    z = tf.where(tf.abs(x) > KNEE, tf.sign(x) * (KNEE + tf.math.expm1(tf.abs(x) - KNEE)), x)
    values = z * np.array(scaling.spread) + np.array(scaling.center)
    largest = np.float64(np.finfo(np.float32).max)
    return tf.where(tf.abs(values) > largest, tf.sign(values) * largest, values)


@dataclass(frozen=True)
class Spread:
    """Exact moments of each column, and a bounded uniform sample of the rows. Mergeable."""

    count: np.ndarray
    mean: np.ndarray
    squares: np.ndarray
    sample: np.ndarray
    tickets: np.ndarray
    """A random number per sampled row: the lowest stay, in whichever order batches merge."""

    @classmethod
    def of(cls, values: np.ndarray) -> "Spread":
        count = np.sum(~np.isnan(values), axis=0)
        mean = np.nansum(values, axis=0) / np.maximum(count, 1)
        squares = np.nansum((values - mean) ** 2, axis=0)
        tickets = np.random.default_rng(zlib.crc32(mean.tobytes())).random(len(values))
        return cls(count, mean, squares, *_lowest(values, tickets))

    def __add__(self, other: "Spread") -> "Spread":
        count = self.count + other.count
        share = other.count / np.maximum(count, 1)
        gap = other.mean - self.mean
        sample = np.concatenate([self.sample, other.sample])
        return Spread(
            count,
            self.mean + gap * share,
            self.squares + other.squares + gap**2 * self.count * share,
            *_lowest(sample, np.concatenate([self.tickets, other.tickets])),
        )

    def scaling(self, columns: list[int] | slice = slice(None)) -> Scaling:
        deviation = np.sqrt(self.squares / np.maximum(self.count, 1))
        low, median, high = self.quantiles(0.05, 0.5, 0.95)
        bulk = (high - low) / NORMAL_5_TO_95
        heavy = (bulk > 0) & (deviation > HEAVY_TAIL * bulk)
        spread = np.where(heavy, bulk, deviation)
        # A constant column keeps a spread, so that a change in it still shows.
        size = np.abs(self.mean)
        spread = np.where(spread > 1e-14 * size, spread, np.where(size > 0, size.clip(max=1), 1))
        center = np.where(heavy, median, self.mean)
        return Scaling(center=center[columns].tolist(), spread=spread[columns].tolist())

    def quantiles(self, *levels: float) -> np.ndarray:
        """[levels, columns], of the sample."""
        # `np.nanquantile` runs Python once per column. Sorting puts NaN last.
        last = np.maximum(np.sum(~np.isnan(self.sample), axis=0) - 1, 0)
        ranks = np.round(np.outer(levels, last)).astype(int)
        return np.take_along_axis(np.sort(self.sample, axis=0), ranks, axis=0)


def _lowest(rows: np.ndarray, tickets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    most = int(np.clip(SAMPLE_CELLS // max(rows.shape[1], 1), *SAMPLE_ROWS))
    kept = np.argpartition(tickets, most)[:most] if len(rows) > most else slice(None)
    return rows[kept], tickets[kept]

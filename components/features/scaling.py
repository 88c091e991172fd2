"""Standard scaling, with far values compressed so that no heavy tail swamps a row."""

import math
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import tensorflow as tf

from ...schemas.results.units import Scaling

KNEE = 5.0
"""Scaled values grow as their logarithm beyond this size."""

VECTOR_KNEE = 1000.0
"""Where that begins in a vector. Embeddings have far values that their distances depend on."""

HEAVY_TAIL = 3.0
"""A column whose standard deviation is this many times its robust one is scaled by the latter."""

NORMAL_5_TO_95 = 3.29
"""The distance between those percentiles of a normal distribution, in standard deviations."""

SAMPLE_CELLS = 2_000_000
SAMPLE_ROWS = (500, 100_000)


def mask_missing(values: Any, missing: Sequence[str]) -> Any:
    """Gives float64, with NaN for infinities and for those of `missing` that are numbers."""
    is_missing = ~tf.math.is_finite(values)
    for spelling in missing:
        with suppress(ValueError):
            is_missing |= tf.equal(values, float(spelling))
    return tf.where(is_missing, np.float64(math.nan), tf.cast(values, tf.float64))


def scale(values: Any, scaling: Scaling) -> Any:
    """Takes float64 [..., columns] in the user's units, and gives float32 in the model's."""
    z = (_unit_vectors(values, scaling) - np.array(scaling.center)) / np.array(scaling.spread)
    if sum(map(len, scaling.cosine)) == len(scaling.center):  # Unit vectors have no far values.
        return tf.cast(z, tf.float32)
    knee = _knees(scaling)
    compressed = tf.sign(z) * (knee + tf.math.log1p(tf.abs(z) - knee))
    return tf.cast(tf.where(tf.abs(z) > knee, compressed, z), tf.float32)


def unscale(x: Any, scaling: Scaling) -> Any:
    """The inverse of `scale`, but for a vector's length. It gives float64 in a float32's range."""
    x, knee = tf.cast(x, tf.float64), _knees(scaling)
    z = tf.where(tf.abs(x) > knee, tf.sign(x) * (knee + tf.math.expm1(tf.abs(x) - knee)), x)
    values = z * np.array(scaling.spread) + np.array(scaling.center)
    largest = np.float64(np.finfo(np.float32).max)
    return tf.where(tf.abs(values) > largest, tf.sign(values) * largest, values)


def _unit_vectors(values: Any, scaling: Scaling) -> Any:
    """A vector of zeros has no direction, and becomes missing."""
    if not scaling.cosine:
        return values
    members = np.zeros((len(scaling.center), len(scaling.cosine)))
    for vector, columns in enumerate(scaling.cosine):
        members[columns, vector] = 1
    squares = tf.where(tf.math.is_nan(values), np.float64(0), tf.square(values))
    return values / (tf.sqrt(squares @ members) @ members.T + (1 - members.sum(axis=1)))


def _knees(scaling: Scaling) -> np.ndarray:
    knees = np.full(len(scaling.center), KNEE)
    knees[list(chain(*scaling.cosine, *scaling.euclidean))] = VECTOR_KNEE
    return knees


@dataclass(frozen=True)
class ColumnStatistics:
    """Exact moments of each column, and a bounded uniform sample of the rows. `+` merges two."""

    count: np.ndarray
    mean: np.ndarray
    squares: np.ndarray
    """The sum of squared distances from the mean."""
    sample: np.ndarray
    priorities: np.ndarray
    """A random number per sampled row. The lowest stay, in whichever order batches merge."""

    @classmethod
    def of(cls, values: np.ndarray) -> "ColumnStatistics":
        """Takes [n, columns], with NaN for what is missing."""
        count = np.sum(~np.isnan(values), axis=0)
        mean = np.nansum(values, axis=0) / np.maximum(count, 1)
        squares = np.nansum((values - mean) ** 2, axis=0)
        priorities = np.random.default_rng(zlib.crc32(mean.tobytes())).random(len(values))
        return cls(count, mean, squares, *_sample(values, priorities))

    def __add__(self, other: "ColumnStatistics") -> "ColumnStatistics":
        count = self.count + other.count
        share = other.count / np.maximum(count, 1)
        gap = other.mean - self.mean
        sample = np.concatenate([self.sample, other.sample])
        return ColumnStatistics(
            count,
            self.mean + gap * share,
            self.squares + other.squares + gap**2 * self.count * share,
            *_sample(sample, np.concatenate([self.priorities, other.priorities])),
        )

    def scaling(self, columns: list[int] | slice = slice(None)) -> Scaling:
        """The mean and standard deviation of `columns`, or robust ones where tails are heavy."""
        deviation = np.sqrt(self.squares / np.maximum(self.count, 1))
        low, median, high = self.quantiles(0.05, 0.5, 0.95)
        robust = (high - low) / NORMAL_5_TO_95
        is_heavy = (robust > 0) & (deviation > HEAVY_TAIL * robust)
        spread = np.where(is_heavy, robust, deviation)
        # A constant column keeps a scale, so that a change in it still shows.
        size = np.abs(self.mean)
        spread = np.where(spread > 1e-14 * size, spread, np.where(size > 0, size.clip(max=1), 1))
        center = np.where(is_heavy, median, self.mean)
        return Scaling(center=center[columns].tolist(), spread=spread[columns].tolist())

    def quantiles(self, *levels: float) -> np.ndarray:
        """Gives [levels, columns], estimated from the sample."""
        # `np.nanquantile` runs Python once per column. Sorting puts NaN last.
        last = np.maximum(np.sum(~np.isnan(self.sample), axis=0) - 1, 0)
        ranks = np.round(np.outer(levels, last)).astype(int)
        return np.take_along_axis(np.sort(self.sample, axis=0), ranks, axis=0)


def _sample(rows: np.ndarray, priorities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    size = int(np.clip(SAMPLE_CELLS // max(rows.shape[1], 1), *SAMPLE_ROWS))
    kept = np.argpartition(priorities, size)[:size] if len(rows) > size else slice(None)
    return rows[kept], priorities[kept]

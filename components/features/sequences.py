"""Sequences: steps of numbers, scaled by channel and padded with NaN."""

import math
from typing import Any

import numpy as np
import tensorflow as tf

from ...schemas.blocks import Block
from ...schemas.dataset import LENGTH, Feature
from ...schemas.results.units import Units
from .base import Column, FeatureKind, Tensors, requiring
from .display import Drawing, format_names, lines
from .scaling import ColumnStatistics, mask_missing, scale, unscale


class Sequence(FeatureKind):
    """Its raw tensor is [n, steps, channels], and comes with a length for each row."""

    @classmethod
    def conform(cls, raw: Tensors, feature: Feature) -> Any:
        max_steps = feature.shape[0]
        steps = pad_steps(raw[feature.tensor], raw[LENGTH], max_steps, max_steps)
        return tf.ensure_shape(steps, (None, *feature.shape))

    @property
    def blocks(self) -> list[Block]:
        return [Block(name=self.feature.tensor, kind="sequence", shape=self.feature.shape)]

    @property
    def columns(self) -> list[Column]:
        names = self.feature.channels or (self.feature.name,)
        return [(name, step) for step in range(self.width // len(names)) for name in names]

    def analyze(self, raw: Tensors) -> list[ColumnStatistics]:
        return [ColumnStatistics.of(self._steps(raw).numpy())]

    def fit(self, statistics: list[ColumnStatistics]) -> Units:
        return Units(sequence=statistics[0].scaling())

    def transform(self, raw: Tensors) -> Any:
        return tf.reshape(scale(self._steps(raw), self.units.sequence), (-1, self.width))

    def inverse_transform(self, x: Any, given: Tensors) -> dict[str, Any]:
        steps = tf.reshape(x, (-1, *self.feature.shape))
        return raw_steps(steps, self.feature, self.units, given.get(LENGTH))

    def convert(self, x: np.ndarray, source: "Sequence") -> np.ndarray:
        values = unscale(x.reshape(-1, source.feature.shape[1]), source.units.sequence).numpy()
        values = self.reindex(values.reshape(x.shape), source, fill=0)
        steps = scale(values.reshape(-1, self.feature.shape[1]), self.units.sequence)
        return steps.numpy().reshape(values.shape)

    def draw(self, x: np.ndarray, raw: Tensors) -> list[Drawing]:
        sequences = x.reshape(-1, *self.feature.shape)
        return [Drawing(self.feature.name, "lines", list(map(lines, sequences)))]

    def describe(self, feature: Feature) -> str:
        shape = super().describe(feature)
        return f"{shape}: {format_names(feature.channels)}" if feature.channels else shape

    def _steps(self, raw: Tensors) -> Any:
        """float64 [n * steps, channels]."""
        steps = tf.reshape(raw[self.feature.tensor], (-1, self.feature.shape[1]))
        return mask_missing(steps, self.dataset.missing)


def raw_steps(steps: Any, feature: Feature, units: Units, length: Any = None) -> dict[str, Any]:
    """Gives raw tensors for scaled [n, any steps, channels], cut at `length` if it is given."""
    count = steps.shape[1] or tf.shape(steps)[1]
    if length is None:
        length = tf.fill(tf.shape(steps)[:1], tf.cast(count, tf.int64))
    steps = tf.cast(unscale(steps, units.sequence), tf.float32)
    return {feature.tensor: _mask_padding(steps, length, count), LENGTH: length}


def pad_steps(steps: Any, length: Any, max_length: int, count: Any) -> Any:
    """Gives [n, count, channels], with NaN from each length on. A longer `length` is refused."""
    given = tf.shape(steps)[1]
    fits = (length >= 0) & (length <= tf.cast(tf.minimum(given, max_length), length.dtype))
    message = f"`{LENGTH}` must lie within the steps given, and be at most {max_length}."
    with requiring(fits, message):
        padding: Any = [[0, 0], [0, tf.maximum(count - given, 0)], [0, 0]]
        steps = tf.pad(steps[:, :count], padding)
    return _mask_padding(steps, length, count)


def _mask_padding(steps: Any, length: Any, count: Any) -> Any:
    return tf.where(tf.sequence_mask(length, count)[..., None], steps, math.nan)

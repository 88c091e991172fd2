"""Numbers and vectors: scaled, and side by side in the row's first block."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from ...schemas.blocks import Block
from ...schemas.dataset import Dataset, Feature
from ...schemas.results.units import Units
from .base import Column, FeatureKind, Tensors
from .dates import Dates
from .display import MAX_VALUE_COLUMNS, Drawing, format_number, lines
from .domain import domain_of, within
from .scaling import ColumnStatistics, mask_missing, scale, unscale
from .vectors import scale_vectors

NUMBERS = "__numbers"
"""The name of the block."""


class TensorGroup(NamedTuple):
    """Tensors of one dtype and shape. One op joins or splits them, however many they are."""

    dtype: str
    shape: tuple[int, ...]
    names: list[str]

    @staticmethod
    def all_of(features: Iterable[Feature], dataset: Dataset) -> list["TensorGroup"]:
        """Groups the tensors that carry `features`, in the order in which they first occur."""
        groups = defaultdict(list)
        for name in dict.fromkeys(feature.tensor for feature in features):
            groups[dataset.tensors[name].dtype, dataset.tensors[name].shape].append(name)
        return [TensorGroup(dtype, shape, names) for (dtype, shape), names in groups.items()]

    @property
    def width(self) -> int:
        """The count of values in a row of all the tensors."""
        return len(self.names) * math.prod(self.shape)

    def join(self, raw: Tensors) -> Any:
        """Gives the tensors side by side, as [n, width]."""
        return tf.reshape(tf.stack([raw[name] for name in self.names], 1), (-1, self.width))

    def split(self, values: Any) -> dict[str, Any]:
        """The inverse of `join`, in the tensors' own dtype."""
        stacked = tf.reshape(tf.cast(values, self.dtype), (-1, len(self.names), *self.shape))
        return dict(zip(self.names, tf.unstack(stacked, axis=1), strict=True))


class Numbers(FeatureKind):
    """All numbers and vectors as one matrix, followed by the cycles of any dates.

    The time between two dates is scaled among the numbers, so `Dates` works as a part of this.
    """

    is_shared = True

    @cached_property
    def groups(self) -> list[TensorGroup]:
        """The raw tensors, in the order of the matrix."""
        return TensorGroup.all_of(self.features, self.dataset)

    @cached_property
    def inputs(self) -> list[tuple[Feature, int]]:
        """Each column of the matrix, as its feature and its index there."""
        tensors = (self.dataset.tensors[name] for group in self.groups for name in group.names)
        features = (feature for tensor in tensors for feature in tensor.features)
        return [(feature, i) for feature in features for i in range(math.prod(feature.shape))]

    @cached_property
    def dates(self) -> Dates:
        """The features that are dates."""
        features = tuple(f for f in self.features if f.date and not f.ignored)
        columns = {f.name: column for column, (f, _) in enumerate(self.inputs) if f.date}
        return Dates(features, [columns[f.name] for f in features], self.dataset, self.units.dates)

    @cached_property
    def scaled(self) -> list[int]:
        """The columns of the matrix that the model sees."""
        return [
            column
            for column, (feature, _) in enumerate(self.inputs)
            if not (feature.ignored or self.dates.has_only_cycles(feature))
        ]

    @property
    def blocks(self) -> list[Block]:
        width = len(self.scaled) + len(self.dates.columns)
        return [Block(name=NUMBERS, kind="numbers", shape=(width,))] if width else []

    @property
    def columns(self) -> list[Column]:
        inputs = (self.inputs[column] for column in self.scaled)
        return [(f.name, self.dates.span_name(f) or i) for f, i in inputs] + self.dates.columns

    def analyze(self, raw: Tensors) -> list[ColumnStatistics]:
        values = self._matrix(raw)
        return [
            ColumnStatistics.of(self.dates.with_spans(values).numpy()),
            self.dates.analyze(values),
        ]

    def fit(self, statistics: list[ColumnStatistics]) -> Units:
        numbers, dates = statistics
        units = Units(dates=self.dates.fit(dates))
        scaled = replace(self, units=units).scaled
        features = [self.inputs[column][0] for column in scaled]
        scaling = scale_vectors(numbers, scaled, features, self.units.vector_rule)
        precision = np.array([np.finfo(feature.dtype).eps for feature in features])
        domain = domain_of(numbers.sample[:, scaled], precision)
        return units | Units(numbers=scaling, domain=domain)

    def transform(self, raw: Tensors) -> Any:
        values = self._matrix(raw)
        seen = self.dates.with_spans(values)
        if len(self.scaled) < len(self.inputs):
            seen = tf.gather(seen, np.array(self.scaled, np.int32), axis=1)
        x = scale(seen, self.units.numbers)
        return tf.concat([x, self.dates.transform(values)], 1) if self.dates.columns else x

    def inverse_transform(self, x: Any, given: Tensors) -> dict[str, Any]:
        return self._raw(unscale(x[:, : len(self.scaled)], self.units.numbers), x, given)

    def realize(self, x: Any, given: Tensors) -> dict[str, Any]:
        values = unscale(x[:, : len(self.scaled)], self.units.numbers)
        return self._raw(within(values, self.units.domain), x, given)

    def impute(self, x: Any, given: Tensors) -> dict[str, Any]:
        predicted, filled = self.realize(x, {}), {}
        predicted |= self.dates.moved_to(predicted, given)
        for group in self.groups:
            cells, values = group.join(given), group.join(predicted)
            is_hole = tf.math.is_nan(mask_missing(cells, self.dataset.missing))
            filled |= group.split(tf.where(is_hole & tf.math.is_finite(values), values, cells))
        return filled

    def convert(self, x: np.ndarray, source: "Numbers") -> np.ndarray:
        theirs, ours = len(source.scaled), len(self.scaled)
        values = np.hstack([unscale(x[:, :theirs], source.units.numbers), x[:, theirs:]])
        values = self.reindex(values, source, fill=np.nan)
        return np.hstack([scale(values[:, :ours], self.units.numbers), values[:, ours:]])

    def draw(self, x: np.ndarray, raw: Tensors) -> list[Drawing]:
        """As values, or as one line where they are too many to read."""
        is_wide = len(self.features) > MAX_VALUE_COLUMNS or any(f.is_vector for f in self.features)
        if is_wide and self.width:
            rows = list(map(lines, x[..., None]))
            return [Drawing(f"{self.width:,} scaled numbers", "lines", rows)]
        numbers = (f for f in self.features if not (f.date or f.ignored))
        return [self.draw_values(feature, raw) for feature in numbers] + self.dates.draw(raw)

    def describe(self, feature: Feature) -> str:
        if feature.date:
            return self.dates.describe(feature)
        if feature.is_vector:
            return super().describe(feature)
        column = self.scaled.index(self.inputs.index((feature, 0)))
        center, spread = self.units.numbers.center[column], self.units.numbers.spread[column]
        return f"centre {format_number(center)}, spread {format_number(spread)}"

    def _raw(self, values: Any, x: Any, given: Tensors) -> dict[str, Any]:
        """Takes the scaled columns in the user's units, and the rows `x` for their cycles."""
        count = len(self.scaled)
        if count < len(self.inputs):
            sources = np.full(len(self.inputs), count)
            sources[self.scaled] = range(count)
            values = tf.pad(values, [(0, 0), (0, 1)], constant_values=math.nan)
            values = tf.gather(values, sources, axis=1)
        raw, widths = {}, [group.width for group in self.groups]
        for group, columns in zip(self.groups, tf.split(values, widths, 1), strict=True):
            raw |= group.split(columns)
        return raw | self.dates.inverse_transform(x[:, count:], raw, given)

    def _matrix(self, raw: Tensors) -> Any:
        """float64 [n, inputs], with NaN for what is missing."""
        return tf.concat([mask_missing(g.join(raw), self.dataset.missing) for g in self.groups], 1)

"""A whole row: the columns of all its kinds of feature, side by side."""

import operator
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np
import tensorflow as tf

from ...schemas.blocks import Block, spans
from ...schemas.dataset import Dataset, Feature
from ...schemas.errors import InputError
from ...schemas.results.units import Units, VectorRule
from .base import Column, FeatureKind, Tensors
from .registry import KINDS, claimed_kinds

Statistics = list[list[Any]]
"""What each kind's `analyze` gave."""


def merge_statistics(first: Statistics, second: Statistics) -> Statistics:
    """Adds up the statistics of two batches."""
    return [list(map(operator.add, *pair)) for pair in zip(first, second, strict=True)]


@dataclass(frozen=True)
class Layout:
    """Transforms raw tensors into flat float32 rows and back, and says what each column is."""

    dataset: Dataset
    units: Units

    @classmethod
    def unfitted(cls, dataset: Dataset, vector_rule: VectorRule = "") -> "Layout":
        """A layout that can `analyze` and `fit`, and nothing else yet."""
        return cls(dataset, Units(kinds=claimed_kinds(dataset), vector_rule=vector_rule))

    @cached_property
    def kinds(self) -> list[FeatureKind]:
        """In the row's order: the shared kinds, and then one object for each other feature."""
        shared: dict[type[FeatureKind], list[Feature]] = defaultdict(list)
        single = []
        for feature in self.dataset.features:
            kind = self._class_of(feature)
            if kind.is_shared:
                shared[kind].append(feature)
            else:
                single.append((kind, [feature]))
        in_order = sorted(shared.items(), key=lambda pair: list(KINDS.values()).index(pair[0]))
        return [kind(tuple(own), self.dataset, self.units) for kind, own in in_order + single]

    @cached_property
    def blocks(self) -> list[Block]:
        """The row as a model sees it."""
        return [block for kind in self.kinds for block in kind.blocks]

    @cached_property
    def spans(self) -> dict[str, slice]:
        """Each block's columns, by its name. A feature's own block has its tensor's name."""
        return dict(zip((block.name for block in self.blocks), spans(self.blocks), strict=True))

    @property
    def width(self) -> int:
        """The count of a row's columns."""
        return sum(block.width for block in self.blocks)

    @cached_property
    def columns(self) -> list[Column]:
        """A name for each column."""
        return [column for kind in self.kinds for column in kind.columns]

    @cached_property
    def error_names(self) -> tuple[str, ...]:
        """What errors are reported by: each feature, or each named channel of a sequence."""
        return tuple(name for f in self.dataset.features for name in f.channels or (f.name,))

    @property
    def error_groups(self) -> np.ndarray:
        """int32 [width]: each column's place in `error_names`."""
        index = {name: place for place, name in enumerate(self.error_names)}
        return np.array([index[name] for name, _ in self.columns], np.int32)

    def analyze(self, raw: Tensors) -> Statistics:
        """Gives the statistics of one batch of conformed training rows."""
        tensors = {name: tf.constant(values) for name, values in raw.items()}
        return [kind.analyze(tensors) for kind in self.kinds]

    def fit(self, statistics: Statistics) -> "Layout":
        """Gives the layout with units, from the merged statistics of all training rows."""
        parts = (kind.fit(own) for kind, own in zip(self.kinds, statistics, strict=True))
        return Layout(self.dataset, reduce(operator.or_, parts, self.units))

    def transform(self, raw: Tensors) -> Any:
        """Gives float32 [n, width] for conformed tensors, with NaN for what is missing."""
        x = tf.concat([kind.transform(raw) for kind in self.kinds if kind.width], 1)
        return tf.ensure_shape(x, (None, self.width))

    def inverse_transform(self, x: Any, given: Tensors | None = None) -> dict[str, Any]:
        """Gives raw tensors, named as the inputs are, for rows `x` of shape [n, width].

        What a row does not hold comes from the raw tensors `given`: a sequence's length, an id, an
        ignored input and a first date.
        """
        given, raw = given or {}, {}
        for kind, columns in self.split(x):
            raw |= kind.inverse_transform(columns, given)
        for name in raw.keys() & given.keys():
            ignored = [feature.ignored for feature in self.dataset.tensors[name].features]
            if any(ignored):
                raw[name] = tf.where(np.squeeze(ignored), given[name], raw[name])
        return raw

    def realize(self, x: Any, given: Tensors) -> dict[str, Any]:
        """As `inverse_transform`, for new rows: each value is one that can occur."""
        return {n: v for kind, own in self.split(x) for n, v in kind.realize(own, given).items()}

    def impute(self, x: Any, given: Tensors) -> dict[str, Any]:
        """Gives the raw tensors `given`, with their holes filled from the rows `x`."""
        return {n: v for kind, own in self.split(x) for n, v in kind.impute(own, given).items()}

    def convert(self, x: np.ndarray, source: "Layout") -> np.ndarray:
        """Gives [n, width] for rows in the units of `source`, a model of the same features.

        A value or word that only one side knows goes to the slot for rare values, or is dropped.
        A number that only this layout has, such as a cycle that it alone covers, is missing.
        """
        if source == self:
            return x
        theirs = {_identity(kind): (own, kind) for kind, own in source.split(x.astype(np.float64))}
        parts = [
            kind.convert(*theirs[_identity(kind)])
            if _identity(kind) in theirs
            else np.full((len(x), kind.width), np.nan)
            for kind in self.kinds
        ]
        return np.concatenate(parts, axis=1, dtype=np.float32)

    def split(self, x: Any) -> list[tuple[FeatureKind, Any]]:
        """Pairs each kind with its columns of `x`."""
        pairs = zip(self.kinds, spans(self.kinds), strict=True)
        return [(kind, x[:, span]) for kind, span in pairs]

    def describe(self, feature: Feature) -> str:
        """Says in a few words what the training rows held of `feature`."""
        kinds = (kind for kind in self.kinds if type(kind) is self._class_of(feature))
        return next(k for k in kinds if k.is_shared or k.feature == feature).describe(feature)

    def _class_of(self, feature: Feature) -> type[FeatureKind]:
        name = self.units.kinds.get(feature.tensor, feature.kind)
        if name not in KINDS:
            raise InputError(
                f"A stored model transforms {feature.name!r} as the kind {name!r}, which is not "
                "registered. Add it to components/features/registry.py, or use another --name."
            )
        return KINDS[name]


def _identity(kind: FeatureKind) -> tuple[type, str]:
    """What two models' objects have in common if they handle the same features in the same way."""
    return type(kind), "" if kind.is_shared else kind.feature.name

"""Which feature each column of a transformed row belongs to."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...schemas.blocks import Block, spans
from ...schemas.dataset import Dataset, Feature
from ...schemas.units import Units
from .conform import with_channels
from .numbers import VALUES_PER_CYCLIC_DATE

NUMBERS = "__numbers"
CATEGORIES = "__categories"

Column = tuple[str, str | int | None]
"""A feature's name, and a token or a place within the feature. None is the slot for the rare."""


def number_tensors(dataset: Dataset) -> dict[str, int]:
    """The tensors of the numbers block with their widths, float32 first and dates last."""
    features = sorted(dataset.of_kind("number", "vector"), key=lambda f: (f.dtype, f.date))
    return {f.tensor: math.prod(dataset.tensors[f.tensor].shape) for f in features}


def date_columns(dataset: Dataset) -> list[int]:
    width = sum(number_tensors(dataset).values())
    return list(range(width - sum(feature.date for feature in dataset.features), width))


@dataclass(frozen=True)
class Layout:
    dataset: Dataset
    units: Units

    @cached_property
    def blocks(self) -> list[Block]:
        """Named by tensor: numbers, then categories, then the rest."""
        numbers = len(self._number_columns())
        blocks = [Block(name=NUMBERS, kind="numbers", shape=(numbers,))] if numbers else []
        return blocks + [self._block(feature) for feature in self._own_block_features()]

    @cached_property
    def spans(self) -> dict[str, slice]:
        return dict(zip((block.name for block in self.blocks), spans(self.blocks), strict=True))

    @property
    def width(self) -> int:
        return sum(block.width for block in self.blocks)

    @cached_property
    def columns(self) -> list[Column]:
        columns = self._number_columns()
        for feature in self._own_block_features():
            width = self._block(feature).width
            if feature.tensor in self.units.vocabularies:
                parts = [*self.units.vocabularies[feature.tensor], None][:width]
                columns += [(feature.name, token) for token in parts]
            else:
                names = feature.channels or (feature.name,)
                columns += [(names[i % len(names)], i // len(names)) for i in range(width)]
        return columns

    @cached_property
    def error_names(self) -> tuple[str, ...]:
        """What an error can be laid at: each feature, or each of a sequence's own columns."""
        return tuple(name for f in self.dataset.features for name in f.channels or (f.name,))

    @property
    def error_groups(self) -> np.ndarray:
        index = {name: i for i, name in enumerate(self.error_names)}
        return np.array([index[name] for name, _ in self.columns], np.int32)

    def _own_block_features(self) -> list[Feature]:
        return self.dataset.of_kind("category") + self.dataset.of_kind("image", "sequence", "text")

    def _block(self, feature: Feature) -> Block:
        name = feature.tensor
        if feature.kind == "image":
            return Block(name=name, kind="image", shape=with_channels(feature))
        if feature.kind == "sequence":
            return Block(name=name, kind="sequence", shape=feature.shape)
        tokens = len(self.units.vocabularies[name])
        if feature.kind == "text":
            return Block(name=name, kind="text", shape=(max(tokens, 1),))
        return Block(name=name, kind="category", shape=(tokens + 1,))

    def _number_columns(self) -> list[Column]:
        tensors = self.dataset.tensors
        features = [f for name in number_tensors(self.dataset) for f in tensors[name].features]
        values = [(f.name, i) for f in features for i in range(math.prod(f.shape))]
        cycles = [
            (f.name, 1 + i) for f in features if f.date for i in range(VALUES_PER_CYCLIC_DATE)
        ]
        return [*values, *cycles]

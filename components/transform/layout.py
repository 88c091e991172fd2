"""Which feature each column of a transformed row belongs to."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...schemas.blocks import Block, spans
from ...schemas.dataset import Dataset, Feature
from ...schemas.results.units import DateUnits, Units
from .conform import with_channels
from .dates import PERIODS, VALUES_PER_DATE

NUMBERS = "__numbers"
CATEGORIES = "__categories"

Column = tuple[str, str | int | None]
"""A feature's name, and a token or a place within the feature. None is the slot for the rare.

A date's places are 0 for its position, and then those of `dates.cycles`. Its span has a token.
"""


class NumberGroup(NamedTuple):
    """Tensors of one dtype and shape. One op joins or parts them, however many they are."""

    dtype: str
    shape: tuple[int, ...]
    tensors: list[str]

    @property
    def width(self) -> int:
        return len(self.tensors) * math.prod(self.shape)


def number_groups(dataset: Dataset) -> list[NumberGroup]:
    """The tensors of the numbers block, in the block's order."""
    groups: dict[tuple[str, tuple[int, ...]], list[str]] = {}
    for name in dict.fromkeys(feature.tensor for feature in dataset.of_kind("number", "vector")):
        tensor = dataset.tensors[name]
        groups.setdefault((tensor.dtype, tensor.shape), []).append(name)
    return [NumberGroup(*key, names) for key, names in groups.items()]


def number_values(dataset: Dataset) -> list[tuple[Feature, int]]:
    """Each raw number of a row, as its feature and its place there."""
    names = [name for group in number_groups(dataset) for name in group.tensors]
    features = [feature for name in names for feature in dataset.tensors[name].features]
    return [(feature, i) for feature in features for i in range(math.prod(feature.shape))]


def date_columns(dataset: Dataset) -> dict[str, int]:
    """By name, where each date that the model looks at is among the raw numbers."""
    values = enumerate(number_values(dataset))
    places = {feature.name: column for column, (feature, _) in values if feature.date}
    return {f.name: places[f.name] for f in dataset.features if f.date and not f.ignored}


def scaled_columns(dataset: Dataset, dates: Mapping[str, DateUnits]) -> list[int]:
    """The raw numbers that have a column of their own in a row."""
    return [
        column
        for column, (feature, _) in enumerate(number_values(dataset))
        if not feature.ignored and (feature.name not in dates or dates[feature.name].since)
    ]


@dataclass(frozen=True)
class Layout:
    dataset: Dataset
    units: Units

    @cached_property
    def blocks(self) -> list[Block]:
        """Named by tensor: numbers, then categories or ids, then the rest."""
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
            if feature.kind in ("category", "text"):
                parts = [*self.units.vocabularies[feature.tensor], None][:width]
                columns += [(feature.name, token) for token in parts]
            else:
                names = feature.channels or (feature.name,)
                columns += [(names[i % len(names)], i // len(names)) for i in range(width)]
        return columns

    @cached_property
    def scaled_columns(self) -> list[int]:
        """Among the raw numbers, those that a row starts with."""
        return scaled_columns(self.dataset, self.units.dates)

    @cached_property
    def cycle_columns(self) -> list[int]:
        """Among the values of `dates.cycles`, those that follow them."""
        dates = self.units.dates
        kept = [dates[n].periods if n in dates else PERIODS for n in date_columns(self.dataset)]
        return np.flatnonzero([p in periods for periods in kept for p in PERIODS * 2]).tolist()

    def cycle(self, date: str, period: float) -> list[int]:
        """The columns of a cycle's sine and cosine."""
        place = 1 + PERIODS.index(period)
        return [self.columns.index((date, at)) for at in (place, place + len(PERIODS))]

    @cached_property
    def error_names(self) -> tuple[str, ...]:
        """What an error can be laid at: each feature, or each of a sequence's own columns."""
        return tuple(name for f in self.dataset.features for name in f.channels or (f.name,))

    @property
    def error_groups(self) -> np.ndarray:
        index = {name: i for i, name in enumerate(self.error_names)}
        return np.array([index[name] for name, _ in self.columns], np.int32)

    def _own_block_features(self) -> list[Feature]:
        of_kind = self.dataset.of_kind
        return of_kind("category", "id") + of_kind("image", "sequence", "text")

    def _block(self, feature: Feature) -> Block:
        name = feature.tensor
        if feature.kind == "image":
            return Block(name=name, kind="image", shape=with_channels(feature))
        if feature.kind == "sequence":
            return Block(name=name, kind="sequence", shape=feature.shape)
        tokens = len(self.units.vocabularies[name])
        if feature.kind == "id":
            return Block(name=name, kind="id", shape=(1,), ids=tokens + 1)
        if feature.kind == "text":
            return Block(name=name, kind="text", shape=(max(tokens, 1),))
        return Block(name=name, kind="category", shape=(tokens + 1,))

    def _number_columns(self) -> list[Column]:
        """Each number or span, and then the cycles of each date."""
        values, dates = number_values(self.dataset), self.units.dates
        scaled = [values[column] for column in self.scaled_columns]
        columns: list[Column] = [
            (f.name, f"since {dates[f.name].since}" if f.name in dates else place)
            for f, place in scaled
        ]
        names = list(date_columns(self.dataset))
        places = (divmod(column, VALUES_PER_DATE) for column in self.cycle_columns)
        return columns + [(names[date], 1 + place) for date, place in places]

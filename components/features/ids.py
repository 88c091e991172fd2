"""Ids, such as a rating's user and item: one number each, which the model embeds."""

from typing import Any

import numpy as np
import pandas as pd
import tensorflow as tf

from ...schemas.blocks import ID_UNIT, Block
from ...schemas.dataset import Feature
from ...schemas.results.units import Units
from .base import FeatureKind, Tensors
from .display import format_names
from .vocabulary import Strings, TokenCounts

MAX_IDS = 100_000


class Id(FeatureKind):
    """Known ids are numbered from 1. Rare, unseen and missing ones share 0."""

    @property
    def vocabulary(self) -> tuple[str, ...]:
        """The ids that have a number of their own."""
        return self.units.vocabularies[self.feature.tensor]

    @property
    def blocks(self) -> list[Block]:
        return [
            Block(name=self.feature.tensor, kind="id", shape=(1,), ids=len(self.vocabulary) + 1)
        ]

    def analyze(self, raw: Tensors) -> list[TokenCounts]:
        return Strings.of(raw, self.features, self.dataset).counts()

    def fit(self, statistics: list[TokenCounts]) -> Units:
        return Units(vocabularies={self.feature.tensor: statistics[0].vocabulary(MAX_IDS)})

    def transform(self, raw: Tensors) -> Any:
        indices = Strings.of(raw, self.features, self.dataset).lookup([self.vocabulary])
        return ID_UNIT * tf.cast(tf.maximum(indices + 1, 0), tf.float32)

    def inverse_transform(self, x: Any, given: Tensors) -> dict[str, Any]:
        tensor = self.feature.tensor
        if tensor in given:
            return {tensor: tf.identity(given[tensor])}
        numbers = tf.clip_by_value(tf.round(x[:, 0] / ID_UNIT), 0, len(self.vocabulary))
        return {tensor: tf.gather(["", *self.vocabulary], tf.cast(numbers, tf.int32))}

    def convert(self, x: np.ndarray, source: "Id") -> np.ndarray:
        renumbered = np.append(0, pd.Index(self.vocabulary).get_indexer(source.vocabulary) + 1)
        return ID_UNIT * renumbered.take(np.round(x / ID_UNIT).astype(int), mode="clip")

    def describe(self, feature: Feature) -> str:
        return f"{len(self.vocabulary):,} values: {format_names(self.vocabulary)}"

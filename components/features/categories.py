"""Categories: one-hot, with a last slot for rare and unseen values."""

import math
from functools import cached_property
from typing import Any

import numpy as np
import tensorflow as tf

from ...schemas.blocks import Block, spans
from ...schemas.dataset import Feature
from ...schemas.results.units import Units
from .base import Column, FeatureKind, Tensors
from .display import format_names
from .vocabulary import MISSING, OTHER, Strings, TokenCounts

MAX_VALUES = 128


class Categories(FeatureKind):
    """All categories at once. Ops for each would be slow to trace, save and load."""

    is_shared = True

    @cached_property
    def vocabularies(self) -> dict[str, tuple[str, ...]]:
        """By tensor, the values that have a slot of their own."""
        return {f.tensor: self.units.vocabularies[f.tensor] for f in self.features}

    @property
    def blocks(self) -> list[Block]:
        return [
            Block(name=tensor, kind="category", shape=(len(values) + 1,))
            for tensor, values in self.vocabularies.items()
        ]

    @property
    def columns(self) -> list[Column]:
        return [(f.name, v) for f in self.features for v in (*self.vocabularies[f.tensor], None)]

    def analyze(self, raw: Tensors) -> list[TokenCounts]:
        return Strings.of(raw, self.features, self.dataset).counts()

    def fit(self, statistics: list[TokenCounts]) -> Units:
        pairs = zip(self.features, statistics, strict=True)
        return Units(vocabularies={f.tensor: own.vocabulary(MAX_VALUES) for f, own in pairs})

    def transform(self, raw: Tensors) -> Any:
        strings = Strings.of(raw, self.features, self.dataset)
        indices = strings.lookup(list(self.vocabularies.values()))
        widths = [block.width for block in self.blocks]
        indices = tf.gather(indices, np.repeat(np.arange(len(widths)), widths), axis=1)
        meanings = np.concatenate([[*range(width - 1), OTHER] for width in widths])
        one_hot = tf.cast(tf.equal(indices, meanings), tf.float32)
        # A category with no known value has only the rare slot, which tells nothing.
        is_missing = tf.equal(indices, MISSING) | np.repeat(np.equal(widths, 1), widths)
        return tf.where(is_missing, math.nan, one_hot)

    def inverse_transform(self, x: Any, given: Tensors) -> dict[str, Any]:
        """Each category's likeliest known value, since the rare slot has no name to give."""
        known = [values or ("",) for values in self.vocabularies.values()]
        owners = np.repeat(np.arange(len(known)), [len(values) for values in known])
        pairs = zip(spans(self.blocks), known, strict=True)
        columns = np.concatenate([span.start + np.arange(len(values)) for span, values in pairs])
        shares = tf.transpose(tf.gather(x, columns, axis=1))
        highest = tf.gather(tf.math.unsorted_segment_max(shares, owners, len(known)), owners)
        candidates = tf.where(shares < highest, len(owners), tf.range(len(owners))[:, None])
        winners = tf.math.unsorted_segment_min(candidates, owners, len(known))
        names = tf.gather([value for values in known for value in values], winners)
        return dict(zip(self.vocabularies, tf.unstack(names), strict=True))

    def impute(self, x: Any, given: Tensors) -> dict[str, Any]:
        strings = Strings.of(given, self.features, self.dataset)
        is_used = [not feature.ignored for feature in self.features]
        is_hole = strings.per_cell(tf.equal(strings.values, "")) & is_used
        cells = tf.stack([given[tensor] for tensor in self.vocabularies], 1)
        filled = tf.where(is_hole, tf.stack(list(self.realize(x, given).values()), 1), cells)
        return dict(zip(self.vocabularies, tf.unstack(filled, axis=1), strict=True))

    def convert(self, x: np.ndarray, source: "Categories") -> np.ndarray:
        """The share of a value that only `source` knows goes to the rare slot."""
        converted = self.reindex(x, source, fill=0)
        theirs = dict(zip(source.vocabularies, spans(source.blocks), strict=True))
        for tensor, span in zip(self.vocabularies, spans(self.blocks), strict=True):
            slots = converted[:, span]
            total = x[:, theirs.get(tensor, slice(0))].sum(1)
            slots[:, -1] = total - slots[:, :-1].sum(1)
            slots[np.isnan(total)] = np.nan
        return converted

    def describe(self, feature: Feature) -> str:
        values = self.vocabularies[feature.tensor]
        return f"{len(values):,} values: {format_names(values)}"

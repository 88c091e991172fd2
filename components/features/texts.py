"""Texts: bags of words with TF-IDF weights."""

import math
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
import tensorflow as tf

from ...readers.cells.values import UNSPACED
from ...schemas.blocks import Block
from ...schemas.dataset import MAX_WORDS, Feature
from ...schemas.results.units import Units
from .base import Column, FeatureKind, Tensors
from .display import Drawing, format_names
from .vocabulary import Strings, TokenCounts, hashes, lower, search

WORDS_RESTORED = 20


class Text(FeatureKind):
    """A word weighs (1 + log count) * its inverse document frequency. A row has unit length."""

    @property
    def vocabulary(self) -> tuple[str, ...]:
        """The words that have a column."""
        return self.units.vocabularies[self.feature.tensor]

    @property
    def blocks(self) -> list[Block]:
        return [Block(name=self.feature.tensor, kind="text", shape=(max(len(self.vocabulary), 1),))]

    @property
    def columns(self) -> list[Column]:
        return [(self.feature.name, word) for word in self.vocabulary or [None]]

    def analyze(self, raw: Tensors) -> list[Any]:
        texts = self._texts(raw)
        words, rows = tokenize(texts)
        pairs: Any = pd.DataFrame({"word": words.numpy(), "row": rows.numpy()}).drop_duplicates()
        return [TokenCounts(Counter(pairs["word"].value_counts().to_dict())), len(texts)]

    def fit(self, statistics: list[Any]) -> Units:
        documents, rows = statistics
        tensor, words = self.feature.tensor, documents.vocabulary(MAX_WORDS)
        counts = (documents.counts[word.encode()] for word in words)
        weights = tuple(1 + math.log((1 + rows) / (1 + count)) for count in counts)
        return Units(vocabularies={tensor: words}, word_weights={tensor: weights})

    def transform(self, raw: Tensors) -> Any:
        texts, known = self._texts(raw), tf.constant(self.vocabulary, tf.string)
        words, rows = tokenize(texts)
        columns = search(hashes(words), hashes(known), np.arange(len(self.vocabulary)))
        cells, _, counts = tf.unique_with_counts((rows * self.width + columns)[columns >= 0])
        rows, columns = cells // self.width, cells % self.width
        weights = tf.constant(self.units.word_weights[self.feature.tensor], tf.float32)
        values = (1 + tf.math.log(tf.cast(counts, tf.float32))) * tf.gather(weights, columns)
        shape = tf.stack([tf.size(texts, tf.int64), self.width])
        bags = tf.math.l2_normalize(tf.scatter_nd(tf.stack([rows, columns], 1), values, shape), 1)
        return tf.where(tf.equal(texts, "")[:, None], math.nan, bags)

    def inverse_transform(self, x: Any, given: Tensors) -> dict[str, Any]:
        """The likeliest words, the likeliest first."""
        weights, columns = tf.math.top_k(x, min(WORDS_RESTORED, self.width))
        words = tf.where(weights > 0, tf.gather([*self.vocabulary, ""], columns), "")
        texts = tf.strings.strip(tf.strings.reduce_join(words, axis=1, separator=" "))
        return {self.feature.tensor: texts}

    def draw(self, x: np.ndarray, raw: Tensors) -> list[Drawing]:
        return [drawing._replace(style="words") for drawing in super().draw(x, raw)]

    def describe(self, feature: Feature) -> str:
        return f"{len(self.vocabulary):,} words: {format_names(self.vocabulary)}"

    def _texts(self, raw: Tensors) -> Any:
        strings = Strings.of(raw, self.features, self.dataset)
        return strings.per_cell(strings.values)[:, 0]


def tokenize(texts: Any) -> tuple[Any, Any]:
    """Every word of `texts`, and its row. In scripts without spaces, each character is a word."""
    spaced = tf.strings.regex_replace(lower(texts), r"[^\p{L}\p{M}\p{N}]+", " ")
    split = tf.strings.split(tf.strings.regex_replace(spaced, f"([{UNSPACED}])", r" \1 "))
    return split.values, split.value_rowids()

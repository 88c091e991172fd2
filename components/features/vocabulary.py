"""Vocabularies of categories, ids and words: counting tokens, and looking them up.

A lookup searches sorted hashes. Unlike a lookup table, that needs no initialiser and no asset file,
and one search serves every column.
"""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from ...schemas.dataset import MISSING_TOKENS, Dataset, Feature
from .base import Tensors

OTHER = -1
"""The index of a rare or unseen token."""
MISSING = -2

MAX_COUNTED = 200_000
"""Past this many tokens in one column, the rarest are forgotten."""
HASH_BITS = 48


@dataclass(frozen=True)
class TokenCounts:
    """How often each token of one column occurs. `+` merges two, and may change the first."""

    counts: Counter[bytes]

    def __add__(self, other: "TokenCounts") -> "TokenCounts":
        self.counts.update(other.counts)
        if len(self.counts) > MAX_COUNTED:
            return TokenCounts(Counter(dict(self.counts.most_common(MAX_COUNTED // 2))))
        return self

    def vocabulary(self, size: int) -> tuple[str, ...]:
        """The commonest tokens. Those seen once are left out, so they train the rare slot."""
        repeated = [token for token, count in self.counts.items() if token and count > 1]
        repeated.sort(key=lambda token: (-self.counts[token], token))
        return tuple(map(bytes.decode, repeated[:size]))


class Strings(NamedTuple):
    """A table of strings that holds each distinct one once, as string ops are slow."""

    values: Any
    indices: Any
    """[n, columns]: where each cell is in `values`."""

    @classmethod
    def cleaned(
        cls, cells: Any, missing: Sequence[str], usual: Sequence[str] = MISSING_TOKENS
    ) -> "Strings":
        """Trims `cells`, and puts "" for those in `missing` or `usual`, in any letter case."""
        spellings = lower(tf.constant([*usual, *missing]))
        values, indices = tf.unique(tf.reshape(cells, [-1]))
        values = tf.strings.strip(values)
        values = tf.where(tf.reduce_any(lower(values)[:, None] == spellings, 1), "", values)
        return cls(values, tf.ensure_shape(tf.reshape(indices, tf.shape(cells)), cells.shape))

    @classmethod
    def of(cls, raw: Tensors, features: Sequence[Feature], dataset: Dataset) -> "Strings":
        """A cleaned column for each feature. An ignored one is all missing."""
        columns = [tf.zeros_like(raw[f.tensor]) if f.ignored else raw[f.tensor] for f in features]
        return cls.cleaned(tf.stack(columns, 1), dataset.missing, dataset.missing_tokens)

    def per_cell(self, per_value: Any) -> Any:
        """Spreads one result for each of `values` over the table, as [n, columns]."""
        return tf.gather(per_value, self.indices)

    def counts(self) -> list[TokenCounts]:
        """For each column. Values that differ only in their Unicode form count as one."""
        values, columns = self.values.numpy(), []
        for indices in self.indices.numpy().T:
            counts: Counter[bytes] = Counter()
            for index, count in zip(*np.unique(indices, return_counts=True), strict=True):
                value = values[index]
                counts[value if value.isascii() else _unicode_forms(value.decode())[0]] += int(
                    count
                )
            columns.append(TokenCounts(counts))
        return columns

    def lookup(self, vocabularies: Sequence[Sequence[str]]) -> Any:
        """Gives int64 [n, columns]: each cell's index in its vocabulary, or OTHER or MISSING.

        Another letter case counts only where the exact one is unknown, as `Aa` need not be `AA`.
        """
        entries = [
            (spelling, column, index)
            for column, vocabulary in enumerate(vocabularies)
            for index, token in enumerate(vocabulary)
            for spelling in _unicode_forms(token)
        ]
        spellings, columns, indices = np.array(entries, object).reshape(-1, 3).T
        known = tf.constant(spellings, tf.string)

        def find(asked: Any, known: Any) -> Any:
            keys = self.per_cell(hashes(asked)) + (np.arange(len(vocabularies)) << HASH_BITS)
            known_keys = hashes(known) + (columns.astype(np.int64) << HASH_BITS)
            return search(keys, known_keys, indices.astype(np.int64))

        exact, any_case = find(self.values, known), find(lower(self.values), lower(known))
        is_missing = self.per_cell(tf.equal(self.values, ""))
        return tf.where(is_missing, np.int64(MISSING), tf.where(exact >= 0, exact, any_case))


def lower(strings: Any) -> Any:
    """Lower case, in any script."""
    return tf.strings.lower(strings, encoding="utf-8")


def hashes(tokens: Any) -> Any:
    """An int64 of `HASH_BITS` bits for each string."""
    return tf.strings.to_hash_bucket_fast(tokens, 2**HASH_BITS)


def search(keys: Any, known: Any, indices: np.ndarray) -> Any:
    """For each key: `indices[i]` of the first `known[i]` that equals it, or OTHER."""
    # A last key above all others keeps every search in range, even in an empty vocabulary.
    known = tf.concat([known, [2**62]], 0)
    order = tf.argsort(known, stable=True)
    places = tf.gather(order, tf.searchsorted(tf.gather(known, order), tf.reshape(keys, [-1])))
    places = tf.reshape(places, tf.shape(keys))
    found = tf.gather(np.append(indices, OTHER), places)
    return tf.where(tf.gather(known, places) == keys, found, np.int64(OTHER))


def _unicode_forms(value: str) -> list[bytes]:
    """`é` may be one character, or `e` and an accent. TensorFlow cannot make one of the other."""
    forms = (unicodedata.normalize(form, value) for form in ("NFC", "NFD"))
    return [form.encode() for form in dict.fromkeys(forms)]

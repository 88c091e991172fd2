"""Categories and words: counting them, and finding their slots.

Slots are found by searching sorted hashes. Unlike a lookup table, that needs no initialiser and no
asset file, and one search serves every column.
"""

import math
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import tensorflow as tf

from ...readers.cells.values import UNSPACED
from ...schemas.dataset import MISSING_TOKENS, MOST_WORDS, Dataset

OTHER = -1
"""The slot of a rare or unseen token."""
MISSING = -2

MOST_VALUES = 128
MOST_IDS = 100_000
MOST_COUNTED = 200_000
"""Past this many tokens in one column, the rarest are forgotten."""
WORDS_RESTORED = 20

HASH_BITS = 48


def most_values(dataset: Dataset) -> dict[str, int]:
    """By tensor, for each column whose cells are looked up whole: how many values get a slot."""
    most = {"category": MOST_VALUES, "id": MOST_IDS}
    return {f.tensor: most[f.kind] for f in dataset.features if f.kind in most}


class Cells(NamedTuple):
    """Strings, with each different one held once. They cost far more to handle than numbers."""

    values: Any
    places: Any
    """[n, m]: where each cell is in `values`."""

    def each(self, by_value: Any) -> Any:
        return tf.gather(by_value, self.places)

    def counted(self) -> list[Counter[bytes]]:
        """For each column."""
        values, counts = self.values.numpy(), []
        for places in self.places.numpy().T:
            counts.append(Counter())
            for place, count in zip(*np.unique(places, return_counts=True), strict=True):
                counts[-1][values[place]] += int(count)
        return counts


def cleaned(cells: Any, missing: Sequence[str], usual: Sequence[str] = MISSING_TOKENS) -> Cells:
    """Trimmed, with "" for each way of saying that a cell is missing."""
    spellings = _folded(tf.constant([*usual, *missing]))
    values, places = tf.unique(tf.reshape(cells, [-1]))
    values = tf.strings.strip(values)
    values = tf.where(tf.reduce_any(_folded(values)[:, None] == spellings, 1), "", values)
    return Cells(values, tf.ensure_shape(tf.reshape(places, tf.shape(cells)), cells.shape))


def unicode_forms(value: str) -> list[bytes]:
    """`é` may be one character, or `e` and an accent. TensorFlow cannot make one of the other."""
    forms = (unicodedata.normalize(form, value) for form in ("NFC", "NFD"))
    return [form.encode() for form in dict.fromkeys(forms)]


def _folded(strings: Any) -> Any:
    return tf.strings.lower(strings, encoding="utf-8")


def words(texts: Any) -> tuple[Any, Any]:
    """Every word of `texts`, and the row that it is in. Without spaces, each sign is a word."""
    spaced = tf.strings.regex_replace(_folded(texts), r"[^\p{L}\p{M}\p{N}]+", " ")
    split = tf.strings.split(tf.strings.regex_replace(spaced, f"([{UNSPACED}])", r" \1 "))
    return split.values, split.value_rowids()


def category_slots(cells: Cells, values: Any, columns: Any, slots: Any) -> Any:
    """[n, m] cells to slots. `values[i]` has slot `slots[i]` in column `columns[i]`.

    Another letter case counts only where the exact one is unknown, as `Aa` need not be `AA`.
    """
    column = np.arange(cells.places.shape[1])

    def found(asked: Any, known: Any) -> Any:
        keys = _keys(cells.each(_hashes(asked)), column)
        return _find(keys, _keys(_hashes(known), columns), slots)

    exact, folded = found(cells.values, values), found(_folded(cells.values), _folded(values))
    is_missing = cells.each(tf.equal(cells.values, ""))
    return tf.where(is_missing, np.int64(MISSING), tf.where(exact >= 0, exact, folded))


def bag(texts: Any, vocabulary: Any, weights: Any) -> Any:
    """[n, MOST_WORDS]: (1 + log count) * weight for each word, scaled to unit length."""
    tokens, rows = words(texts)
    all_slots = tf.range(tf.size(vocabulary, tf.int64))
    slots = _find(_hashes(tokens), _hashes(vocabulary), all_slots)
    cells, _, counts = tf.unique_with_counts((rows * MOST_WORDS + slots)[slots >= 0])
    rows, slots = cells // MOST_WORDS, cells % MOST_WORDS
    values = (1 + tf.math.log(tf.cast(counts, tf.float32))) * tf.gather(weights, slots)
    shape = tf.stack([tf.size(texts, tf.int64), MOST_WORDS])
    bags = tf.sparse.to_dense(
        tf.SparseTensor(tf.stack([rows, slots], 1), values, shape), validate_indices=False
    )
    bags = tf.math.l2_normalize(tf.ensure_shape(bags, (None, MOST_WORDS)), axis=1)
    return tf.where(tf.equal(texts, "")[:, None], math.nan, bags)


def likeliest_words(bags: Any, vocabulary: Sequence[str]) -> Any:
    weights, slots = tf.math.top_k(bags, min(WORDS_RESTORED, bags.shape[1]))
    chosen = tf.where(weights > 0, tf.gather([*vocabulary, ""], slots), "")
    return tf.strings.strip(tf.strings.reduce_join(chosen, axis=1, separator=" "))


def _hashes(tokens: Any) -> Any:
    return tf.strings.to_hash_bucket_fast(tokens, 2**HASH_BITS)


def _keys(hashes: Any, column: Any) -> Any:
    return hashes + column * 2**HASH_BITS


def _find(keys: Any, known: Any, slots: Any) -> Any:
    """The slot of the first known key that equals each key, or OTHER."""
    # A last key above all others keeps every search in range, even in an empty vocabulary.
    known = tf.concat([known, [2**62]], 0)
    slots = tf.concat([slots, [OTHER]], 0)
    order = tf.argsort(known, stable=True)
    places = tf.gather(order, tf.searchsorted(tf.gather(known, order), tf.reshape(keys, [-1])))
    places = tf.reshape(places, tf.shape(keys))
    return tf.where(tf.gather(known, places) == keys, tf.gather(slots, places), np.int64(OTHER))


def composed(counts: Counter[bytes]) -> Counter[bytes]:
    """Values that differ only in their Unicode form, counted as one."""
    result: Counter[bytes] = Counter()
    for value, count in counts.items():
        result[value if value.isascii() else unicode_forms(value.decode())[0]] += count
    return result


def counted_once_a_row(tokens: np.ndarray, rows: np.ndarray) -> Counter[bytes]:
    repeats = pd.DataFrame({"token": tokens, "row": rows}).duplicated().to_numpy()
    return Counter(pd.Series(tokens[~repeats], dtype=object).value_counts().to_dict())


def merged(counts: Counter[bytes], more: Counter[bytes]) -> Counter[bytes]:
    counts.update(more)
    if len(counts) > MOST_COUNTED:
        return Counter(dict(counts.most_common(MOST_COUNTED // 2)))
    return counts


def commonest(counts: Counter[bytes], most: int) -> list[bytes]:
    """Tokens seen just once are left to the shared slot, which trains that slot too."""
    repeated = [token for token, count in counts.items() if token and count > 1]
    return sorted(repeated, key=lambda token: (-counts[token], token))[:most]

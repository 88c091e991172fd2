"""BERT's tokenizer, in TensorFlow's own ops, since a stock server need not have TF Text's."""

import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from ..features.vocabulary import OTHER, hashes, search

CONTINUATION = "##"
MAX_WORD_CHARACTERS = 100
"""BERT takes a longer word for an unknown one."""
CHARACTERS_PER_TOKEN = 40
"""A text is cut to this many for each token that is read, so that a long one costs no more."""
FOLDED_POINTS = 0x30000
"""No later character has a lower case or an accent."""
IDEOGRAPHS = (
    r"\x{3400}-\x{4DBF}\x{4E00}-\x{9FFF}\x{F900}-\x{FAFF}\x{20000}-\x{2A6DF}"
    r"\x{2A700}-\x{2CEAF}\x{2F800}-\x{2FA1F}"
)


class WordPiece:
    """Splits texts into words, and each word into the longest pieces that `vocabulary` has."""

    def __init__(self, vocabulary: Sequence[str], lowercase: bool, strip_accents: bool) -> None:
        self.unknown, self.first, self.last = map(vocabulary.index, ("[UNK]", "[CLS]", "[SEP]"))
        self.longest = max(len(piece.encode()) for piece in vocabulary)
        self.known = hashes(list(vocabulary)).numpy()
        characters = list(map(chr, range(FOLDED_POINTS)))
        folded = [_folded(character, lowercase, strip_accents) for character in characters]
        self.changed = np.flatnonzero([a != b for a, b in zip(characters, folded, strict=True)])
        self.replacements = [folded[point] for point in self.changed]

    def __call__(self, texts: Any, max_tokens: int) -> tuple[Any, Any]:
        """Gives int32 [n, tokens], with `[CLS]` and `[SEP]` and then zeros, and their counts."""
        words = self._words(texts, max_tokens)[:, : max_tokens - 2]
        pieces = words.with_values(self._pieces(words.values)).merge_dims(1, 2)
        ends = [tf.fill([tf.size(texts), 1], np.int64(end)) for end in (self.first, self.last)]
        tokens = tf.concat([ends[0], pieces[:, : max_tokens - 2], ends[1]], 1)
        return tf.cast(tokens.to_tensor(), tf.int32), tf.cast(tokens.row_lengths(), tf.int32)

    def _words(self, texts: Any, max_tokens: int) -> Any:
        # A character has up to four bytes. One that is cut in two is removed below, as U+FFFD.
        texts = tf.strings.substr(texts, 0, 4 * CHARACTERS_PER_TOKEN * max_tokens)
        points = tf.strings.unicode_decode(texts, "UTF-8")
        characters = tf.strings.unicode_encode(points.values[:, None], "UTF-8")
        places = search(
            tf.cast(points.values, tf.int64), self.changed, np.arange(len(self.changed))
        )
        replaced = tf.gather([*self.replacements, ""], tf.maximum(places, 0))
        characters = tf.where(places == OTHER, characters, replaced)
        texts = tf.strings.unsorted_segment_join(characters, points.value_rowids(), tf.size(texts))
        for pattern, rewrite in [
            (r"[\t\n\r\p{Z}]", " "),
            (r"[\p{C}\x{FFFD}]", ""),
            (rf"([[:punct:]\p{{P}}{IDEOGRAPHS}])", r" \1 "),
        ]:
            texts = tf.strings.regex_replace(texts, pattern, rewrite)
        return tf.strings.split(tf.reshape(texts, [-1]))

    def _pieces(self, words: Any) -> Any:
        """Ragged int64 [words, pieces]. Each turn takes one piece off every unfinished word."""
        is_long = tf.strings.length(words, "UTF8_CHAR") > MAX_WORD_CHARACTERS
        sizes = np.arange(self.longest, 0, -1, dtype=np.int32)

        def take(prefix: Any, rests: Any, owners: Any, pieces: Any, of: Any) -> tuple[Any, ...]:
            starts = tf.repeat(rests[:, None], len(sizes), 1)
            cuts = tf.broadcast_to(sizes, tf.shape(starts))
            starts = prefix + tf.strings.substr(starts, tf.zeros_like(cuts), cuts)
            found = search(hashes(starts), self.known, np.arange(len(self.known)))
            best = tf.argmax(found != OTHER, axis=1)
            piece, size = tf.gather(found, best, batch_dims=1), tf.gather(sizes, best)
            left = tf.strings.length(rests) - size
            goes_on = (left > 0) & (piece != OTHER)
            rests = tf.strings.substr(rests[goes_on], size[goes_on], left[goes_on])
            taken = tf.concat([pieces, piece], 0), tf.concat([of, owners], 0)
            return tf.constant(CONTINUATION), rests, owners[goes_on], *taken

        count = tf.size(words, tf.int64)
        owners, none = tf.range(count), tf.zeros([0], tf.int64)
        *_, pieces, of = tf.while_loop(
            lambda prefix, rests, *_: tf.size(rests) > 0,
            take,
            (tf.constant(""), words[~is_long], owners[~is_long], none, none),
            (tf.TensorShape([]), *[tf.TensorShape([None])] * 4),
        )
        # A word of which any part is unknown is one unknown token.
        is_unknown = is_long | (tf.math.unsorted_segment_min(pieces, of, count) == OTHER)
        is_kept = ~tf.gather(is_unknown, of)
        pieces = tf.concat([pieces[is_kept], tf.zeros_like(owners)[is_unknown] + self.unknown], 0)
        of = tf.concat([of[is_kept], owners[is_unknown]], 0)
        order = tf.argsort(of, stable=True)
        ragged: Any = tf.RaggedTensor
        return ragged.from_value_rowids(
            tf.gather(pieces, order), tf.gather(of, order), count, validate=False
        )


def _folded(character: str, lowercase: bool, strip_accents: bool) -> str:
    """TensorFlow cannot take an accent off a letter, so each character is looked up."""
    if strip_accents:
        parts = unicodedata.normalize("NFD", character)
        character = "".join(part for part in parts if unicodedata.category(part) != "Mn")
    return character.lower() if lowercase else character

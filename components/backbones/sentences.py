"""Texts to embeddings, as Sentence Transformers makes them."""

from functools import lru_cache
from typing import Any

import tensorflow as tf

from ...schemas.errors import InputError
from ...schemas.results.encoders import Backbone
from . import repository
from .loading import in_chunks, load_network
from .wordpiece import WordPiece

TEXTS_PER_CALL = 16


class SentenceEncoder:
    """A BERT model with its tokenizer. `embed` takes strings [n] and gives float32 [n, size]."""

    def __init__(self, backbone: Backbone) -> None:
        folder = repository.folder_of(backbone)
        config, tokenizer, sentences, pooling = (
            repository.read_settings(folder, file)
            for file in (
                repository.CONFIG,
                repository.TOKENIZER,
                repository.SENTENCE_CONFIG,
                repository.POOLING,
            )
        )
        positions = config.get("max_position_embeddings", 512)
        self.network = load_network(folder, max_sequence_length=positions)
        self.max_tokens = min(sentences.get("max_seq_length") or positions, positions)
        self.takes_first = pooling.get("pooling_mode_cls_token", False)
        lowercase, strip = tokenizer.get("do_lower_case", True), tokenizer.get("strip_accents")
        try:
            vocabulary = (folder / repository.VOCABULARY).read_text("utf-8").split("\n")
            self.tokenizer = WordPiece(vocabulary, lowercase, lowercase if strip is None else strip)
        except ValueError as error:
            raise InputError(f"The vocabulary of {backbone.name} is not BERT's: {error}") from None
        self.size = backbone.size
        self.embed = tf.function(self._embed, [tf.TensorSpec([None], tf.string)], autograph=False)

    def _embed(self, texts: Any) -> Any:
        tokens, counts = self.tokenizer(texts, self.max_tokens)

        def pooled(rows: Any) -> Any:
            mask = tf.sequence_mask(tf.gather(counts, rows))
            ids = tf.gather(tokens, rows)[:, : tf.shape(mask)[1]]
            inputs = {
                "token_ids": ids,
                "segment_ids": 0 * ids,
                "padding_mask": tf.cast(mask, "int32"),
            }
            states = self.network(inputs, training=False)["sequence_output"]
            if self.takes_first:
                return states[:, 0]
            weights = tf.cast(mask, tf.float32)[..., None]
            return tf.reduce_sum(states * weights, 1) / tf.reduce_sum(weights, 1)

        # Texts of like length go together, so that little of the work is on padding.
        order = tf.argsort(counts, stable=True)
        embeddings = in_chunks(pooled, order, TEXTS_PER_CALL, (self.size,))
        return tf.gather(embeddings, tf.math.invert_permutation(order))


@lru_cache(maxsize=1)
def sentence_encoder(backbone: Backbone) -> SentenceEncoder:
    """Loads it once in a process, even if a graph is being traced."""
    with tf.init_scope():
        return SentenceEncoder(backbone)

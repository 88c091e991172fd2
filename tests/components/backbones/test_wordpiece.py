import re
import unicodedata

import pytest
import tensorflow as tf
from hypothesis import example, given, settings
from hypothesis import strategies as st

from diabolo.components.backbones.wordpiece import WordPiece
from support.backbones import VOCABULARY

MAX_TOKENS = 24


def reference(text):
    """BERT's algorithm in plain Python, for the characters that the test draws."""
    text = unicodedata.normalize("NFD", text.lower())
    text = "".join(c for c in text if unicodedata.category(c) != "Mn" and c != "\0")
    tokens = []
    for word in re.findall(r"[,!北]|[^\s,!北]+", text):
        pieces, rest = [], word
        while rest and len(word) <= 100:
            prefix = "##" * bool(pieces)
            sizes = [n for n in range(len(rest), 0, -1) if prefix + rest[:n] in VOCABULARY]
            if not sizes:
                break
            pieces.append(prefix + rest[: sizes[0]])
            rest = rest[sizes[0] :]
        tokens += ["[UNK]"] if rest else pieces
    return ["[CLS]", *tokens[: MAX_TOKENS - 2], "[SEP]"]


@pytest.fixture(scope="module")
def tokenize():
    tokenizer = WordPiece(VOCABULARY, lowercase=True, strip_accents=True)
    return tf.function(
        lambda texts: tokenizer(texts, MAX_TOKENS), [tf.TensorSpec([None], "string")]
    )


PARTS = st.sampled_from([*"azÉß,!北 \t\0😀", "un", "aff", "able", "Cat", " "])


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.lists(PARTS, max_size=30).map("".join), min_size=1, max_size=4))
@example(["UNaffable", "", "a" * 100, "a" * 101])
def test_the_tokens_are_berts(tokenize, texts):
    tokens, counts = tokenize(tf.constant(texts))
    found = [
        [VOCABULARY[i] for i in row[:n]] for row, n in zip(tokens.numpy(), counts, strict=True)
    ]
    assert found == list(map(reference, texts))


def test_bytes_that_are_not_text_are_dropped(tokenize):
    tokens, _ = tokenize(tf.constant([b"c\xffat"]))
    assert VOCABULARY[tokens[0, 1]] == "cat"

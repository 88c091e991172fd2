from collections import Counter

import numpy as np
import tensorflow as tf
from sklearn.feature_extraction.text import TfidfVectorizer

from diabolo.components.transform import tokens
from diabolo.components.transform.tokens import MISSING, OTHER


def test_a_cell_finds_its_slot_in_its_own_column():
    cells = [["red", "Aa"], [" RED ", "AA"], ["Aa", "aa"], ["n/a", "Unknown"], ["ÉTÉ", "red"]]
    slots = tokens.category_slots(
        tokens.cleaned(tf.constant(cells), ["unknown"]),
        values=tf.constant(["red", "été", "AA", "Aa"]),
        columns=np.array([0, 0, 1, 1]),
        slots=np.array([0, 1, 0, 1]),
    )
    assert slots.numpy().tolist() == [[0, 1], [0, 0], [OTHER, 0], [MISSING, MISSING], [1, OTHER]]


def test_cells_are_counted_by_column_once_they_are_cleaned():
    cells = tf.constant([["a", "a"], [" a", "b"], ["n/a", "b "], ["?", "b"]])
    assert tokens.cleaned(cells, []).counted() == [{b"a": 2, b"": 2}, {b"a": 1, b"b": 3}]


def test_a_bag_is_scikit_learns_tf_idf():
    texts = ["The cat, the CAT and the hat.", "A dog; a cat", "naïve hat-trick"]
    reference = TfidfVectorizer(sublinear_tf=True, token_pattern=r"\w+").fit(texts)
    vocabulary = tf.constant(list(reference.get_feature_names_out()))
    asked = [*texts, "wholly unheard of"]
    bags = tokens.bag(tf.constant([*asked, ""]), vocabulary, reference.idf_.astype("f4")).numpy()
    expected = reference.transform(asked).toarray()
    np.testing.assert_allclose(bags[:-1, : len(vocabulary)], expected, atol=1e-6)
    assert np.isnan(bags[-1]).all()


def test_words_are_found_in_any_script():
    words, rows = tokens.words(tf.constant(["Привет, мир", "東京tower", "हिन्दी भाषा"]))
    expected = ["привет", "мир", "東", "京", "tower", "हिन्दी", "भाषा"]
    assert [word.decode() for word in words.numpy()] == expected
    assert rows.numpy().tolist() == [0, 0, 1, 1, 1, 2, 2]


def test_missing_and_rare_tokens_get_no_slot():
    counts = Counter({b"": 9, b"b": 5, b"a": 5, b"c": 7, b"once": 1})
    assert tokens.commonest(counts, 10) == [b"c", b"a", b"b"]
    assert tokens.commonest(counts, 1) == [b"c"]

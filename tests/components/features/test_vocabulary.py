from collections import Counter

import tensorflow as tf

from diabolo.components.features.vocabulary import MISSING, OTHER, Strings, TokenCounts


def test_a_cell_is_looked_up_in_its_own_column():
    cells = [["red", "Aa"], [" RED ", "AA"], ["Aa", "aa"], ["n/a", "Unknown"], ["ÉTÉ", "red"]]
    strings = Strings.cleaned(tf.constant(cells), ["unknown"])
    indices = strings.lookup([["red", "été"], ["AA", "Aa"]])
    assert indices.numpy().tolist() == [[0, 1], [0, 0], [OTHER, 0], [MISSING, MISSING], [1, OTHER]]


def test_cells_are_counted_by_column_once_they_are_cleaned():
    cells = tf.constant([["a", "a"], [" a", "b"], ["n/a", "b "], ["?", "b"]])
    counts = [column.counts for column in Strings.cleaned(cells, []).counts()]
    assert counts == [{b"a": 2, b"": 2}, {b"a": 1, b"b": 3}]


def test_both_unicode_forms_of_a_value_are_one_value():
    strings = Strings.cleaned(tf.constant([["\u00e9"], ["e\u0301"]]), [])
    vocabulary = strings.counts()[0].vocabulary(10)
    assert vocabulary == ("\u00e9",)
    assert strings.lookup([vocabulary]).numpy().tolist() == [[0], [0]]


def test_missing_and_rare_tokens_are_left_out_of_a_vocabulary():
    counts = TokenCounts(Counter({b"": 9, b"b": 5, b"a": 5, b"once": 1}))
    counts += TokenCounts(Counter({b"c": 7}))
    assert counts.vocabulary(10) == ("c", "a", "b")
    assert counts.vocabulary(1) == ("c",)

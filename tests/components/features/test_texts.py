import numpy as np
import tensorflow as tf
from sklearn.feature_extraction.text import TfidfVectorizer

from diabolo.components.features.texts import tokenize
from diabolo.schemas.dataset import Feature
from support.features import fit_layout, transform

NOTE = Feature(name="note", kind="text", tensor="note")


def test_a_bag_is_scikit_learns_tf_idf():
    texts = ["The cat, the CAT and the hat.", "A dog; a cat", "naïve hat-trick", "the naïve cat"]
    layout = fit_layout([NOTE], {"note": np.array(texts, object)})
    reference = TfidfVectorizer(sublinear_tf=True, token_pattern=r"\w+", min_df=2).fit(texts)
    order = [reference.vocabulary_[word] for _, word in layout.columns]
    asked = [*texts, "wholly unheard of"]
    bags = transform(layout, note=[*asked, ""])
    assert len(order) == len(reference.vocabulary_)
    np.testing.assert_allclose(bags[:-1], reference.transform(asked).toarray()[:, order], atol=1e-6)
    assert np.isnan(bags[-1]).all()


def test_a_text_with_no_known_word_is_one_column_of_zeros():
    layout = fit_layout([NOTE], {"note": np.array(["one", "two"], object)})
    x = transform(layout, note=["one three"])
    assert x.tolist() == [[0]]
    assert layout.inverse_transform(x)["note"].numpy().tolist() == [b""]


def test_words_are_found_in_any_script():
    words, rows = tokenize(tf.constant(["Привет, мир", "東京tower", "हिन्दी भाषा"]))
    expected = ["привет", "мир", "東", "京", "tower", "हिन्दी", "भाषा"]
    assert [word.decode() for word in words.numpy()] == expected
    assert rows.numpy().tolist() == [0, 0, 1, 1, 1, 2, 2]

import numpy as np
import pytest
from sklearn.datasets import load_digits

from diabolo.models.comparison import quality
from diabolo.models.comparison.classical import METHODS
from diabolo.models.rows import Chunk

PIXELS, DIGITS = load_digits(n_class=4, return_X_y=True)
ROWS = Chunk(PIXELS[:300].astype(np.float32) / 16, DIGITS[:300].astype(np.int32))


@pytest.mark.parametrize("name", METHODS)
def test_each_method_keeps_digits_apart_and_rebuilds_them_better_than_their_mean(name):
    codes, rebuilt = METHODS[name].embed(Chunk(ROWS.x[:200], ROWS.labels[:200]), ROWS.x, 6, 0)
    seen, unseen = Chunk(codes[:200], ROWS.labels[:200]), Chunk(codes[200:], ROWS.labels[200:])
    assert codes.shape == (300, 3 if name == "lda" else 6)
    assert quality.accuracy(seen, unseen) > 0.8
    if rebuilt is not None:
        assert np.square(rebuilt - ROWS.x)[200:].mean() < ROWS.x.var(axis=0).mean()


def test_a_perfect_code_scores_one_and_a_random_one_scores_by_chance():
    perfect = Chunk(np.eye(4)[ROWS.labels], ROWS.labels)
    random = Chunk(np.random.default_rng(0).normal(size=(300, 2)), ROWS.labels)
    assert quality.trustworthiness(random.x, 3 * random.x) == 1
    assert quality.accuracy(perfect, perfect) == quality.clustering(perfect) == 1
    assert quality.trustworthiness(ROWS.x, random.x) == pytest.approx(0.5, abs=0.05)
    assert quality.clustering(random) == pytest.approx(0, abs=0.05)


def test_measures_that_need_labels_or_rows_do_not_apply_without_them():
    unlabelled = Chunk(ROWS.x, np.full(300, -1))
    assert quality.accuracy(unlabelled, unlabelled) is None
    assert quality.clustering(unlabelled) is None
    assert quality.trustworthiness(ROWS.x[:2], ROWS.x[:2]) is None

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ortho_group
from sklearn.linear_model import LinearRegression

from diabolo.models.baselines import fit_itq
from diabolo.models.heads.alignment import Alignment
from diabolo.models.heads.hasher import fit_hasher


@given(st.integers(2, 12), st.integers(0, 999))
def test_codes_that_differ_by_an_affine_map_become_the_same(size, seed):
    random = np.random.default_rng(seed)
    old = random.normal(3, 2, (300, size)).astype("f4")
    matrix = ortho_group.rvs(size, random_state=seed) * random.uniform(0.2, 5, size)
    new = (old @ matrix - 7).astype("f4")
    alignment = Alignment(new, old)
    np.testing.assert_allclose(alignment(new), old, atol=1e-3)
    np.testing.assert_allclose(alignment.undo(old), new, atol=1e-3)


def test_it_is_nearly_as_close_as_least_squares_and_does_not_shrink_the_codes():
    random = np.random.default_rng(0)
    old = (random.normal(size=(2000, 5)) * [3, 2, 1, 1, 1]).astype("f4")
    new = ((old + random.normal(0, 0.3, old.shape)) @ random.normal(size=(5, 5))).astype("f4")
    aligned = np.asarray(Alignment(new, old)(new))
    best = np.square(LinearRegression().fit(new, old).predict(new) - old).mean()
    assert np.square(aligned - old).mean() < 1.05 * best
    np.testing.assert_allclose(np.cov(aligned.T), np.cov(old.T), atol=1e-2)


def test_a_unit_that_was_idle_can_still_be_decoded():
    new = np.random.default_rng(0).normal(size=(300, 3)).astype("f4")
    alignment = Alignment(new, new * np.float32([1, 1, 0]))
    np.testing.assert_allclose(alignment.undo(alignment(new)), new, atol=1e-2)


def test_a_retrained_code_keeps_the_old_hashes():
    random = np.random.default_rng(0)
    old = random.normal(size=(3000, 6)).astype("f4")
    planes = fit_itq(old - 0.5, 12)
    new = (old @ random.normal(size=(6, 6)) + 4).astype("f4")
    hasher = fit_hasher(new[:2000], 12, 1, planes.hash(old[:2000]))
    changed = np.unpackbits(np.asarray(hasher(new[2000:])) ^ planes.hash(old[2000:]))
    assert changed.sum() / (1000 * 12) < 0.01

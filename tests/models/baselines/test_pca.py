import pickle
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer

from diabolo.models.baselines import Pca, fit_pca, passes
from diabolo.models.rows import Rows


def decaying(rows, width, rank, missing=0.0, seed=0):
    random = np.random.default_rng(seed)
    spreads = np.arange(1, rank + 1) ** -0.5
    x = (random.normal(size=(rows, rank)) * spreads) @ random.normal(size=(rank, width)) + 3
    return np.where(random.random(x.shape) < missing, np.nan, x).astype(np.float32)


def chunked(x, chunks):
    return Rows(len(x), [Rows.of(part).loaders[0] for part in np.array_split(x, chunks)])


@given(st.integers(0, 99), st.integers(1, 50), st.sampled_from([0, 0.2]))
def test_narrow_data_matches_scikit_learn_however_it_is_cut(seed, chunks, missing):
    x = decaying(40, 7, 7, missing, seed)
    complete = SimpleImputer().fit_transform(x.astype(float))
    pca, reference = fit_pca(chunked(x, chunks), 3), PCA(3).fit(complete)
    np.testing.assert_allclose(pca.variances, reference.explained_variance_, rtol=1e-4)
    np.testing.assert_allclose(pca.encode(x), reference.transform(complete), atol=1e-3)
    assert pca.total_variance == pytest.approx(complete.var(axis=0, ddof=1).sum())
    assert (pca.rows, pca.rank) == (40, 7)


def test_wide_data_comes_within_a_thousandth_of_the_exact_error():
    x = decaying(300, 1500, 300, missing=0.05)
    complete = SimpleImputer().fit_transform(x)
    pca, reference = fit_pca(chunked(x, 3), 10), PCA(10, svd_solver="full").fit(complete)
    best = np.square(reference.inverse_transform(reference.transform(complete)) - complete).sum()
    assert np.square(pca.decode(pca.encode(x)) - complete).sum() == pytest.approx(best, rel=1e-3)
    np.testing.assert_allclose(pca.variances, reference.explained_variance_, rtol=1e-2)
    assert pca.total_variance == pytest.approx(complete.var(axis=0, ddof=1).sum(), rel=1e-4)
    assert pca.rank == 299


def test_memory_is_linear_in_the_columns():
    x = decaying(200, 19_743, 5)
    tracemalloc.start()
    pca = fit_pca(Rows.of(x), 8)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 4 * x.nbytes
    assert pca.rank == 5
    np.testing.assert_allclose(pca.components @ pca.components.T, np.eye(8), atol=1e-4)


@pytest.mark.parametrize("width", [3, 1300])
@pytest.mark.parametrize("rows", [1, 5])
def test_constant_and_empty_columns_stay_finite(rows, width):
    x = np.ones((rows, width), np.float32)
    x[:, 0] = np.nan
    pca = fit_pca(Rows.of(x), 2)
    assert (pca.rank, pca.total_variance) == (0, 0)
    np.testing.assert_array_equal(pca.decode(pca.encode(x))[:, 1:], 1)


def test_narrow_data_takes_one_pass_and_passes_can_be_sent_to_workers():
    assert len(passes(5000, 784, 64)) == 1
    assert len(pickle.loads(pickle.dumps(passes(5000, 10_000, 64)))) == 4


def test_bytes_give_the_same_fit_back():
    pca = fit_pca(Rows.of(decaying(30, 5, 4)), 2)
    np.testing.assert_equal(vars(Pca.from_bytes(pca.to_bytes())), vars(pca))


def test_samples_have_the_covariance_of_probabilistic_pca():
    x = decaying(500, 5, 5)
    pca = fit_pca(Rows.of(x), 2)
    samples = pca.sample(np.arange(-4000, 4000))
    np.testing.assert_allclose(np.cov(samples.T), PCA(2).fit(x).get_covariance(), atol=0.12)
    np.testing.assert_allclose(pca.sample(np.array([7])), samples[[4007]], atol=1e-5)

import numpy as np
import pytest
from scipy import stats

from diabolo.models.building import build_for
from diabolo.models.codes.mixture import Mixture
from diabolo.models.core.noise import Noise
from diabolo.models.likelihood import log_likelihood
from diabolo.models.rows import Rows
from diabolo.models.training.prior import fit_prior
from support.models import array, normal

SHARES, MEANS = np.array([0.25, 0.75]), np.array([[-20.0, 0], [3, 1]])
COVARIANCES = np.array([[[1, 0.8], [0.8, 2]], [[0.5, -0.3], [-0.3, 1]]])
CONSTANT = np.log(2 * np.pi)


@pytest.fixture
def mixture():
    mixture = Mixture(5, 2)
    mixture.assign(SHARES, MEANS, COVARIANCES)
    return mixture


def test_a_new_mixture_is_the_standard_normal():
    codes = normal(6, 2)
    expected = stats.norm.logpdf(codes).sum(axis=1)
    np.testing.assert_allclose(Mixture(3, 2).log_density(codes) - CONSTANT, expected, rtol=1e-5)


def test_its_density_is_scipys(mixture):
    codes = np.float32(MEANS[[0, 1, 0, 1]] + normal(4, 2))
    parts = map(stats.multivariate_normal, MEANS, COVARIANCES)
    expected = np.log(SHARES @ [part.pdf(codes) for part in parts])
    np.testing.assert_allclose(mixture.log_density(codes) - CONSTANT, expected, rtol=1e-4)


def test_its_draws_have_its_shares_means_and_covariances(mixture):
    draws = array(mixture.sample(Noise.of_seeds(np.arange(20_000))))
    for number, own in enumerate([draws[:, 0] < -10, draws[:, 0] > -10]):
        assert own.mean() == pytest.approx(SHARES[number], abs=0.02)
        np.testing.assert_allclose(draws[own].mean(axis=0), MEANS[number], atol=0.1)
        np.testing.assert_allclose(np.cov(draws[own].T), COVARIANCES[number], atol=0.15)


def test_a_fitted_prior_keeps_samples_out_of_the_gap_between_clusters():
    x = normal(600, 6) + np.float32(np.resize([-5, 5], 600))[:, None]
    model = build_for(x, goal="generate", code_size=2)

    def in_the_gap():
        return np.mean(np.abs(array(model.sample(np.arange(500))).mean(axis=1)) < 2.5)

    before = log_likelihood(model, x[:50]).mean()
    assert in_the_gap() > 0.2
    fit_prior(model, Rows.of(x[100:]), Rows.of(x[:100]))
    assert in_the_gap() < 0.02
    assert log_likelihood(model, x[:50]).mean() > before + 0.5


@pytest.mark.parametrize(
    "options", [{"goal": "generate", "code": {"prior": "gaussian"}}, {"model": "variational"}]
)
def test_the_prior_is_a_mixture_only_to_generate_and_unless_one_is_named(options):
    assert build_for(normal(20, 6), **options).code.mixture is None

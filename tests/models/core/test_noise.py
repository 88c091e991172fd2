import numpy as np
import pytest
from scipy import stats

from diabolo.models.core.noise import Noise
from support.models import array, normal, scrambled


def corrupted(x, **corruption):
    model = scrambled(normal(64, x.shape[1]), corruption=corruption)
    return array(model.corruption.corrupt(x, Noise.of_seeds(np.arange(len(x)))))


def test_draws_are_uniform_and_unrelated_between_rows_columns_and_calls():
    noise = Noise.of_seeds(np.arange(5000))
    draws = np.hstack([array(noise.uniform(4)), array(noise.uniform(4))])
    assert stats.kstest(draws.ravel(), "uniform").pvalue > 0.01
    assert np.abs(np.corrcoef(np.hstack([draws[1:], draws[:-1]]).T) - np.eye(16)).max() < 0.06


def test_a_row_follows_from_all_64_bits_of_its_own_seed():
    seeds = np.array([7, 7 + 2**32, -7], np.int64)
    together = array(Noise.of_seeds(seeds).normal(3))
    np.testing.assert_array_equal(array(Noise.of_seeds(seeds[1:2]).normal(3)), together[1:2])
    assert len(np.unique(together)) == 9


def test_each_step_and_each_seed_has_its_own_noise():
    x = normal(4, 2)
    draws = [array(Noise.of_step(seed, step, x).uniform(1)) for seed in (0, 1) for step in (0, 1)]
    assert len(np.unique(draws)) == 16


@pytest.mark.parametrize("width", [2, 10, 97])
def test_masking_zeroes_a_fixed_count_and_favours_no_cell(width):
    zeroed = corrupted(np.ones((4000, width), np.float32), kind="masking", level=0.3) == 0
    assert (zeroed.sum(axis=1) == round(0.3 * width)).all()
    np.testing.assert_allclose(zeroed.mean(axis=0), zeroed.mean(), atol=0.03)


def test_gaussian_noise_has_its_level():
    noise = corrupted(np.zeros((1000, 4), np.float32), kind="gaussian", level=2)
    assert stats.kstest(noise.ravel(), stats.norm(scale=2).cdf).pvalue > 0.01


def test_salt_and_pepper_takes_each_columns_extremes():
    noisy = corrupted(np.zeros((4000, 4), np.float32), kind="salt_and_pepper", level=0.4)
    for extremes in (normal(64, 4).min(axis=0), normal(64, 4).max(axis=0)):
        np.testing.assert_allclose((noisy == extremes).mean(axis=0), 0.2, atol=0.03)


@pytest.mark.parametrize("kind", ["gaussian", "masking", "salt_and_pepper"])
def test_a_missing_cell_stays_missing(kind):
    assert np.isnan(corrupted(np.full((50, 4), np.nan, np.float32), kind=kind)).all()

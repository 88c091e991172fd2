import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.stats import norm

from diabolo.serving.monitoring import seasons, signals, tails

HOURS = np.arange(24 * 28)
CLOCK = 3600.0 * HOURS + 4 * 86_400
"""Four weeks from a Monday."""


def fitted(pattern):
    x = pattern + np.random.default_rng(0).normal(size=len(HOURS))
    table, _ = seasons.fit_seasons(CLOCK, (x - np.median(x))[:, None], 7, 24)
    return table[(*seasons.places(CLOCK, 7, 24), 0)]


@pytest.mark.filterwarnings("ignore:All-NaN")
@given(arrays(float, (5, 3), elements=st.sampled_from([np.nan, -1.0, 0.0, 2.5, 7.0])))
def test_the_median_is_numpys(x):
    np.testing.assert_allclose(seasons.median(x), np.nan_to_num(np.nanmedian(x, axis=0)))


@pytest.mark.parametrize(
    "pattern",
    [
        6 * np.sin(HOURS * np.pi / 12),
        8.0 * ((HOURS % 24 > 8) & (HOURS // 24 % 7 < 5)),
        8.0 * (HOURS // 24 % 7 == 2),
    ],
    ids=["a daily wave", "working hours", "Wednesdays"],
)
@pytest.mark.parametrize("growth", [0, 0.02])
def test_a_season_is_found_whatever_the_growth(pattern, growth):
    assert np.std(fitted(pattern + growth * HOURS) - pattern) < 0.8


def test_noise_has_no_season():
    assert not fitted(0).any()


@pytest.mark.parametrize("sensors", [1, 50])
@pytest.mark.parametrize("events", [0.01, 1, 100])
def test_the_threshold_is_bonferronis(sensors, events):
    expected = norm.isf(events / 10_000 / (2 * signals.COUNT * sensors))
    assert tails.threshold(events, sensors) == pytest.approx(expected, abs=0.04)


def test_a_heavy_tail_raises_the_threshold_and_a_lone_fault_hardly_does():
    def factor(sizes):
        return tails.factors_of(tails.fit_tails(sizes[:, None])[None]).item()

    random = np.random.default_rng(0)
    normal = np.abs(random.normal(size=5000))
    assert factor(normal) < 1.15
    assert factor(np.append(normal, 1000)) < 1.4
    assert factor(np.abs(random.standard_t(2, 5000))) > 10

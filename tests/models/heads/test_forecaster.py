import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.signal import lfilter
from sklearn.linear_model import LinearRegression

from diabolo.models.heads.forecaster import cycle_length, fit_forecaster
from diabolo.schemas.model_options import ModelOptions


def test_it_forecasts_as_well_as_the_true_process_and_holds_only_related_sensors_together():
    noise = np.random.default_rng(0).normal(size=(3000, 3))
    slow = lfilter([1], [1, -0.9], noise[:, 0])
    series = np.column_stack([slow, slow + noise[:, 1], noise[:, 2]]).astype(np.float32)
    windows = sliding_window_view(series, 9, axis=0).swapaxes(1, 2)
    options = ModelOptions(goal="monitor", epochs=1)
    forecaster = fit_forecaster(options, windows[:2000], windows[2000:2400])
    fresh = windows[2400:]
    found = {name: np.asarray(values) for name, values in forecaster(fresh).items()}
    assert np.std(found["forecast"][:, 0] - 0.9 * fresh[:, -2, 0]) < 0.15

    means = windows[:, -4:].mean(axis=1)
    fit = LinearRegression(fit_intercept=False).fit(means[:2000, 1:], means[:2000, 0])
    residuals = means[2400:, 0] - fit.predict(means[2400:, 1:])
    np.testing.assert_allclose(found["unexplained"][:, 0], residuals, atol=0.01)
    assert not found["unexplained"][:, 2].any()


def test_a_window_is_made_to_hold_a_cycle():
    noise = np.random.default_rng(0).normal(size=(2000, 1))
    assert cycle_length([noise, noise.cumsum(axis=0)]) == 0
    assert 77 <= cycle_length([noise + 10 * (np.arange(2000)[:, None] % 77 < 9)]) <= 90

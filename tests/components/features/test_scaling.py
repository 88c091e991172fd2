import operator
from functools import reduce

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.preprocessing import StandardScaler

from diabolo.components.features.scaling import ColumnStatistics, mask_missing, scale, unscale
from diabolo.schemas.results.units import Scaling


def scaled(values, scaling):
    return scale(values, scaling).numpy()


@given(st.lists(st.integers(1, 299), max_size=6, unique=True), st.sampled_from([0, 1e9]))
def test_any_batching_gives_scikit_learns_scaling(cuts, offset):
    random = np.random.default_rng(0)
    values = random.normal(size=(300, 3)) * [0.001, 1, 1e6] + offset
    values[random.random(values.shape) < 0.2] = np.nan
    scaling = reduce(
        operator.add, map(ColumnStatistics.of, np.split(values, sorted(cuts)))
    ).scaling()
    reference = StandardScaler().fit(values)
    np.testing.assert_allclose(scaling.center, reference.mean_, rtol=1e-9)
    np.testing.assert_allclose(scaling.spread, reference.scale_, rtol=1e-3)


@given(st.floats(-1e30, 1e30))
def test_unscaling_undoes_scaling(value):
    scaling = Scaling(center=(3.0,), spread=(0.5,))
    back = unscale(scaled(np.array([[value]]), scaling), scaling)
    assert back.numpy().item() == pytest.approx(value, rel=1e-4, abs=1e-5)


def test_a_heavy_tail_neither_swamps_a_row_nor_flattens_its_own_bulk():
    values = np.random.default_rng(0).normal(100, 10, (2000, 1))
    values[:3] = 1e9
    x = scaled(values, ColumnStatistics.of(values).scaling())
    assert x.max() < 30
    assert x[3:].std() == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("constant", [0, 0.1, 1e-5, 1e12, np.nan])
def test_a_constant_column_is_zero_and_a_change_in_it_shows(constant):
    scaling = ColumnStatistics.of(np.full((300, 1), constant, float)).scaling()
    usual = np.nan_to_num(constant)
    same, changed = scaled(np.array([[usual], [2 * usual or 1]], float), scaling).ravel()
    assert abs(same) < 1e-3
    assert 0.99 < changed < 100


def test_sentinels_and_infinities_are_missing():
    values = np.array([1, -99.9, np.inf, -200], np.float32)
    cleaned = mask_missing(values, ["-99.9", "unknown", "-200"]).numpy()
    np.testing.assert_array_equal(cleaned, [1, np.nan, np.nan, np.nan])

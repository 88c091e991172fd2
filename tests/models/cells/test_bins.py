"""Bins keep a column's distribution, and give back only values that it could hold."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from diabolo.models.cells.bins import MAX_BINS, Bins
from diabolo.schemas.blocks import Block
from support.models import array, normal, numbers

COLOUR = Block(name="colour", kind="category", shape=(4,))


def drawn(bins, levels):
    """The quantiles of each cell's distribution in the training rows, [levels, width]."""
    shares = np.repeat(array(bins.shares)[None], len(levels), axis=0)
    return array(bins.rows(shares, np.repeat(np.float32(levels)[:, None], bins.cells, axis=1)))


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(1, 2000), st.sampled_from([0, 1, 5]), st.floats(0, 1), st.floats(0, 1))
def test_a_row_falls_in_the_bin_that_counted_it(rows, decimals, zeros, holes):
    draws = np.random.default_rng(rows).random((2, rows, 1))
    x = np.where(draws[0] < zeros, 0, normal(rows, 1).round(decimals)).astype("f4")
    bins = Bins(np.where(draws[1] < holes, np.nan, x), numbers(1))
    assert bins.size <= 2 * MAX_BINS
    if len(known := x[draws[1] >= holes][:, None]):
        counts = np.bincount(array(bins.of(known))[:, 0], minlength=bins.size) + 0.1
        np.testing.assert_allclose(array(bins.shares)[0], counts / counts.sum(), atol=2e-3)
        values = drawn(bins, np.linspace(0.001, 0.999, 50))
        assert known.min() - 1e-6 <= values.min() <= values.max() <= known.max() + 1e-6


def test_quantiles_are_numpys():
    x, levels = np.exp(normal(5000, 1)), np.linspace(0.02, 0.98, 49)
    np.testing.assert_allclose(drawn(Bins(x, numbers(1)), levels), np.quantile(x, levels, 0), 0.03)


def test_a_common_value_among_rare_ones_keeps_its_share():
    x = np.vstack([normal(3000, 1), np.full((1000, 1), 0.25, "f4")])
    values = drawn(Bins(x, numbers(1)), np.linspace(0.0005, 0.9995, 1000))
    assert np.isclose(values, 0.25, atol=1e-6).mean() == pytest.approx(0.25, abs=0.01)


def test_no_weight_holds_a_columns_extremes():
    x = normal(500, 1)
    x[:2, 0] = 77, -77
    assert max(abs(w[np.isfinite(w)]).max() for w in Bins(x, numbers(1)).get_weights()) < 4


def test_the_rare_slot_of_a_category_is_never_chosen():
    x = np.eye(4, dtype="f4")[[0, 1, 1, 2, 3, 3, 3, 3]]
    bins = Bins(x, [COLOUR])
    assert array(bins.of(x))[:, 0].tolist() == [0, 1, 1, 2, 3, 3, 3, 3]
    assert array(bins.rows(array(bins.shares)[None])).tolist() == [[0, 1, 0, 0]]
    assert drawn(bins, [0.1, 0.5, 0.999]).argmax(axis=1).tolist() == [0, 1, 2]

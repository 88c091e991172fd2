"""New values are ones that can occur, and only holes get them."""

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

from diabolo.components.features.dates import DAY
from diabolo.components.features.domain import domain_of
from diabolo.schemas.dataset import Feature
from support.features import fit_layout, transform

RANDOM = np.random.default_rng(0)
PLACED = 1.7e9 + RANDOM.integers(0, 30 * DAY, 300)
RAW = {
    "kids": RANDOM.poisson(0.7, 300).astype("f4"),
    "fare": RANDOM.exponential(9, 300).round(2).astype("f4"),
    "placed": PLACED,
    "shipped": PLACED + RANDOM.integers(60, DAY, 300),
    "size": RANDOM.choice(["S", "M"], 300).astype(object),
}


@pytest.fixture(scope="module")
def layout():
    kinds = {name: "category" if cells.dtype == object else "number" for name, cells in RAW.items()}
    features = [
        Feature(name=name, tensor=name, kind=kind, date=RAW[name].dtype == np.float64)
        for name, kind in kinds.items()
    ]
    return fit_layout(features, RAW)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(0, 4), st.sampled_from(["f4", "f8"]), st.floats(0.5, 100))
def test_the_decimals_of_a_column_are_found(decimals, dtype, size):
    exact = np.random.default_rng(0).normal(0, size, (200, 1))
    sample = np.hstack([exact.round(decimals).astype(dtype), exact / size, 1e9 + exact.round() / 2])
    sample[::7] = np.nan
    precision = np.array([np.finfo(kind).eps for kind in (dtype, "f4", "f8")])
    assert domain_of(sample, precision).decimals == (decimals, None, 1)


def test_a_range_leaves_out_the_extremes():
    domain = domain_of(np.array([[np.nan, 900, 1, 2, 3, 4, 5, 800]]).T, np.zeros(1))
    assert (domain.low, domain.high) == ((3,), (5,))


def test_any_row_is_realized_as_values_that_can_occur(layout):
    x = tf.constant(RANDOM.normal(0, 3, (500, layout.width)), "float32")
    rows = {name: cells.numpy() for name, cells in layout.realize(x, {}).items()}
    assert set(rows["kids"]) <= set(RAW["kids"])
    assert not np.signbit(rows["kids"]).any()
    assert RAW["fare"].min() <= rows["fare"].min() <= rows["fare"].max() <= RAW["fare"].max()
    assert all(len(str(fare).partition(".")[2]) <= 2 for fare in rows["fare"])
    assert (rows["shipped"] > rows["placed"]).all()
    assert (
        layout.inverse_transform(x)["kids"].numpy().min() < 0
    )  # An expected value is not kept so.


def test_only_holes_are_filled_and_a_date_follows_the_one_it_is_tied_to(layout):
    whole = {name: cells[:3] for name, cells in RAW.items()}
    given = {
        "kids": np.float32([np.nan, -7.5, np.inf]),
        "fare": np.float32([1e9, np.nan, 0.123]),
        "placed": whole["placed"] * [1, np.nan, 1],
        "shipped": whole["shipped"] * [np.nan, 1, 1],
        "size": np.array(["n/a", " xl ", ""], object),
    }
    tensors = {name: tf.constant(cells) for name, cells in given.items()}
    filled = layout.impute(tf.constant(transform(layout, **whole)), tensors)
    np.testing.assert_array_equal(filled["kids"], [whole["kids"][0], -7.5, whole["kids"][2]])
    np.testing.assert_array_equal(filled["fare"], np.float32([1e9, whole["fare"][1], 0.123]))
    assert filled["size"].numpy().astype(str).tolist() == [
        whole["size"][0],
        " xl ",
        whole["size"][2],
    ]
    for name in ("placed", "shipped"):
        np.testing.assert_allclose(filled[name], whole[name], rtol=0, atol=0.01)

"""A model sees a date's covered cycles and the spans between dates, and never a position."""

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from diabolo.components.features.dates import DATE_POSITION, DAY, WEEK, YEAR
from diabolo.schemas.dataset import Feature
from support.features import fit_layout, transform

START = 1.7e9


def fitted(**raw):
    """A layout learnt from these columns. Those of float64 are dates."""
    features = [
        Feature(
            name=name,
            tensor=name,
            kind="category" if cells.dtype == object else "number",
            date=cells.dtype == np.float64,
            ignored=name == "unused",
        )
        for name, cells in raw.items()
    ]
    return fit_layout(features, raw)


def orders(days, count=500):
    random = np.random.default_rng(0)
    placed = START + random.uniform(0, days * DAY, count).round()
    shipped = placed + random.uniform(1, 3 * DAY, count).round()
    return {"placed": placed, "shipped": shipped, "n": random.normal(size=count).astype("f4")}


@pytest.mark.parametrize(
    ("days", "periods"), [(1.5, ()), (10, (DAY,)), (400, (DAY, WEEK)), (800, (DAY, WEEK, YEAR))]
)
def test_a_cycle_is_kept_where_training_covers_it_twice(days, periods):
    raw = orders(days)
    raw["placed"][0] = 0  # A mistyped year covers nothing.
    assert fitted(**raw).units.dates["placed"].periods == periods


@given(st.integers(1, 500))
def test_the_same_rows_whole_weeks_later_are_the_same_to_the_model(weeks):
    raw = orders(90)
    later = raw | {name: raw[name] + weeks * WEEK for name in ("placed", "shipped")}
    layout = fitted(**raw)
    np.testing.assert_allclose(transform(layout, **later), transform(layout, **raw), atol=1e-5)


def test_the_first_date_comes_back_as_it_came_and_the_second_by_its_span():
    raw = orders(90)
    layout = fitted(**raw)
    later = raw | {name: raw[name] + 3 * YEAR for name in ("placed", "shipped")}
    later["placed"][0] = np.nan
    wrong_hours = transform(layout, **later)
    wrong_hours[:, 2:] = 0
    back = layout.inverse_transform(wrong_hours, later)
    np.testing.assert_array_equal(back["placed"], later["placed"])
    np.testing.assert_allclose(back["shipped"], later["shipped"], atol=1, rtol=0)


def test_a_drawn_date_lies_in_the_training_span_at_its_weekday_and_hour():
    raw = orders(90)
    layout = fitted(**raw)
    shares = np.random.default_rng(1).random(500, "f4")
    drawn = layout.inverse_transform(transform(layout, **raw), {DATE_POSITION: shares})
    drawn = drawn["placed"].numpy()
    assert raw["placed"].min() <= drawn.min() < drawn.max() <= raw["placed"].max()
    assert np.corrcoef(drawn, shares)[0, 1] > 0.99
    np.testing.assert_allclose((drawn - raw["placed"] + 60) % WEEK, 60, atol=1)


@pytest.mark.parametrize(("days", "is_kept"), [(0, False), (30, False), (300, False), (2e4, True)])
def test_the_time_since_a_date_that_stays_behind_is_no_input_unless_it_is_an_age(days, is_kept):
    raw = orders(90)
    raw["placed"] = START - np.random.default_rng(1).uniform(0, days * DAY, 500)
    assert (fitted(**raw).units.dates["shipped"].since == "placed") == is_kept


def test_a_cycle_that_only_one_model_covers_is_missing_for_it():
    short, long = fitted(**orders(10)), fitted(**orders(90))
    x, expected = transform(short, **orders(10)), transform(long, **orders(10))
    is_new = [column not in short.columns for column in long.columns]
    assert sum(is_new) == 4  # The sine and cosine of each date's weekday.
    expected[:, is_new] = np.nan
    np.testing.assert_allclose(long.convert(x, short), expected, atol=1e-5)


@pytest.mark.parametrize("cells", [np.arange(9, dtype="f4"), np.array(["a", "b", "a"] * 3, object)])
def test_an_ignored_input_changes_nothing_and_comes_back_as_it_came(cells):
    raw = {"n": np.arange(9, dtype="f4"), "unused": cells}
    layout = fitted(**raw)
    x = transform(layout, **raw)
    np.testing.assert_array_equal(transform(layout, **raw | {"unused": np.roll(cells, 1)}), x)
    assert not any(layout.units.vocabularies.values())
    assert tf.reduce_all(layout.inverse_transform(x, raw)["unused"] == cells)


def test_a_category_with_no_known_value_counts_for_nothing():
    raw = {"n": np.arange(9, dtype="f4"), "name": np.array(list("abcdefghi"), object)}
    layout = fitted(**raw)
    assert np.isnan(transform(layout, **raw)[:, layout.spans["name"]]).all()

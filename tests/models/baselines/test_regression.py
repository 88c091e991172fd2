import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from diabolo.models.baselines import fit_pca
from diabolo.models.baselines.regression import Regression
from diabolo.models.rows import Rows
from support.models import array, normal


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(2, 12), st.integers(0, 1000))
def test_it_is_least_squares_on_each_rows_other_cells(width, seed):
    x = 3 + normal(400, 3, seed=seed) @ normal(3, width, seed=1) + normal(400, width, seed=2) / 2
    holes = np.random.default_rng(seed).random((20, width)) < 0.3
    filled = Regression(fit_pca(Rows.of(x), width)).impute(np.where(holes, np.nan, x[:20]))
    for row, hidden, own in zip(x, holes, array(filled), strict=False):
        inputs = np.column_stack([x[:, ~hidden], np.ones(len(x))])
        expected = row.copy()
        expected[hidden] = (
            np.append(row[~hidden], 1) @ np.linalg.lstsq(inputs, x[:, hidden], None)[0]
        )
        np.testing.assert_allclose(own, expected, atol=0.02)


def test_half_of_a_training_row_does_not_give_back_the_rest():
    x = normal(40, 400)
    filled = Regression(fit_pca(Rows.of(x), 256)).impute(
        np.where(np.arange(400) % 2, np.float32("nan"), x)
    )
    assert np.square(array(filled) - x)[:, 1::2].mean(axis=1).min() > 0.3

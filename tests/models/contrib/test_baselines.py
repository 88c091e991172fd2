import numpy as np
import pytest

from benchmarks.support.made_up import as_cells, ratings, waves
from diabolo.models.contrib.dual import DAMPING, truncated_svd
from diabolo.models.contrib.folded_pca import FoldedPca
from diabolo.models.contrib.gated import regression_and_pca
from diabolo.models.rows import Rows
from diabolo.schemas.blocks import ID_UNIT
from support.models import normal, numbers


def test_regression_takes_what_is_linear_and_pca_some_of_the_rest():
    first = normal(3000, 4)
    x = np.hstack([first, 3 + first[:, ::-1], normal(3000, 1, seed=1)])
    errors = [
        np.square(regression_and_pca(Rows.of(x), numbers(9), size)(x) - x).sum(axis=1).mean()
        for size in (1, 2)
    ]
    assert max(errors) < 0.01

    unrelated = normal(3000, 6)
    rebuilt = regression_and_pca(Rows.of(unrelated), numbers(6), 2)(unrelated)
    assert np.square(rebuilt - unrelated).sum(axis=1).mean() == pytest.approx(4, rel=0.1)


def test_folded_pca_loses_nothing_with_a_code_as_long_as_the_sequence():
    steps = np.where(np.isnan(waves(200, 3, 11)), np.nan, normal(200, 11, 2))
    rebuilt = FoldedPca.fit(steps, 24).reconstruct(steps)
    assert np.nanmax(np.abs(rebuilt - steps)) < 1e-3


def test_the_truncated_svd_is_numpys():
    x, blocks = as_cells(*ratings(14, 11, 120))
    rows, columns = np.round(x[:, 1:].T / ID_UNIT).astype(int)
    matrix = np.full((15, 12), np.nan)
    matrix[rows, columns] = x[:, 0]
    rest = matrix - np.nanmean(matrix)
    for axis in (0, 1):
        counts = np.isfinite(rest).sum(axis=axis, keepdims=True)
        rest -= np.nansum(rest, axis=axis, keepdims=True) / (counts + DAMPING)
    left, strengths, right = np.linalg.svd(np.nan_to_num(rest))
    wanted = matrix - rest + left[:, :3] * strengths[:3] @ right[:3]
    got = truncated_svd(Rows.of(x), blocks, 3)(x)
    np.testing.assert_allclose(got[:, 0], wanted[rows, columns], atol=1e-4)
    assert np.isfinite(truncated_svd(Rows.of(x), blocks, 40)(x)).all()

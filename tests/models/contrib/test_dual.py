import numpy as np
import pytest

from benchmarks.support.made_up import as_cells, ratings
from diabolo.models import build_for
from diabolo.models.contrib.dual import truncated_svd
from diabolo.models.rows import Rows
from diabolo.schemas.errors import InputError
from support.models import array, normal, run, scrambled, squared_error, step_of

X, BLOCKS = as_cells(*ratings(12, 9, 80))


@pytest.fixture
def model():
    return scrambled(X, blocks=BLOCKS, model="dual", code_size=6)


def test_training_hides_each_cells_value_from_its_own_codes(model):
    changed = X.copy()
    changed[17, 0] += 5
    before, after = (array(step_of(model, x).code) for x in (X, changed))
    np.testing.assert_allclose(after[17], before[17], atol=1e-5)
    assert np.abs(after - before).max() > 0.01


def test_a_code_is_its_rows_and_its_columns_whatever_the_value(model):
    step_of(model, X)
    asked = X[[0, 0]].copy()
    asked[1, 0], asked[1, 2] = np.nan, X[X[:, 2] != X[0, 2]][0, 2]
    code, rebuilt = array(model.encode(asked)), array(model.reconstruct(asked))
    np.testing.assert_array_equal(code[0, :3], code[1, :3])
    assert (code[0, 3:] != code[1, 3:]).all()
    np.testing.assert_array_equal(rebuilt[:, 1:], asked[:, 1:])
    np.testing.assert_allclose(rebuilt[:, 0], array(model.decode(code))[:, 0])


def test_small_batches_keep_sums_of_the_whole_tables_size(model):
    for start in np.tile([0, 20, 40, 60], 8):
        step_of(model, X[start : start + 20])
    assert array(model.body.sides[0].sums)[:, -1].sum() == pytest.approx(80, rel=0.01)


def test_what_does_not_fit_is_refused():
    with pytest.raises(InputError, match="--ratings"):
        build_for(normal(20, 3), model="dual")
    with pytest.raises(InputError, match="even"):
        build_for(X, blocks=BLOCKS, model="dual", code_size=3)


@pytest.mark.slow
def test_it_predicts_held_out_cells_better_than_the_mean_and_a_truncated_svd():
    x, blocks = as_cells(*ratings(150, 100, 4500))
    test, rest = x[:500], x[500:]
    model = run(rest, blocks=blocks, model="dual", code_size=16).autoencoder
    by_svd = np.square(truncated_svd(Rows.of(rest), blocks, 8)(test) - test).sum(axis=1).mean()
    assert squared_error(model, test) < 0.7 * by_svd
    assert by_svd < test[:, 0].var()

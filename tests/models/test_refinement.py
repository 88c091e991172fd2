import numpy as np
import pytest
from keras import ops

from diabolo.models.code_refinement import refine
from diabolo.models.measures import squared_errors
from diabolo.schemas.model_options import ModelOptions
from support.models import array, curved, normal, run

MATRIX = np.linalg.qr(normal(12, 3))[0].T


def through(matrix, x, steps):
    start = ops.zeros((len(x), len(matrix)))
    return array(refine(start, x, lambda code: ops.matmul(code, matrix), steps))


@pytest.mark.parametrize("steepness", [1, 30])
def test_a_linear_decoders_code_is_the_least_squares_fit_of_the_observed_cells(steepness):
    x, matrix = normal(4, 12, seed=1), steepness * MATRIX
    x[1, :3] = np.nan
    expected = [np.linalg.lstsq(matrix.T[row == row], row[row == row], None)[0] for row in x]
    np.testing.assert_allclose(through(matrix, x, 60), expected, atol=0.01 / steepness)


def test_no_row_gets_worse_however_steep_the_decoder():
    x = normal(4, 12, seed=1)
    np.testing.assert_array_equal(through(1000 * MATRIX, x, 3), 0)


def test_a_trained_model_refines_the_codes_that_it_gives():
    x = curved(300)
    model = run(x, code={"refine": 10}, epochs=10, body={"hidden": [16]}).autoencoder
    errors = squared_errors(x, array(model.decode(model.encode(x))))
    np.testing.assert_allclose(squared_errors(x, array(model.reconstruct(x))), errors, atol=1e-5)
    model.refining_steps = 0
    unrefined = squared_errors(x, array(model.reconstruct(x)))
    assert (errors <= unrefined + 1e-6).all()
    assert np.mean(errors < unrefined) > 0.8


def test_it_is_refused_where_it_would_fit_the_noise():
    with pytest.raises(ValueError, match=r"code\.refine"):
        ModelOptions(goal="denoise", code={"refine": 10})

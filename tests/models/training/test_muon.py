import numpy as np
import pytest

from diabolo.models.training.muon import orthogonalized
from support.models import array, normal


@pytest.mark.parametrize("shape", [(8, 30), (30, 8)])
def test_an_update_keeps_the_gradients_directions_and_evens_their_sizes(shape):
    left, _, right = np.linalg.svd(normal(*shape), full_matrices=False)
    update = array(orthogonalized(left * np.geomspace(1, 50, 8, dtype="f4") @ right))
    np.testing.assert_allclose(left.T @ update @ right.T, np.eye(8), atol=0.35)


def test_a_gradient_of_zero_gives_no_update():
    assert not array(orthogonalized(np.zeros((3, 4), "f4"))).any()

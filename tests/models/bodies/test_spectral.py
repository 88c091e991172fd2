import numpy as np
import pytest
from scipy.signal import correlate

from diabolo.models.backends import Devices
from diabolo.models.bodies.spectral import convolve
from diabolo.models.core.replica import as_replica
from support.models import array, normal


@pytest.mark.parametrize("xla", [True, False])
@pytest.mark.parametrize("grid", [(7, 7), (8, 8), (1, 1), (2, 5), (1, 64), (9, 9)], ids=str)
def test_either_way_is_scipys_correlation(grid, xla):
    x, kernel = normal(2, *grid, 3), normal(3, 3, 3, 4, seed=1)
    padded = np.pad(x, [(0, 0), (1, 1), (1, 1), (0, 0)])
    filters = [correlate(padded, kernel[None, ..., place], "valid") for place in range(4)]
    with as_replica(0, Devices(), xla):
        np.testing.assert_allclose(array(convolve(x, kernel)), np.block(filters), atol=1e-4)

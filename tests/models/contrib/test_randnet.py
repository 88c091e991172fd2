import numpy as np

from diabolo.models import build_for
from support.models import curved


def test_the_seed_fixes_the_connections_whatever_was_built_before():
    x = curved(200, 8)
    first, other, again = (build_for(x, model="randnet", seed=s).get_weights() for s in (0, 1, 0))
    assert all(map(np.array_equal, first, again))
    assert not all(map(np.array_equal, first, other))

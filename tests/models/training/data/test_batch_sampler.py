import numpy as np
from scipy.spatial.distance import cdist

from diabolo.models.baselines import fit_pca
from diabolo.models.core.step import Graph
from diabolo.models.rows import Rows
from diabolo.models.training.data.batch_sampler import BatchSampler
from support.models import normal

X = normal(50, 4)
ROWS = Rows.of(X, np.arange(50, dtype=np.int32) % 3)


def feed(*graphs):
    return BatchSampler(ROWS, 8, graphs, fit_pca(ROWS, 4), seed=0)


def test_each_epoch_holds_every_row_in_a_new_order():
    first, second = feed().take(14).rows.reshape(2, -1)
    assert set(first) == set(second) == set(range(50))
    assert not np.array_equal(first, second)


def test_the_order_does_not_follow_the_size_of_the_calls():
    piecewise = feed()
    pieces = [piecewise.take(steps).rows for steps in (1, 9, 4)]
    np.testing.assert_array_equal(np.concatenate(pieces), feed().take(14).rows)


def test_partners_are_neighbours_or_share_the_label():
    own, near, alike = feed(Graph(), Graph(by_label=True)).take(7).rows.swapaxes(0, 1)
    ranks = cdist(X, X).argsort(axis=1).argsort(axis=1)[own, near]
    assert set(ranks.ravel()) <= set(range(1, 11))
    np.testing.assert_array_equal(own % 3, alike % 3)
    assert (own != alike).mean() > 0.8

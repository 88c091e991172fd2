"""No variable of a model holds a training row or its code."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from diabolo.models.core.clusters import cluster_means, cluster_members
from support.heads import heads_for
from support.models import array, normal, run, scrambled

ROWS = normal(120, 12)
ORDER = np.random.default_rng(0).permutation(np.arange(1440) % len(ROWS))
DATA = {
    "different": ROWS,
    "copies": ROWS[ORDER],
    "near copies": ROWS[ORDER] + 1e-3 * normal(len(ORDER), 12, seed=1),
}
SEEDS = np.arange(200, dtype=np.int64)


def nearest(points, others):
    return cdist(array(points), array(others)).min()


@pytest.mark.parametrize("x", DATA.values(), ids=DATA)
def test_a_cluster_has_ten_different_rows(x):
    members, row_of = cluster_members(x), cdist(x, ROWS).argmin(axis=1)
    assert len(members) > 2
    assert all(len(set(row_of[cluster])) == cluster.sum() >= 10 for cluster in members)


@pytest.mark.parametrize("goal", ["encode", "detect"])
@pytest.mark.parametrize("data", ["different", "near copies"])
def test_no_centre_of_a_scorer_is_a_row(goal, data):
    distances = heads_for(DATA[data], goal=goal, clean=True).scorer.sources[-1]
    rows = ROWS * array(distances.scales)
    assert nearest(distances.centres.centres, rows) > np.median(cdist(rows, rows)) / 6


def test_a_few_rows_make_one_cluster():
    np.testing.assert_allclose(cluster_means(ROWS[[0, 0, 1, 2]]), [ROWS[:3].mean(0)], atol=1e-6)


@pytest.mark.parametrize("preset", ["denoising", "contractive", "hashing", "sparse"])
@pytest.mark.parametrize("data", ["different", "copies"])
def test_samplers_start_from_no_rows_code_and_still_vary(preset, data):
    model = run(DATA[data], model=preset, epochs=20).autoencoder
    assert model.anchors.shape == (1024, model.code.size)
    assert nearest(model.anchors, model.encode(ROWS)) > 0.01
    assert nearest(model.decode(model.anchors), ROWS) > 1
    samples = array(model.sample(SEEDS))
    assert nearest(samples, ROWS) > 0.5
    assert len(np.unique(samples.round(3), axis=0)) > len(SEEDS) / 3


def test_bits_that_a_whole_cluster_shares_are_not_held():
    x = np.repeat(20 * normal(3, 12), 40, axis=0)[ORDER[:240]] + normal(240, 12, seed=2)
    model = run(x, model="hashing", bits=8, epochs=1).autoencoder
    assert len(np.unique(array(model.encode(x)), axis=0)) < 30
    assert nearest(model.anchors, model.encode(x)) > 0.01


def test_a_walk_from_a_single_cluster_still_moves():
    model = run(ROWS[:25], model="contractive", epochs=2).autoencoder
    assert array(model.sample(SEEDS)).std(axis=0).mean() > 0.05


def test_a_gated_body_decodes_beside_no_training_row():
    model = scrambled(ROWS, model="gated", code_size=2)
    assert nearest(model.decode(model.encode(ROWS))[:, :6], ROWS[:, :6]) > 0.1


def test_no_part_of_a_mixture_prior_sits_on_a_row_that_is_repeated():
    x = np.random.default_rng(0).permutation(np.vstack([ROWS, *[6 * ROWS[:3]] * 100]))
    model = run(x, goal="generate", code_size=4, epochs=20).autoencoder
    assert nearest(model.code.mixture.means, model.encode(6 * ROWS[:3])) > 0.3

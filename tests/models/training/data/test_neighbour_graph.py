import faiss
import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs

from diabolo.models.baselines import fit_pca
from diabolo.models.core.step import Graph
from diabolo.models.rows import Rows
from diabolo.models.training.data import neighbour_graph
from support.models import normal

FOR_HASHES = Graph(walk=0, cosine=True, mutual=True)


def partners(x, kind=FOR_HASHES):
    rows = Rows.of(x.astype(np.float32))
    chosen = neighbour_graph.Partners(kind, rows.loaders[0](), fit_pca(rows, 8))
    return chosen.of(np.arange(len(x)), np.random.default_rng(0))


def test_the_search_by_clusters_finds_most_true_neighbours(monkeypatch):
    monkeypatch.setattr(neighbour_graph, "MAX_EXACT", 100)
    points = normal(2000, 4)
    found = neighbour_graph.nearest(neighbour_graph.index_of(points), points, 10)
    exact = cdist(points, points).argsort(axis=1)[:, 1:11]
    assert (found[:, :, None] == exact[:, None]).any(axis=2).mean() > 0.95


@pytest.mark.parametrize("most_nodes", [2000, 200])
def test_a_walk_stays_in_its_cluster_even_from_a_row_that_is_no_node(most_nodes, monkeypatch):
    monkeypatch.setattr(neighbour_graph, "MAX_NODES", most_nodes)
    x, clusters = make_blobs(1000, 8, centers=4, random_state=0)
    ends = partners(x)
    np.testing.assert_array_equal(clusters[ends], clusters)
    assert 0.5 * min(most_nodes, 1000) < len(set(ends)) <= most_nodes


def test_a_walk_gets_out_from_among_copies_of_its_row():
    copy_of = np.arange(3000) // 30
    assert (copy_of[partners(normal(100, 4)[copy_of])] != copy_of).mean() > 0.7


@pytest.mark.parametrize("x", [np.zeros((40, 3)), normal(2, 3), normal(40, 1)], ids=np.shape)
def test_the_smallest_graphs_give_every_row_a_partner(x):
    assert set(partners(x)) <= set(range(len(x)))


@pytest.mark.parametrize("copies", [0, 0.9])
def test_the_distances_taken_grow_no_faster_than_the_rows(copies, monkeypatch):
    monkeypatch.setattr(neighbour_graph, "MAX_EXACT", 100)
    monkeypatch.setattr(neighbour_graph, "MAX_NODES", 2000)

    def distances_a_row(count):
        x = normal(count, 8)
        x[: int(copies * count)] = 1
        faiss.cvar.indexIVF_stats.reset()
        partners(x)
        return faiss.cvar.indexIVF_stats.ndis / count

    assert 0 < distances_a_row(40_000) < distances_a_row(4000) < 2000 / 5


def test_only_returned_edges_are_kept_past_the_nearest():
    neighbours = np.array([[1, 2, 3, 4], [0, 2, 3, 4], [0, 1, 3, 4], [1, 2, 4, 5], [0, 1, 2, 5]])
    kept = neighbour_graph.mutual_only(np.vstack([neighbours, [0, 1, 2, 3]]))
    assert set(kept[0]) == {1, 2, 4}
    assert set(kept[5]) == {0, 3}

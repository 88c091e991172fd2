"""Partners for the rows of a chunk, from their nearest neighbours or their labels."""

import math

import faiss
import numpy as np

from ...baselines import Pca
from ...bodies.projected import COMPONENTS
from ...core.step import Graph
from ...rows import Chunk

NEIGHBOURS = 10
MUTUAL_CANDIDATES = 12
MAX_NODES = 2**16
"""Further rows enter the graph at their nearest node, so its cost is linear in the rows."""
MAX_EXACT = 10_000
"""Past this many nodes, each one looks only in the clusters nearest to it."""
PROBES = 8
WALK = 1 / 4
"""Steps for each square root of the nodes, so that a walk covers a like share of any graph."""
MIN_WALK = 12
BATCH_ROWS = 4096


class Partners:
    """Draws for each row a partner: one with its label, or the end of a walk on a k-NN graph."""

    def __init__(self, graph: Graph, chunk: Chunk, pca: Pca) -> None:
        self._chosen = _SameLabel(chunk.labels) if graph.by_label else _Walks(graph, chunk.x, pca)

    def of(self, rows: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """The row number of a partner for each of these row numbers."""
        return self._chosen.of(rows, random)


class _SameLabel:
    def __init__(self, labels: np.ndarray) -> None:
        self._labels, self._order = labels, np.argsort(labels, kind="stable")
        self._sorted = labels[self._order]

    def of(self, rows: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """A row without a label is its own partner."""
        labels = self._labels[rows]
        first, end = (self._sorted.searchsorted(labels, side) for side in ("left", "right"))
        return np.where(labels < 0, rows, self._order[random.integers(first, end)])


class _Walks:
    """Copies of a row are one node, or a walk would never get out from among them."""

    def __init__(self, graph: Graph, x: np.ndarray, pca: Pca) -> None:
        def points_of(rows: np.ndarray) -> np.ndarray:
            points = pca.first(COMPONENTS).encode(x[rows])
            if graph.cosine:
                faiss.normalize_L2(points)
            return points

        drawn = np.random.default_rng(0).permutation(len(x))[:MAX_NODES]
        points = np.concatenate([points_of(rows) for rows in _batches(drawn)])
        nodes, firsts = np.unique(points, axis=0, return_index=True)
        self._row_of_node = drawn[firsts]

        index = index_of(nodes)
        entries = [index.search(points_of(rows), 1)[1] for rows in _batches(np.arange(len(x)))]
        self._node_of_row = np.concatenate(entries).ravel()

        root = math.sqrt(len(nodes))
        self._steps = graph.walk or max(math.ceil(WALK * root), MIN_WALK)
        if graph.mutual:
            candidates = min(math.ceil(root / 2), MUTUAL_CANDIDATES)
            self._neighbours = mutual_only(nearest(index, nodes, candidates))
        else:
            self._neighbours = nearest(index, nodes, NEIGHBOURS)

    def of(self, rows: np.ndarray, random: np.random.Generator) -> np.ndarray:
        nodes, choices = self._node_of_row[rows], self._neighbours.shape[1]
        for _ in range(self._steps):
            nodes = self._neighbours[nodes, random.integers(choices, size=len(rows))]
        return self._row_of_node[nodes]


def index_of(points: np.ndarray) -> faiss.Index:
    """A Faiss index of the points. Its `search` probes one cluster, where a point finds itself."""
    count, width = points.shape
    kind = "Flat" if count <= MAX_EXACT else f"IVF{math.isqrt(count)},Flat"
    index = faiss.index_factory(width, kind)
    index.train(points)
    index.add(points)
    return index


def nearest(index: faiss.Index, points: np.ndarray, count: int) -> np.ndarray:
    """[points, count] of the indexed points, with a point itself where too few others are found."""
    probing = faiss.SearchParametersIVF()
    probing.nprobe = PROBES
    found = index.search(points, count + 1, params=probing)[1]
    return np.where(found < 0, np.arange(len(points))[:, None], found)[:, 1:].astype(np.int32)


def mutual_only(neighbours: np.ndarray) -> np.ndarray:
    """Each row's nearest, and those that count it as theirs, repeated to fill its places."""
    kept = (neighbours[neighbours] == np.arange(len(neighbours))[:, None, None]).any(axis=2)
    kept[:, 0] = True
    kept_first = np.take_along_axis(neighbours, np.argsort(~kept, axis=1, kind="stable"), axis=1)
    places = np.arange(neighbours.shape[1]) % kept.sum(axis=1, keepdims=True)
    return np.take_along_axis(kept_first, places, axis=1)


def _batches(rows: np.ndarray) -> list[np.ndarray]:
    return np.array_split(rows, math.ceil(len(rows) / BATCH_ROWS))

"""Partners for the rows of a chunk, from their nearest neighbours or their labels."""

import math

import faiss
import numpy as np

from ..baselines import Pca
from ..rows import Chunk
from ..step import Graph

NEIGHBOURS = 10
COMPONENTS = 50
MOST_EXACT = 10_000
"""Past this many rows, each one looks only in the clusters nearest to it."""
PROBES = 8
WALK = 1 / 8
"""Steps for each square root of the rows, so that a walk covers a like share of any graph."""
ALWAYS_KEPT = 2


class Partners:
    def __init__(self, graph: Graph, chunk: Chunk, pca: Pca) -> None:
        self._graph, self._labels = graph, chunk.labels
        if graph.by_label:
            self._by_label = np.argsort(chunk.labels, kind="stable")
            self._sorted_labels = chunk.labels[self._by_label]
        else:
            parts = np.array_split(chunk.x, math.ceil(len(chunk.x) / 4096))
            points = np.concatenate([pca.first(COMPONENTS).encode(part) for part in parts])
            if graph.cosine:
                points /= np.linalg.norm(points, axis=1, keepdims=True) + 1e-12
            self._neighbours = mutual_only(nearest(points)) if graph.mutual else nearest(points)

    def of(self, rows: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """A row without a label is its own partner."""
        if self._graph.by_label:
            labels = self._labels[rows]
            first, end = (self._sorted_labels.searchsorted(labels, s) for s in ("left", "right"))
            return np.where(labels < 0, rows, self._by_label[random.integers(first, end)])
        for _ in range(self._graph.walk or math.ceil(WALK * math.sqrt(len(self._labels)))):
            rows = self._neighbours[
                rows, random.integers(self._neighbours.shape[1], size=len(rows))
            ]
        return rows


def nearest(points: np.ndarray) -> np.ndarray:
    """[rows, NEIGHBOURS]: row numbers, with the row's own where too few others were found."""
    rows, width = points.shape
    index = faiss.index_factory(
        width, "Flat" if rows <= MOST_EXACT else f"IVF{math.isqrt(rows)},Flat"
    )
    if rows > MOST_EXACT:
        faiss.extract_index_ivf(index).nprobe = PROBES
        index.train(points)
    index.add(points)
    found = index.search(points, NEIGHBOURS + 1)[1][:, 1:]
    return np.where(found < 0, np.arange(rows)[:, None], found)


def mutual_only(neighbours: np.ndarray) -> np.ndarray:
    """Each row's nearest few, and those that count it as theirs, repeated to fill its places."""
    kept = (neighbours[neighbours] == np.arange(len(neighbours))[:, None, None]).any(axis=2)
    kept[:, :ALWAYS_KEPT] = True
    kept_first = np.take_along_axis(neighbours, np.argsort(~kept, axis=1, kind="stable"), axis=1)
    places = np.arange(neighbours.shape[1]) % kept.sum(axis=1, keepdims=True)
    return np.take_along_axis(kept_first, places, axis=1)

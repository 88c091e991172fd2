"""How many of each row's true nearest neighbours a search finds."""

from typing import NamedTuple

import faiss
import numpy as np

from ..rows import Rows
from .distances import NEIGHBOURS, common_length, distances, filled

MAX_ROWS = 10_000
MAX_CELLS = 2**24
"""The training rows that are searched among are bounded by both."""
QUERIES_AT_ONCE = 256
TIE = 1e-6
"""Distances within this share of each other are equal."""


class SearchTask(NamedTuple):
    """Held-out queries, each of which seeks its ten nearest among the other queries and a base.

    Among a few hundred held-out rows alone, the tenth neighbour would be far off, and a hash that
    finds those is not the one that finds near ones in a user's store.
    """

    rows: np.ndarray
    """[queries + base, width], the queries first."""
    is_near: np.ndarray
    """bool [queries, rows]. A row that ties with the tenth nearest is as good as that one."""

    @classmethod
    def of(cls, queries: np.ndarray, base: np.ndarray | None = None) -> "SearchTask":
        """Finds the true neighbours, by Euclidean distance with each gap at its column's mean."""
        rows = queries if base is None else np.concatenate([queries, base])
        complete, parts = filled(rows), []
        for start in range(0, len(queries), QUERIES_AT_ONCE):
            stop = min(start + QUERIES_AT_ONCE, len(queries))
            apart = distances(complete[start:stop], complete)
            np.fill_diagonal(apart[:, start:], np.inf)
            last = max(min(NEIGHBOURS, len(rows) - 1) - 1, 0)
            parts.append(apart <= (1 + TIE) * np.partition(apart, last)[:, [last]] + TIE)
        return cls(rows, np.concatenate(parts))

    @classmethod
    def among(cls, queries: np.ndarray, training: Rows) -> "SearchTask":
        """With as many training rows for a base as `base_rows` allows."""
        return cls.of(queries, training.sample(base_rows(queries.shape[1])).x)

    @property
    def queries(self) -> int:
        return len(self.is_near)

    @property
    def k(self) -> int:
        """How many neighbours each query seeks."""
        return min(NEIGHBOURS, len(self.rows) - 1)

    @property
    def metric(self) -> str:
        """Among rows of one length, Euclidean distance orders as the cosine does."""
        return "Euclidean distance" if common_length(self.rows) is None else "cosine"

    def recalls(self, points: np.ndarray, stored: np.ndarray | None = None) -> np.ndarray:
        """Each query's recall 10@10, when the nearest of `stored` to its point are returned.

        `points` has a row for each query or more, and `stored` one for each of `rows`. By default
        it is `points`.
        """
        both = points[: self.queries], points if stored is None else stored
        queries, stored = (np.nan_to_num(part).astype(np.float32) for part in both)
        return self.recalls_of(faiss.knn(queries, stored, self.k + 1)[1])

    def recalls_of(self, found: np.ndarray) -> np.ndarray:
        """The same for the rows [queries, k + 1] that a search returns, the query among them."""
        is_other = (found != np.arange(self.queries)[:, None]) & (found >= 0)
        is_returned = is_other & (is_other.cumsum(axis=1) <= self.k)
        hits = (np.take_along_axis(self.is_near, found, axis=1) & is_returned).sum(axis=1)
        return hits / self.k if self.k else np.ones(self.queries)

    def hash_recalls(self, hashes: np.ndarray) -> np.ndarray:
        """The same by Hamming distance, for the packed hashes of `rows`."""
        return self.recalls(np.unpackbits(hashes, axis=1))


def base_rows(width: int) -> int:
    """How many training rows of this width a search is measured among."""
    return min(MAX_CELLS // width, MAX_ROWS)

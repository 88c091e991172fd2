"""Exact nearest neighbours among packed hashes."""

from collections.abc import Iterator
from typing import NamedTuple

import faiss
import numpy as np

FAST_WIDTHS = (4, 8, 16, 32)
"""Faiss has a fast loop for each. Other hashes are padded with zeros, which add no distance."""
PAIRS_PER_STEP = 2**22


class Matches(NamedTuple):
    """One entry for each pair, ordered by query and then nearest first."""

    query: np.ndarray
    match: np.ndarray
    distance: np.ndarray

    def take(self, chosen: np.ndarray) -> "Matches":
        """The pairs that a mask or an array of indices picks."""
        return Matches(self.query[chosen], self.match[chosen], self.distance[chosen])

    def ranks(self) -> np.ndarray:
        """Each pair's rank among those of its query, from 0."""
        return np.arange(len(self.query)) - np.searchsorted(self.query, self.query)


class HammingIndex:
    """A Faiss `IndexBinaryFlat` of hashes of any width: uint8, of shape `[rows, bytes]`."""

    def __init__(self, hashes: np.ndarray) -> None:
        self._width = min((w for w in FAST_WIDTHS if w >= hashes.shape[1]), default=hashes.shape[1])
        self._index = faiss.IndexBinaryFlat(8 * self._width)
        self._index.add(self._padded(hashes))
        self.ntotal = len(hashes)

    def steps(self, queries: int, k: int | None) -> Iterator[slice]:
        """Slices of the queries, each few enough for all their matches to fit in memory."""
        step = max(1, PAIRS_PER_STEP // (k or self.ntotal))
        for start in range(0, max(queries, 1), step):
            yield slice(start, min(start + step, queries))

    def search(self, queries: np.ndarray, k: int | None, radius: int | None = None) -> Matches:
        """Up to `k` rows within `radius` bits of each query. Earlier rows win ties."""
        queries = self._padded(queries)
        if k is None:
            assert radius is not None, "one of k and radius must bound the search"
            starts, distance, match = self._index.range_search(queries, radius + 1)
            query = np.repeat(np.arange(len(queries)), np.diff(starts).astype(np.int64))
            found = Matches(query, match, distance.astype(np.int32))
            return found.take(np.lexsort((match, distance, query)))
        k = min(k, self.ntotal)
        distance, match = self._index.search(queries, k)
        found = Matches(np.repeat(np.arange(len(queries)), k), match.ravel(), distance.ravel())
        return found if radius is None else found.take(found.distance <= radius)

    def _padded(self, hashes: np.ndarray) -> np.ndarray:
        return np.pad(hashes, ((0, 0), (0, self._width - hashes.shape[1])))

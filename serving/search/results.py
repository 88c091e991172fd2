"""The matches of hashed queries, as a table and as an array of row numbers."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ... import readers
from ...readers.batch import Batch
from ...schemas.errors import InputError
from .hamming import PAIRS_PER_STEP, HammingIndex, Matches

DEFAULT_K = 10
LARGEST_K = 1_000_000
CANDIDATES_PER_MATCH = 10
LEAST_CANDIDATES = 100


@dataclass(frozen=True)
class Wanted:
    """The `k` nearest rows, or all within `radius` bits, or the `k` nearest within it."""

    k: int | None = None
    radius: int | None = None
    rerank: bool = False

    def __post_init__(self) -> None:
        if self.k is not None and not 1 <= self.k <= LARGEST_K:
            raise InputError(f"k must be from 1 to {LARGEST_K:,}, not {self.k}.")
        if self.radius is not None and not 0 <= self.radius <= 256:
            raise InputError(f"The radius must be from 0 to 256 bits, not {self.radius}.")

    @property
    def most(self) -> int | None:
        return DEFAULT_K if self.k is None and self.radius is None else self.k

    @property
    def candidates(self) -> int | None:
        if self.most and self.rerank:
            return max(self.most * CANDIDATES_PER_MATCH, LEAST_CANDIDATES)
        return self.most


class Neighbours:
    """Rows and queries are batches with a `hash` tensor and, to re-rank by, a `code` tensor."""

    def __init__(self, rows: Batch) -> None:
        self.rows = rows
        self._hamming = HammingIndex(rows.tensors["hash"])

    def of(self, queries: Batch, wanted: Wanted, first: int = 0) -> Iterator[readers.Result]:
        """`first` is the row number of the first query. No row is its own neighbour."""
        for step in self._hamming.steps(len(queries), wanted.candidates):
            hashes = queries.tensors["hash"][step]
            found = self._hamming.search(hashes, wanted.candidates, wanted.radius)
            if queries is self.rows:
                found = found.take(found.match != found.query + step.start)
            extra = {}
            if wanted.rerank:
                gaps = self._code_distances(queries.tensors["code"][step], found)
                # The order keeps each query's pairs where they were, so their places hold.
                order = np.lexsort((gaps, found.query))
                order = order[found.places() < (wanted.most or len(order))]
                found, extra = found.take(order), {"code_distance": gaps[order]}

            places = found.places()
            array = np.full((len(hashes), wanted.most or 0), -1, np.int64)
            if wanted.most:
                array[found.query, places] = found.match
            columns = {
                "query": found.query + step.start + first,
                "rank": places + 1,
                "match": found.match,
                "distance": found.distance,
                **extra,
                **{f"match_{name}": ids[found.match] for name, ids in self.rows.keys.items()},
            }
            keys = {name: ids[step][found.query] for name, ids in queries.keys.items()}
            yield readers.Result(array, columns, keys)

    def _code_distances(self, codes: np.ndarray, found: Matches) -> np.ndarray:
        distances = np.empty(len(found.query), np.float32)
        step = max(1, PAIRS_PER_STEP // codes.shape[1])
        for start in range(0, len(distances), step):
            pairs = slice(start, start + step)
            gaps = codes[found.query[pairs]] - self.rows.tensors["code"][found.match[pairs]]
            distances[pairs] = np.linalg.norm(gaps, axis=1)
        return distances

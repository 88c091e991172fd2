"""Orders rows by how far they are, once decoded, from a query's own numbers."""

from collections.abc import Callable
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import faiss
import numpy as np

from .hamming import hamming_distances
from .matches import PAIRS_PER_STEP, Matches, steps
from .store.rows import Rows
from .store.segment import MAX_EXACT_ROWS, Segment

MAX_DECODED_BYTES = 256 << 20
"""While a small index's decoded rows fit in this, they are kept, and all are scored."""
MIN_SHORTLIST, SHORTLIST_PER_MATCH = 500, 50
"""Past that, only so many of the nearest hashes are. docs/benchmarks/search.md has the trial."""
PAIRS_PER_DECODE = 2048
"""Few enough for their points to stay in the processor's cache."""
SPARE_MATCHES = 10
"""Faiss's distances are rounded, so it is asked for a few more than are needed."""

Decode = Callable[[np.ndarray], np.ndarray]


class Reranker:
    """Takes the Euclidean distance between a query's point and a row's code."""

    def shortlist(self, k: int) -> int:
        """How many of the nearest hashes the best `k` are chosen from."""
        return max(100, 10 * k)

    def candidates(
        self, rows: Rows, hashes: np.ndarray, points: np.ndarray, k: int
    ) -> Matches | None:
        """Rows that include each query's best `k`, or None if a shortlist has to do."""
        return None

    def points(self, codes: np.ndarray) -> np.ndarray:
        """What queries are compared with."""
        return codes

    def reranked(
        self, rows: Rows, points: np.ndarray, found: Matches, k: int | None
    ) -> tuple[Matches, np.ndarray]:
        """The best `k` of each query's pairs, and their distances. Nearer hashes win ties."""
        distances = np.empty(len(found.query), np.float32)
        by_row = np.argsort(found.match)  # So a row that many queries found is decoded once.
        step = max(1, min(PAIRS_PER_DECODE, PAIRS_PER_STEP // points.shape[1]))
        for start in range(0, len(by_row), step):
            pairs = by_row[start : start + step]
            places, which = np.unique(found.match[pairs], return_inverse=True)
            gaps = self.points(rows.codes(places)).take(which, axis=0)
            gaps -= points.take(found.query[pairs], axis=0)
            distances[pairs] = np.sqrt(np.einsum("ij,ij->i", gaps, gaps))
        # Sorting by query first leaves each query's pairs where they were, so ranks hold.
        order = np.lexsort((distances, found.query))
        order = order[found.ranks() < (k or len(order))]
        return found.take(order), distances[order]


class DecodingReranker(Reranker):
    """Takes the distance to the point that `decode` makes of a row's code."""

    def __init__(self, decode: Decode) -> None:
        self._decode = decode
        self._decoded: WeakKeyDictionary[Segment, tuple[np.ndarray, Any]] = WeakKeyDictionary()

    def shortlist(self, k: int) -> int:
        return max(MIN_SHORTLIST, SHORTLIST_PER_MATCH * k)

    def candidates(
        self, rows: Rows, hashes: np.ndarray, points: np.ndarray, k: int
    ) -> Matches | None:
        if rows.stored > min(MAX_EXACT_ROWS, MAX_DECODED_BYTES // (4 * points.shape[1])):
            return None
        found = rows.nearest(lambda own: partial(self._scan, rows, own), points, k + SPARE_MATCHES)
        bits = hamming_distances(hashes[found.query], rows.hashes(found.match))
        return Matches.merged([found._replace(distance=bits)])

    def points(self, codes: np.ndarray) -> np.ndarray:
        return self._decode(codes)

    def _scan(self, rows: Rows, segment: Segment, points: np.ndarray, k: int | None) -> Matches:
        if segment not in self._decoded:
            self._decoded[segment] = self._decode_all(rows, segment, points.shape[1])
        centre, index = self._decoded[segment]
        return Matches.of_table(*index.search(points - centre, min(k or 1, segment.stored)))

    def _decode_all(self, rows: Rows, segment: Segment, width: int) -> tuple[np.ndarray, Any]:
        """The points are centred, since Faiss's distances lose digits far from the origin."""
        points = np.empty((segment.stored, width), np.float32)
        for step in steps(segment.stored, max(width, rows.bits)):
            points[step] = self._decode(rows.codes_in(segment, np.arange(step.start, step.stop)))
        centre = np.nan_to_num(points[:1000]).mean(axis=0)
        points -= centre
        index: Any = faiss.IndexFlatL2(width)
        index.add(points)
        return centre, index

"""Searches an index in this process: by Hamming distance, and then by the decoded rows."""

from collections.abc import Iterator
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from ...schemas.serving_options import SearchOptions
from ...schemas.signatures import DECODE_POINT, ENCODE, HASH, QUERY
from ..local import LocalVersion
from ..tensors import Tensors, split_rows
from .matches import Matches, steps
from .reranking import DecodingReranker, Reranker
from .searcher import Answers, Searcher
from .store.snapshot import Snapshot, read_index


class LocalSearcher(Searcher):
    """Stays on one `Snapshot`. Threads may share it."""

    def __init__(self, index: Snapshot) -> None:
        super().__init__(index.record, index.model)
        self.index = index

    @classmethod
    def open(cls, base: Path, earlier: "LocalSearcher | None" = None) -> "LocalSearcher":
        """The index in `base` as it is now. It keeps what `earlier` has loaded and decoded."""
        index = read_index(base, earlier and earlier.index)
        if earlier and index is earlier.index:
            return earlier
        searcher = cls(index)
        if earlier and index.model is earlier.model and "_reranker" in vars(earlier):
            searcher._reranker = earlier._reranker
        return searcher

    def answers(self, tensors: Tensors, options: SearchOptions) -> Iterator[Answers]:
        for part in split_rows(tensors, self.model.rows_per_request):
            if QUERY in self.index.model.saved_model.signatures:
                query = self.model.predict(QUERY, part)
                hashes, points = query["hash"], query["point"]
            else:
                hashes = self.model.predict(HASH, part)["hash"]
                points = self.model.predict(ENCODE, part)["code"] if options.rerank else None
            k = options.max_matches
            pairs = self._reranker.shortlist(k) if k and options.rerank else k
            for step in steps(len(hashes), pairs or self.index.rows.stored):
                yield self._answers(hashes[step], None if points is None else points[step], options)

    def matches(
        self, hashes: np.ndarray, points: np.ndarray | None, options: SearchOptions
    ) -> tuple[Matches, np.ndarray | None]:
        """The places of each query's matches and, after re-ranking, their distances."""
        rows, k, radius = self.index.rows, options.max_matches, options.radius
        if points is None or not options.rerank:
            return rows.search(hashes, k, radius, options.exact), None
        found = self._reranker.candidates(rows, hashes, points, k) if k and radius is None else None
        if found is None:
            found = rows.search(hashes, k and self._reranker.shortlist(k), radius, options.exact)
        return self._reranker.reranked(rows, points, found, k)

    def _answers(
        self, hashes: np.ndarray, points: np.ndarray | None, options: SearchOptions
    ) -> Answers:
        searchable = np.ones(len(hashes), bool) if points is None else ~np.isnan(points).any(axis=1)
        asked = np.flatnonzero(searchable)
        found, gaps = self.matches(
            hashes[asked], None if points is None else points[asked], options
        )
        found = found._replace(query=asked[found.query])
        more = {} if gaps is None else {"code_distance": gaps}
        return Answers(match_columns(self.index, found, **more), searchable)

    @cached_property
    def _reranker(self) -> Reranker:
        if DECODE_POINT not in self.index.model.saved_model.signatures:
            return Reranker()
        return DecodingReranker(partial(_decoded_points, self.index.model))


def match_columns(index: Snapshot, found: Matches, **more: np.ndarray) -> Tensors:
    """The columns of a table of matches, for pairs whose `match` is a place."""
    return {
        "query": found.query,
        "rank": found.ranks() + 1,
        "match": index.rows.numbers(found.match),
        "distance": found.distance,
        **more,
        **{f"match_{name}": index.rows.keys(name, found.match) for name in index.keys},
    }


def _decoded_points(model: LocalVersion, codes: np.ndarray) -> np.ndarray:
    return model.predict(DECODE_POINT, {"code": codes})["point"]

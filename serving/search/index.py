"""Nearest-neighbour search over a workspace's index: by Hamming distance, then by code."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ... import readers
from ...readers.batch import Batch
from ...schemas.addresses import DEFAULT_NAME, DEFAULT_WORKSPACE
from ...schemas.serving_options import DEFAULT_K, SearchOptions
from ...schemas.signatures import ENCODE, HASH
from ..local import LocalVersion
from ..tensors import concatenate
from .hamming import PAIRS_PER_STEP, HammingIndex, Matches
from .index_store import read_index, write_index

if TYPE_CHECKING:
    from pandas import DataFrame

K_FACTOR = 10
"""Re-ranking chooses among this many candidates for each match, as Faiss's `IndexRefine` does."""
MIN_CANDIDATES = 100


class Index:
    """An exact search among the hashes of rows, stored in a workspace.

    An index holds a copy of the version that made it, and hashes queries with that copy, whatever
    has been pushed since. The constructor opens an index, and `Index.build` makes one.

    Args:
        workspace: The workspace that holds the index.
        name: The name of the model that made it.

    Attributes:
        record: The index's `rows` and `bits`, and its model's `name`, `version` and `digest`.

    Raises:
        InputError: There is no such index, or it is damaged or of a later format.

    Example:
        index = diabolo.serving.Index.build(products, "diabolo-workspace")
        matches = index.search(wanted, k=10, rerank=True)
    """

    def __init__(self, workspace: str | Path = DEFAULT_WORKSPACE, name: str = DEFAULT_NAME) -> None:
        self.record, self.model, self._rows = read_index(workspace, name)
        self._hamming = HammingIndex(self._rows.tensors["hash"])

    @classmethod
    def build(
        cls, data: Any, workspace: str | Path = DEFAULT_WORKSPACE, name: str = DEFAULT_NAME
    ) -> Index:
        """Indexes rows with a model's newest version. It replaces the model's earlier index.

        Args:
            data: The rows to search among: a DataFrame, an array, a dict of arrays, or a path.
            workspace: The workspace that holds the model, and gets the index.
            name: The model's name.

        Returns:
            The new index.
        """
        with closing(LocalVersion.find(workspace, name)) as model:
            write_index(workspace, model, model.batches(data))
        return cls(workspace, name)

    def search(
        self, queries: Any, k: int | None = None, *, radius: int | None = None, rerank: bool = False
    ) -> DataFrame:
        """Finds the indexed rows whose hashes are nearest to each query's.

        Args:
            queries: A DataFrame, an array, a dict of arrays, or a path.
            k: Matches for each query. By default 10, or all that are within `radius`.
            radius: The most bits in which a match may differ.
            rerank: Choose and order the matches by the distance between real-valued codes,
                among the `10 * k` nearest hashes (at least 100).

        Returns:
            A DataFrame with a row for each match: `query` and `match` (row numbers from 0), `rank`
            (from 1) and `distance` (in bits). Re-ranking adds `code_distance`. If the data has an
            id column, the query's and the match's ids are there too.
        """
        options = SearchOptions(k, radius, rerank)
        return _table(self.stream_matches(self.model.batches(queries), options))

    def duplicates(self, k: int | None = None, *, radius: int | None = None) -> DataFrame:
        """Finds, for each indexed row, the other rows that are nearly the same.

        Args:
            k: The most matches for each row. By default 10.
            radius: The most bits in which a match may differ. By default a sixteenth of them.

        Returns:
            The DataFrame of a re-ranked `search`. A true copy has a `code_distance` of 0.
        """
        return _table(self.stream_duplicates(SearchOptions(k, radius)))

    def stream_matches(
        self, queries: Iterable[Batch], options: SearchOptions
    ) -> Iterator[readers.Result]:
        """`search` in bounded memory: takes batches of queries, and yields results to write."""
        offset = 0
        for batch in queries:
            tensors = self.model.predict(HASH, batch.tensors)
            if options.rerank:
                tensors |= self.model.predict(ENCODE, batch.tensors)
            yield from self._search(Batch(tensors, batch.keys), options, offset)
            offset += len(batch)

    def stream_duplicates(self, options: SearchOptions) -> Iterator[readers.Result]:
        """`duplicates` in bounded memory: yields results to write."""
        radius = self.record.bits // 16 if options.radius is None else options.radius
        return self._search(self._rows, SearchOptions(options.k or DEFAULT_K, radius, rerank=True))

    def _search(
        self, queries: Batch, options: SearchOptions, offset: int = 0
    ) -> Iterator[readers.Result]:
        """`queries` has a `hash` and, to re-rank by, a `code`. Its first is row `offset`."""
        k = options.max_matches
        candidates = max(k * K_FACTOR, MIN_CANDIDATES) if k and options.rerank else k
        for step in self._hamming.steps(len(queries), candidates):
            hashes = queries.tensors["hash"][step]
            found = self._hamming.search(hashes, candidates, options.radius)
            if queries is self._rows:  # No row is its own duplicate.
                found = found.take(found.match != found.query + step.start)
            reranked = {}
            if options.rerank:
                distances = self._code_distances(queries.tensors["code"][step], found)
                # Sorting by query first leaves each query's pairs where they were, so ranks hold.
                order = np.lexsort((distances, found.query))
                order = order[found.ranks() < (k or len(order))]
                found, reranked = found.take(order), {"code_distance": distances[order]}

            ranks = found.ranks()
            labels = np.full((len(hashes), k or 0), -1, np.int64)
            if k:
                labels[found.query, ranks] = found.match
            columns = {
                "query": found.query + step.start + offset,
                "rank": ranks + 1,
                "match": found.match,
                "distance": found.distance,
                **reranked,
                **{f"match_{name}": ids[found.match] for name, ids in self._rows.keys.items()},
            }
            keys = {name: ids[step][found.query] for name, ids in queries.keys.items()}
            yield readers.Result(labels, columns, keys)

    def _code_distances(self, codes: np.ndarray, found: Matches) -> np.ndarray:
        """The Euclidean distance of each pair, computed a few at a time to bound memory."""
        distances = np.empty(len(found.query), np.float32)
        step = max(1, PAIRS_PER_STEP // codes.shape[1])
        for start in range(0, len(distances), step):
            pairs = slice(start, start + step)
            gaps = codes[found.query[pairs]] - self._rows.tensors["code"][found.match[pairs]]
            distances[pairs] = np.linalg.norm(gaps, axis=1)
        return distances


def _table(results: Iterable[readers.Result]) -> DataFrame:
    from pandas import DataFrame

    return DataFrame(concatenate([{**result.keys, **result.columns} for result in results]))

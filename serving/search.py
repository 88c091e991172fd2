"""Finding similar rows by their hashes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import readers
from ..readers.batch import Batch
from ..schemas.errors import InputError
from ..schemas.signatures import ENCODE, HASH
from ..schemas.workspace import DEFAULT_NAME, DEFAULT_WORKSPACE, Workspace
from .hamming import PAIRS_PER_STEP, HammingIndex, Matches
from .index_store import StoredIndex, write_index
from .local import LocalVersion
from .pinned import joined
from .versions import find_version

if TYPE_CHECKING:
    from pandas import DataFrame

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


class Index:
    """A workspace's index. Queries are hashed by the model that made it, whatever came since."""

    def __init__(self, workspace: str | Path = DEFAULT_WORKSPACE, name: str = DEFAULT_NAME) -> None:
        self._stored = StoredIndex(Workspace(Path(workspace)), name)
        self._hamming = HammingIndex(self._stored.hashes)
        self.record = self._stored.record
        self.model = self._stored.model

    @classmethod
    def build(
        cls, data: Any, workspace: str | Path = DEFAULT_WORKSPACE, name: str = DEFAULT_NAME
    ) -> Index:
        """Indexes `data` with the newest version of the model `name`."""
        place = Workspace(Path(workspace))
        model = LocalVersion(find_version(place, name))
        try:
            write_index(place, model, model.batches(data))
        finally:
            model.close()
        return cls(workspace, name)

    def search(
        self, queries: Any, k: int | None = None, *, radius: int | None = None, rerank: bool = False
    ) -> DataFrame:
        """A row for each match: `query`, `rank`, `match` and `distance`. See `Wanted`."""
        return _table(self.matches(self.model.batches(queries), Wanted(k, radius, rerank)))

    def duplicates(self, k: int | None = None, *, radius: int | None = None) -> DataFrame:
        """For each indexed row, the other rows that are nearly the same."""
        return _table(self.own_matches(k, radius))

    def matches(self, queries: Iterable[Batch], wanted: Wanted) -> Iterator[readers.Result]:
        first = 0
        for batch in queries:
            tensors = self.model.answer(HASH, batch.tensors)
            if wanted.rerank:
                tensors |= self.model.answer(ENCODE, batch.tensors)
            yield from self._results(Batch(tensors, batch.keys), first, wanted, own=False)
            first += len(batch)

    def own_matches(self, k: int | None, radius: int | None) -> Iterator[readers.Result]:
        radius = self.record.bits // 16 if radius is None else radius
        wanted = Wanted(DEFAULT_K if k is None else k, radius, rerank=True)
        rows = Batch({"hash": self._stored.hashes, "code": self._stored.codes}, self._stored.keys)
        return self._results(rows, 0, wanted, own=True)

    def _results(
        self, queries: Batch, first: int, wanted: Wanted, *, own: bool
    ) -> Iterator[readers.Result]:
        for step in self._hamming.steps(len(queries), wanted.candidates):
            hashes = queries.tensors["hash"][step]
            found = self._hamming.search(hashes, wanted.candidates, wanted.radius)
            if own:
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
                **{f"match_{name}": ids[found.match] for name, ids in self._stored.keys.items()},
            }
            keys = {name: ids[step][found.query] for name, ids in queries.keys.items()}
            yield readers.Result(array, columns, keys)

    def _code_distances(self, codes: np.ndarray, found: Matches) -> np.ndarray:
        distances = np.empty(len(found.query), np.float32)
        step = max(1, PAIRS_PER_STEP // codes.shape[1])
        for start in range(0, len(distances), step):
            pairs = slice(start, start + step)
            gaps = codes[found.query[pairs]] - self._stored.codes[found.match[pairs]]
            distances[pairs] = np.linalg.norm(gaps, axis=1)
        return distances


def _table(results: Iterable[readers.Result]) -> DataFrame:
    from pandas import DataFrame

    return DataFrame(joined([result.keys | result.columns for result in results]))

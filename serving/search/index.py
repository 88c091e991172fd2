"""Finding similar rows by their hashes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ... import readers
from ...readers.batch import Batch
from ...schemas.places import DEFAULT_NAME, DEFAULT_WORKSPACE
from ...schemas.signatures import ENCODE, HASH
from ...storage.versions import find_version
from ...storage.workspace import Workspace
from ..local import LocalVersion
from ..tensors import joined
from .index_store import read_index, write_index
from .results import DEFAULT_K, Neighbours, Wanted

if TYPE_CHECKING:
    from pandas import DataFrame


class Index:
    """A workspace's index. Queries are hashed by the model that made it, whatever came since."""

    def __init__(self, workspace: str | Path = DEFAULT_WORKSPACE, name: str = DEFAULT_NAME) -> None:
        self.record, self.model, rows = read_index(Workspace(Path(workspace)), name)
        self._neighbours = Neighbours(rows)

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
        """A row for each match: `query`, `rank`, `match` and `distance`.

        It gives the `k` nearest rows (10 by default), or all within `radius` bits, or the `k`
        nearest within it. `rerank` orders the nearest hashes by their real-valued codes.
        """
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
            yield from self._neighbours.of(Batch(tensors, batch.keys), wanted, first)
            first += len(batch)

    def own_matches(self, k: int | None, radius: int | None) -> Iterator[readers.Result]:
        radius = self.record.bits // 16 if radius is None else radius
        wanted = Wanted(DEFAULT_K if k is None else k, radius, rerank=True)
        return self._neighbours.of(self._neighbours.rows, wanted)


def _table(results: Iterable[readers.Result]) -> DataFrame:
    from pandas import DataFrame

    return DataFrame(joined([{**result.keys, **result.columns} for result in results]))

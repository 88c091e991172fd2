"""The Python interface to a workspace's index."""

from __future__ import annotations

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...schemas.addresses import DEFAULT_NAME, DEFAULT_WORKSPACE
from ...schemas.serving_options import SearchOptions
from ..local import LocalVersion
from .duplicates import Duplicates
from .local_searcher import LocalSearcher
from .progress import silent
from .record import IndexRecord
from .searcher import as_table
from .store.snapshot import index_base
from .store.writer import Change, IndexWriter

if TYPE_CHECKING:
    from pandas import DataFrame


class Index:
    """A search among the hashes of rows, stored in a workspace.

    An index holds a copy of the version that made it, and hashes queries and added rows with that
    copy, whatever has been pushed since. The constructor opens an index, and `Index.build` makes
    one. It does not see what others change until `refresh`, `add` or `remove` is called.

    Args:
        workspace: The workspace that holds the index.
        name: The name of the model that made it.

    Raises:
        InputError: There is no such index, or it is damaged or of a later format.

    Example:
        index = diabolo.serving.Index.build(products, "diabolo-workspace")
        matches = index.search(wanted, k=10, rerank=True)
    """

    def __init__(self, workspace: str | Path = DEFAULT_WORKSPACE, name: str = DEFAULT_NAME) -> None:
        self._base = index_base(workspace, name).absolute()
        self._searcher = LocalSearcher.open(self._base)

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
        writer = IndexWriter(index_base(workspace, name))
        with closing(LocalVersion.find(workspace, name)) as model, writer.writing():
            writer.build(model, model.batches(data))
            return cls(workspace, name)

    @property
    def record(self) -> IndexRecord:
        """The index's `rows` and `bits`, and its model's `name`, `version` and `digest`."""
        return self._searcher.record

    def search(
        self,
        queries: Any = None,
        k: int | None = None,
        *,
        text: str | None = None,
        radius: int | None = None,
        rerank: bool = False,
        exact: bool = False,
    ) -> DataFrame:
        """Finds the indexed rows that are nearest to each query.

        Queries that have nothing to search by get no matches, and give an `EmptyQueryWarning`.

        Args:
            queries: A DataFrame, an array, a dict of arrays, or a path.
            k: Matches for each query. By default 10, or all that are within `radius`.
            text: Words to search for, in place of `queries`. They are always re-ranked. If the
                model knows none of them, that is an `InputError`.
            radius: The most bits in which a match may differ.
            rerank: Choose and order the matches by the distance between the query's own numbers
                and the decoded rows, which finds more true neighbours than the hashes alone.
            exact: Scan every hash, even in an index of over a million rows.

        Returns:
            A DataFrame with a row for each match: `query` and `match` (row numbers from 0), `rank`
            (from 1) and `distance` (in bits). Re-ranking adds `code_distance`. If the data has an
            id column, the query's and the match's ids are there too.
        """
        return self._searcher.table(queries, text, SearchOptions(k, radius, rerank, exact))

    def duplicates(self, k: int | None = None, *, radius: int | None = None) -> DataFrame:
        """Finds, for each indexed row, the other rows that are copies of it.

        Args:
            k: The most matches for each row. By default 10.
            radius: Count every row within so many bits as a near copy. By default a near copy
                is within a 32nd of the bits, with no other row nearly as close.

        Returns:
            The DataFrame of a `search`, with two more columns. `exact` says whether the two rows
            have the same content, and `group` is the number of the first row of their group.
        """
        return as_table(
            Duplicates(self._searcher.index, SearchOptions(k, radius), silent).results()
        )

    def add(self, data: Any) -> Change:
        """Adds rows, whose numbers follow the last that was given.

        Args:
            data: A DataFrame, an array, a dict of arrays, or a path. A row whose id is in the
                index already replaces the rows that have it.

        Returns:
            The counts of rows that were `added`, and that were `removed` in their favour.
        """
        with IndexWriter(self._base).writing() as writer:
            index = writer.open(self._searcher.index)
            change = writer.add(index, index.model.batches(data))
            self.refresh()
        return change

    def remove(self, ids: Any) -> Change:
        """Removes rows. The others keep their numbers.

        Args:
            ids: A list or an array of ids, or the path of a file of them. If the rows have no
                ids, their numbers.

        Returns:
            The count of rows that were `removed`, and the `unknown` ids, which no row has.

        Raises:
            InputError: No row has any of the ids.
        """
        with IndexWriter(self._base).writing() as writer:
            change = writer.remove(writer.open(self._searcher.index), ids)
            self.refresh()
        return change

    def refresh(self) -> None:
        """Moves on to the index as it is now, with what others have added, removed or rebuilt."""
        self._searcher = LocalSearcher.open(self._base, self._searcher)

"""Searching an index, written once for one in this process and for one on a server."""

from __future__ import annotations

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ... import readers
from ...readers.batch import Batch
from ...readers.column_names import listing, quote
from ...readers.writing.restoring import keyed
from ...schemas.errors import InputError
from ...schemas.serving_options import SearchOptions
from ..model_version import ModelVersion
from ..tensors import Tensors, concatenate
from .record import IndexRecord

if TYPE_CHECKING:
    from pandas import DataFrame


class EmptyQueryWarning(UserWarning):
    """Some queries had nothing to search by, and so got no matches.

    Such a query is a text with no word that the model knows, a vector of zeros where only the
    direction counts, or a row whose every cell is missing.

    Attributes:
        queries: Their row numbers.
    """

    def __init__(self, queries: list[int]) -> None:
        super().__init__(queries)
        self.queries = queries

    def __str__(self) -> str:
        return (
            f"{len(self.queries):,} of the queries had nothing to search by (no known word, only "
            f"zeros, or no cell at all) and got no matches. The first is query {self.queries[0]}."
        )


class Answers(NamedTuple):
    """The matches of a run of queries."""

    columns: Tensors
    """A row for each match. `query` counts from the first query of the run."""
    searchable: np.ndarray
    """For each query, whether it had anything to search by."""

    @staticmethod
    def joined(parts: Iterable[Answers]) -> Answers:
        """Runs that follow one another, as one."""
        columns, searchable, start = [], [], 0
        for part in parts:
            columns.append(part.columns | {"query": part.columns["query"] + start})
            searchable.append(part.searchable)
            start += len(part.searchable)
        return Answers(concatenate(columns), np.concatenate(searchable))

    def records(self) -> list[dict[str, Any]]:
        """Each match as plain values by column, without its query."""
        columns = {name: cells.tolist() for name, cells in self.columns.items() if name != "query"}
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def result(self, keys: Tensors, first: int, k: int | None) -> readers.Result:
        """What a file gets, given the queries' own keys and the number of the first of them."""
        query = self.columns["query"]
        labels = np.full((len(self.searchable), k or 0), -1, np.int64)
        if k:
            labels[query, self.columns["rank"] - 1] = self.columns["match"]
        own = {name: cells[query] for name, cells in keys.items()}
        return readers.Result(labels, self.columns | {"query": query + first}, own)


class Searcher(ABC):
    """One index, whose queries are read as the training data of its `model` was."""

    def __init__(self, record: IndexRecord, model: ModelVersion) -> None:
        self.record, self.model = record, model

    @abstractmethod
    def answers(self, tensors: Tensors, options: SearchOptions) -> Iterator[Answers]:
        """Takes the queries' raw tensors, and answers them in order, in one or more runs."""

    def results(
        self,
        queries: Iterable[Batch],
        options: SearchOptions,
        on_empty: Callable[[list[int]], None],
    ) -> Iterator[readers.Result]:
        """Yields results to write, in bounded memory.

        At the end, `on_empty` gets the numbers of any queries that had nothing to search by.
        """
        done, empty = 0, []
        for batch in queries:
            start = 0
            for part in self.answers(batch.tensors, options):
                end = start + len(part.searchable)
                keys = {name: cells[start:end] for name, cells in batch.keys.items()}
                yield part.result(keys, done + start, options.max_matches)
                empty += (done + start + np.flatnonzero(~part.searchable)).tolist()
                start = end
            done += len(batch)
        if empty:
            on_empty(empty)

    def text_answers(self, text: str, options: SearchOptions) -> Answers:
        """The re-ranked matches of a query whose every text is `text`, with all else missing."""
        options = replace(options, rerank=True)
        dataset = self.model.manifest.dataset
        texts = [feature.name for feature in dataset.features if feature.is_text]
        if not texts or any(feature.is_array for feature in dataset.features):
            raise InputError(
                f"The model {self.model.name!r} cannot search by words alone. It takes "
                f"{listing(dataset.input_columns)}, so give a file of such rows as QUERIES."
            )
        cells = {name: [text if name in texts else None] for name in dataset.input_columns}
        answers = Answers.joined(self.answers(readers.convert(cells, dataset).tensors, options))
        if not answers.searchable.all():
            raise InputError(
                f"The model knows no word of {quote(text)}, so there is nothing to search by. "
                "Use words that are common in the training data."
            )
        return answers

    def table(self, queries: Any, text: str | None, options: SearchOptions) -> DataFrame:
        """The matches of `queries`, which are data in memory or a path, or else of `text`."""
        if (queries is None) == (text is None):
            raise InputError("Give either queries or text.")
        if text is not None:
            return as_table([self.text_answers(text, options).result({}, 0, None)])
        return as_table(self.results(self.model.batches(queries), options, _warn))


def _warn(empty: list[int]) -> None:
    warnings.warn(EmptyQueryWarning(empty), stacklevel=2)


def as_table(results: Iterable[readers.Result]) -> DataFrame:
    """One or more results as a DataFrame, with the columns that a file would get."""
    from pandas import DataFrame

    return DataFrame(concatenate([keyed(dict(one.keys), dict(one.columns)) for one in results]))

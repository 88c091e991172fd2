"""Pairs of a query and a row, which every step of a search takes and gives."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

PAIRS_PER_STEP = 2**22


class Matches(NamedTuple):
    """One entry for each pair, ordered by query and then nearest first."""

    query: np.ndarray
    match: np.ndarray
    distance: np.ndarray

    @staticmethod
    def of_table(distance: np.ndarray, match: np.ndarray) -> "Matches":
        """From Faiss's answer of shape `[queries, k]`, in which -1 stands for no match."""
        query, rank = np.nonzero(match >= 0)
        return Matches(query, match[query, rank], distance[query, rank])

    @staticmethod
    def merged(parts: Sequence["Matches"], k: int | None = None) -> "Matches":
        """Each query's `k` nearest among pairs in any order. Earlier rows win ties."""
        empty = Matches(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, np.int32))
        pairs = Matches(*map(np.concatenate, zip(*parts or [empty], strict=True)))
        return pairs.take(np.lexsort((pairs.match, pairs.distance, pairs.query))).first(k)

    def take(self, chosen: np.ndarray) -> "Matches":
        """The pairs that a mask or an array of indices picks."""
        return Matches(self.query[chosen], self.match[chosen], self.distance[chosen])

    def first(self, k: int | None) -> "Matches":
        """The first `k` pairs of each query, or all of them."""
        return self if k is None else self.take(self.ranks() < k)

    def within(self, radius: int | None) -> "Matches":
        """The pairs that are no farther apart than `radius`, or all of them."""
        return self if radius is None else self.take(self.distance <= radius)

    def ranks(self) -> np.ndarray:
        """Each pair's rank among those of its query, from 0."""
        return ranks_of(self.query)


def ranks_of(query: np.ndarray) -> np.ndarray:
    """Numbers the entries of each run of equal values from 0."""
    places = np.arange(len(query))
    return places - np.maximum.accumulate(places * (np.diff(query, prepend=-1) != 0))


def steps(count: int, pairs_each: int) -> Iterator[slice]:
    """One or more slices of `count` things, each few enough for its pairs to fit in memory."""
    step = max(1, PAIRS_PER_STEP // max(pairs_each, 1))
    for start in range(0, max(count, 1), step):
        yield slice(start, min(start + step, count))

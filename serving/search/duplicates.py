"""Finds the indexed rows that are copies of each other: exact by digest, and near by hash.

Rows with one digest are one *content*, and only contents are compared. So a million copies of a
row cost no more than a million other rows.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ... import readers
from ...schemas.serving_options import DEFAULT_K, SearchOptions
from .local_searcher import match_columns
from .matches import Matches, ranks_of, steps
from .near_pairs import near_pairs
from .progress import Progress
from .reranking import Reranker
from .searcher import Answers
from .store.snapshot import Snapshot

CROWD = 10
"""So many different rows with nearly one hash show that the hash cannot tell them apart."""
MAX_NEAR_CONTENTS = 100


class Duplicates:
    """The copies among the rows of `index`. Each row gets up to `k`, and exact ones come first.

    Attributes:
        counts: Once `results` has ended, the `groups`, the `rows` in them, and how many of those
            rows have an `exact` copy.
    """

    def __init__(self, index: Snapshot, options: SearchOptions, progress: Progress) -> None:
        self._index, self._progress = index, progress
        self._k, self._radius = options.k or DEFAULT_K, options.radius
        self.counts: dict[str, int] = {}

    def results(self) -> Iterator[readers.Result]:
        """Yields results to write. As an array they have a row for every number ever given."""
        return self._by_digest() if self._index.record.has_digests else self._by_code()

    def _by_digest(self) -> Iterator[readers.Result]:
        rows, k = self._index.rows, self._k
        self._progress("Finding exact copies")
        places = rows.places()
        numbers = rows.numbers(places)
        content = pd.factorize(rows.digests(places))[0]  # In the order of their first rows.
        sizes = np.bincount(content)
        members, starts = np.argsort(content, kind="stable"), np.cumsum(sizes) - sizes
        near = self._near(rows.hashes(places[members[starts]]))
        groups = _groups(near, len(sizes))
        group_names = numbers[members[starts[groups]]]
        in_group = (sizes > 1) | (np.bincount(near.query, minlength=len(sizes)) > 0)
        self.counts = {
            "groups": len(np.unique(groups[in_group])),
            "rows": int(sizes[in_group].sum()),
            "exact": int(sizes[sizes > 1].sum()),
        }

        # A content's first k + 1 rows, and then those of its near ones, serve each of its rows.
        own = np.flatnonzero(in_group)
        links = Matches.merged([Matches(own, own, np.full(len(own), -1, np.int32)), near])
        counts = np.minimum(sizes[links.match], k + 1)
        bounds = np.searchsorted(links.query, np.arange(len(sizes) + 1))
        most = int(np.bincount(links.query, counts).max(initial=1))
        for step in steps(self._index.record.next_row, max(k, most)):
            self._progress(f"Writing the copies of {step.stop:,} rows")
            queries = np.arange(*np.searchsorted(numbers, [step.start, step.stop]))
            query, link = _spread(bounds[content[queries]], np.diff(bounds)[content[queries]])
            pair, member = _spread(starts[links.match[link]], counts[link])
            found = Matches(queries[query[pair]], members[member], links.distance[link[pair]])
            found = found.take(found.match != found.query).first(k)
            more = {"exact": found.distance < 0, "group": group_names[content[found.query]]}
            found = Matches(places[found.query], places[found.match], found.distance.clip(0))
            if rows.has_codes:
                more = {"code_distance": self._code_distances(found), **more}
            yield self._result(found, step, **more)

    def _near(self, hashes: np.ndarray) -> Matches:
        """Pairs of different contents that count as copies."""
        if self._radius is None:
            return near_copies(hashes, self._index.record.bits, self._progress)
        return near_pairs(hashes, min(self._k, MAX_NEAR_CONTENTS), self._radius, self._progress)

    def _by_code(self) -> Iterator[readers.Result]:
        """Without digests, each row is a query, and its matches are re-ranked by their codes."""
        rows, reranker = self._index.rows, Reranker()
        radius = self._index.record.bits // 16 if self._radius is None else self._radius
        for step in steps(rows.stored, shortlist := reranker.shortlist(self._k)):
            self._progress(f"Comparing {step.stop:,} rows with all the others")
            places = np.arange(step.start, step.stop)
            found = rows.search(rows.hashes(places), shortlist, radius, exact=True)
            found = found.take(found.match != places[found.query])
            found, distances = reranker.reranked(rows, rows.codes(places), found, self._k)
            yield self._result(
                found._replace(query=places[found.query]), step, code_distance=distances
            )

    def _code_distances(self, found: Matches) -> np.ndarray:
        codes, distances = self._index.rows.codes, np.empty(len(found.query), np.float32)
        for step in steps(len(distances), self._index.model.manifest.model.code_size):
            gaps = codes(found.query[step]) - codes(found.match[step])
            distances[step] = np.linalg.norm(gaps, axis=1)
        return distances

    def _result(self, found: Matches, step: slice, **more: np.ndarray) -> readers.Result:
        """`found` pairs places, and its queries have the row numbers of `step`."""
        rows = self._index.rows
        columns = match_columns(self._index, found, **more)
        columns["query"] = rows.numbers(found.query) - step.start
        answers = Answers(columns, np.ones(step.stop - step.start, bool))
        result = answers.result({}, step.start, self._k)
        keys = {name: rows.keys(name, found.query) for name in self._index.keys}
        return readers.Result(result.array, result.columns, keys)


def near_copies(hashes: np.ndarray, bits: int, progress: Progress) -> Matches:
    """The pairs of hashes within a 32nd of the bits that stand apart from all other hashes.

    Where rows lie densely, different ones get near hashes too, but then so do further rows.
    """
    radius = bits // 32
    found = near_pairs(hashes, CROWD, 3 * radius + 2, progress)
    is_crowded = np.bincount(found.query, minlength=len(hashes)) == CROWD
    is_crowded[found.query[found.distance > radius]] = True
    return found.take(~(is_crowded[found.query] | is_crowded[found.match]))


def _groups(pairs: Matches, count: int) -> np.ndarray:
    """For each of `count` things, the first one that a chain of pairs joins it to."""
    graph = coo_array((np.ones(len(pairs.query), bool), (pairs.query, pairs.match)), (count, count))
    labels = connected_components(graph, directed=False)[1]
    return np.unique(labels, return_index=True)[1][labels]


def _spread(starts: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every entry of the ranges that have these starts and lengths: its range, and itself."""
    which = np.repeat(np.arange(len(starts)), counts)
    return which, starts[which] + ranks_of(which)

"""An index's segments as one table, less the rows that have been removed."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from ..hamming import unpacked
from ..matches import Matches, steps
from . import ids
from .segment import Segment

Search = Callable[[np.ndarray, int | None], Matches]
"""Takes queries and `k`."""


class Rows:
    """Here a row's place counts through all the segments, so places sort as numbers do.

    Args:
        segments: In the order of their rows' numbers.
        removed: For each segment, the sorted places of the rows that must not be found.
        bits: The bits in a hash.
    """

    def __init__(
        self, segments: Sequence[Segment], removed: Sequence[np.ndarray], bits: int
    ) -> None:
        self.segments, self.removed, self.bits = segments, removed, bits
        self._starts = np.cumsum([0, *(segment.stored for segment in segments)])
        self.stored = int(self._starts[-1])

    @property
    def has_codes(self) -> bool:
        """Whether real-valued codes are stored beside the hashes."""
        return any(segment.codes is not None for segment in self.segments)

    def places(self) -> np.ndarray:
        """Those of all the rows that can be found."""
        gone = [start + removed for start, removed in zip(self._starts, self.removed, strict=False)]
        return np.delete(np.arange(self.stored), np.concatenate([np.empty(0, int), *gone]))

    def numbers(self, places: np.ndarray) -> np.ndarray:
        """The numbers of the rows at these places."""
        return self._gathered(places, Segment.numbers, np.empty(0, np.int64))

    def hashes(self, places: np.ndarray) -> np.ndarray:
        """The hashes of the rows at these places."""
        return self._gathered(places, Segment.hashes, np.empty((0, -(-self.bits // 8)), np.uint8))

    def digests(self, places: np.ndarray) -> np.ndarray:
        """The digests of the rows at these places."""
        return self._gathered(places, _digests, np.empty(0, np.uint64))

    def codes(self, places: np.ndarray) -> np.ndarray:
        """The codes of the rows at these places."""
        return self._gathered(places, self.codes_in, np.empty((0, self.bits), np.float32))

    def codes_in(self, segment: Segment, places: np.ndarray) -> np.ndarray:
        """The codes at a segment's own places. A binary code is read from the hash."""
        if segment.codes is None:
            return unpacked(segment.hashes(places), self.bits)
        return segment.codes[places]

    def keys(self, name: str, places: np.ndarray) -> np.ndarray:
        """The column `name` of the keys of the rows at these places."""
        kind = ids.common_type(segment.keys[name].type for segment in self.segments)

        def taken(segment: Segment, own: np.ndarray) -> np.ndarray:
            return segment.keys[name].take(own).cast(kind).to_numpy(zero_copy_only=False)

        return self._gathered(places, taken, pa.array([], kind).to_numpy(zero_copy_only=False))

    def search(self, hashes: np.ndarray, k: int | None, radius: int | None, exact: bool) -> Matches:
        """The places of up to `k` rows within `radius` bits of each hash."""
        return self.nearest(lambda own: partial(own.search, radius=radius, exact=exact), hashes, k)

    def nearest(
        self, search_of: Callable[[Segment], Search], queries: np.ndarray, k: int | None
    ) -> Matches:
        """The places of each query's `k` nearest rows, given a way to search each segment."""
        best = Matches.merged([])
        for segment, removed, start in zip(self.segments, self.removed, self._starts, strict=False):
            found = _without(removed, search_of(segment), queries, k)
            found = found._replace(match=found.match + start)
            best = Matches.merged([best, found], k) if len(best.query) else found
        return best

    def _gathered(
        self,
        places: np.ndarray,
        read: Callable[[Segment, np.ndarray], np.ndarray],
        empty: np.ndarray,
    ) -> np.ndarray:
        if len(self.segments) == 1:
            return read(self.segments[0], places)
        gathered = empty
        for segment, start, chosen in self._by_segment(places):
            values = read(segment, places[chosen] - start)
            if gathered is empty:
                gathered = np.empty((len(places), *values.shape[1:]), values.dtype)
            gathered[chosen] = values
        return gathered

    def _by_segment(self, places: np.ndarray) -> Iterator[tuple[Segment, int, np.ndarray]]:
        for segment, start in zip(self.segments, self._starts, strict=False):
            yield segment, start, (places >= start) & (places < start + segment.stored)


def _digests(segment: Segment, places: np.ndarray) -> np.ndarray:
    assert segment.digests is not None
    return segment.digests[places]


def _without(removed: np.ndarray, search: Search, queries: np.ndarray, k: int | None) -> Matches:
    """Faiss's binary inverted file cannot skip rows. So ask for more, until `k` are left."""

    def remaining(found: Matches) -> Matches:
        after = np.searchsorted(removed, found.match).clip(max=len(removed) - 1)
        return found.take(removed[after] != found.match)

    if not len(removed):
        return search(queries, k)
    if k is None:
        return remaining(search(queries, k))
    parts, short, asked = [], np.arange(len(queries)), k + min(k, len(removed))
    while len(short):
        still_short = []
        for chosen in (short[step] for step in steps(len(short), asked)):
            found = search(queries[chosen], asked)
            left = remaining(found)
            has_more = np.bincount(found.query, minlength=len(chosen)) == asked
            is_short = has_more & (np.bincount(left.query, minlength=len(chosen)) < k)
            left = left.take(~is_short[left.query]).first(k)
            parts.append(left._replace(query=chosen[left.query]))
            still_short.append(chosen[is_short])
        short, asked = np.concatenate(still_short), min(4 * asked, k + len(removed))
    return Matches.merged(parts)

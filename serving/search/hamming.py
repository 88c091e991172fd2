"""Exact nearest neighbours among packed hashes."""

from typing import Any

import faiss
import numpy as np

from .matches import Matches

FAST_WIDTHS = (4, 8, 16, 32, 64)
"""Faiss has a fast loop for each. Other hashes are padded with zeros, which add no distance."""

_BITS_SET = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).sum(1, np.uint8)


class HammingIndex:
    """A Faiss `IndexBinaryFlat` of hashes of any width: uint8, of shape `[rows, bytes]`."""

    def __init__(self, hashes: np.ndarray) -> None:
        hashes = padded(hashes)
        self._index = faiss.IndexBinaryFlat(8 * hashes.shape[1])
        self._index.add(hashes)

    def search(self, queries: np.ndarray, k: int | None, radius: int | None = None) -> Matches:
        """Up to `k` rows within `radius` bits of each query. Earlier rows win ties."""
        if k is None:
            return range_search(self._index, padded(queries), radius)
        table = self._index.search(padded(queries), min(k, self._index.ntotal))
        return Matches.of_table(*table).within(radius)


def range_search(index: Any, queries: np.ndarray, radius: int | None) -> Matches:
    """All the rows of a binary Faiss index that are within `radius` bits of each query."""
    assert radius is not None, "one of k and radius must bound the search"
    starts, distance, match = index.range_search(queries, radius + 1)
    query = np.repeat(np.arange(len(queries)), np.diff(starts).astype(np.int64))
    return Matches.merged([Matches(query, match, distance.astype(np.int32))])


def padded(hashes: np.ndarray) -> np.ndarray:
    """The hashes at the next of `FAST_WIDTHS`."""
    width = hashes.shape[1]
    fast = min((fast for fast in FAST_WIDTHS if fast >= width), default=width)
    return hashes if fast == width else np.pad(hashes, ((0, 0), (0, fast - width)))


def hamming_distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The bits in which each row of `first` differs from the same row of `second`."""
    return _BITS_SET[first ^ second].sum(axis=1, dtype=np.int32)


def unpacked(hashes: np.ndarray, bits: int | None = None) -> np.ndarray:
    """The hashes as float32 zeros and ones, of shape `[rows, bits]`."""
    return np.unpackbits(hashes, axis=1, count=bits, bitorder="little").astype(np.float32)

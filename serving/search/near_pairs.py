"""Each hash's nearest others within a few bits, in time that grows about as the rows do."""

import faiss
import numpy as np

from .hamming import HammingIndex, padded
from .matches import Matches
from .progress import Progress

MAX_EXACT_ROWS = 20_000
"""Up to this many hashes, each is compared with every other."""
PASSES = 12
BLOCK_ROWS = 256

_NONE = np.iinfo(np.int64).max
_ROW_BITS = 40


def near_pairs(hashes: np.ndarray, k: int, radius: int, progress: Progress) -> Matches:
    """Pairs each hash with up to `k` others within `radius` bits.

    Among many, it sorts the hashes by several orders of their bytes, and compares those that then
    lie together (Charikar 2002). Two hashes that differ in few bits meet in nearly every case.
    """
    if len(hashes) < 2:
        return Matches.merged([])
    if len(hashes) <= MAX_EXACT_ROWS:
        found = HammingIndex(hashes).search(hashes, k + 1, radius)
        return found.take(found.match != found.query).first(k)

    k, generator, wide = min(k, BLOCK_ROWS - 1), np.random.default_rng(0), padded(hashes)
    best = np.full((len(hashes), k), _NONE)  # The distance and the other row, in one number.
    for done in range(PASSES):
        progress(f"Comparing near hashes: pass {done + 1} of {PASSES}")
        order = np.argsort(_sort_key(hashes, done, generator), kind="stable")
        # The blocks start elsewhere in each pass, so that no border always parts a pair.
        for block in np.split(
            order, range(1 + done * BLOCK_ROWS // PASSES, len(order), BLOCK_ROWS)
        ):
            _compare(np.sort(block), wide, radius, best)
    query, rank = np.nonzero(best != _NONE)
    distance, match = np.divmod(best[query, rank], 2**_ROW_BITS)
    return Matches(query, match, distance.astype(np.int32))


def _sort_key(hashes: np.ndarray, turn: int, generator: np.random.Generator) -> np.ndarray:
    """Eight bytes of each hash, drawn at random but for the first, which they take in turn."""
    width = hashes.shape[1]
    chosen = (turn + np.append(0, 1 + generator.permutation(width - 1))) % width
    return hashes.take(np.resize(chosen, 8), axis=1).view(">u8")[:, 0].astype(np.uint64)


def _compare(block: np.ndarray, hashes: np.ndarray, radius: int, best: np.ndarray) -> None:
    """Brings `best` up to date with the near pairs among the rows `block`."""
    k, own = best.shape[1], hashes[block]
    distance, other = faiss.knn_hamming(own, own, min(k + 1, len(block)))
    is_near = (distance <= radius) & (block[other] != block[:, None])
    if (changed := is_near.any(axis=1)).any():
        found = np.where(is_near, distance.astype(np.int64) << _ROW_BITS | block[other], _NONE)
        both = np.sort(np.hstack([best[block[changed]], found[changed]]))
        both[:, 1:][both[:, 1:] == both[:, :-1]] = _NONE
        best[block[changed]] = np.sort(both)[:, :k]

"""Search among a million random hashes, beside bare Faiss.

python benchmarks/hash_search.py

diabolo's side is all that `diabolo search` does between hashing the queries and writing the file.
"""

import time

import faiss
import numpy as np

from diabolo.readers import Batch
from diabolo.serving.neighbours import Neighbours, Wanted

ROWS, QUERIES, K, ROUNDS = 1_000_000, 1000, 10, 3


def timed(function):
    start = time.perf_counter()
    result = function()
    return time.perf_counter() - start, result


def compare(bits):
    generator = np.random.default_rng(0)
    hashes = generator.integers(256, size=(ROWS, bits // 8), dtype=np.uint8)
    queries = generator.integers(256, size=(QUERIES, bits // 8), dtype=np.uint8)
    bare = faiss.IndexBinaryFlat(bits)
    bare.add(hashes)
    ours = Neighbours(Batch({"hash": hashes}))
    seconds = []
    for _ in range(ROUNDS):
        theirs, (distances, _) = timed(lambda: bare.search(queries, K))
        mine, results = timed(lambda: list(ours.of(Batch({"hash": queries}), Wanted(K))))
        found = np.concatenate([result.columns["distance"] for result in results])
        assert np.array_equal(found, distances.ravel())
        seconds.append((theirs, mine))
    return np.median(seconds, axis=0)


if __name__ == "__main__":
    print("| bits | Faiss, s | diabolo, s | ratio |\n| --- | --- | --- | --- |")
    for bits in (24, 32, 64, 256):
        theirs, mine = compare(bits)
        print(f"| {bits} | {theirs:.2f} | {mine:.2f} | {mine / theirs:.2f} |")

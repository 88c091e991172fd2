"""What `search --duplicates` finds among real rows with planted copies, and how its time grows.

usage: python -m benchmarks.duplicates DATA

The hashes are ITQ's, so that no model has to be trained.
"""

import argparse
import gzip
import time
from pathlib import Path

import faiss
import numpy as np

from diabolo.serving.search.duplicates import near_copies
from diabolo.serving.search.near_pairs import near_pairs
from diabolo.serving.search.progress import silent

from .support.sentence_like import vectors

PLANTED, NOISE = 500, 0.05


def itq_hashes(rows, bits):
    itq = faiss.index_factory(rows.shape[1], f"ITQ{bits},LSH")
    itq.train(rows[:10_000])
    return itq.sa_encode(rows)


def with_near_copies(rows):
    """The distinct rows, and then noisy copies of the first `PLANTED` of them."""
    generator = np.random.default_rng(0)
    rows = generator.permutation(np.unique(rows, axis=0))
    noise = generator.normal(size=rows[:PLANTED].shape) * NOISE * rows.var(axis=0).mean() ** 0.5
    return np.vstack([rows, rows[:PLANTED] + noise]).astype(np.float32)


def quality(data):
    pixels = gzip.decompress((data / "mnist/train-images-idx3-ubyte.gz").read_bytes())
    sets = {
        "MNIST": np.frombuffer(pixels, np.uint8, offset=16).reshape(-1, 784),
        "sentence vectors": np.load(data / "vectors/reuters_minilm.npy").astype(np.float32),
        "made-up vectors": vectors(100_000, seed=1),
    }
    print("| data | rows | bits | near copies found | other pairs |\n" + "| --- " * 5 + "|")
    for name, rows in sets.items():
        rows = with_near_copies(rows)
        for bits in (64, 256):
            found = near_copies(itq_hashes(rows, bits), bits, silent)
            pairs = found.take(found.query < found.match)
            planted = (pairs.match - pairs.query == len(rows) - PLANTED).sum()
            print(f"| {name} | {len(rows):,} | {bits} | {planted} | {len(pairs.query) - planted} |")


def growth():
    hashes = itq_hashes(vectors(1_000_000, seed=1), 128)
    flips = np.repeat([4, 8, 16], PLANTED)
    shuffled = np.random.default_rng(0).random((len(flips), 128)).argsort()
    planted = hashes[: len(flips)] ^ np.packbits(shuffled < flips[:, None], axis=1)
    for count in (100_000, 1_000_000):
        began = time.process_time()
        found = near_pairs(np.vstack([hashes[:count], planted]), 10, flips.max(), silent)
        print(f"{count:,} different rows take {time.process_time() - began:.1f} CPU seconds.")
        met = flips[found.query[(found.match == found.query + count) & (found.query < len(flips))]]
        for bits in np.unique(flips):
            print(f"  Of {PLANTED} pairs {bits} bits apart, {(met == bits).sum()} are found.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.duplicates")
    parser.add_argument("data", type=Path, help="the folder of data sets")
    quality(parser.parse_args().data)
    growth()

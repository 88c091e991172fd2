"""Search among ten million rows, beside an exact scan by Faiss.

usage: python -m benchmarks.large_index FOLDER [--rows N] [--bits B]

FOLDER keeps the hashes and the index, so a second run only takes the times. The hashes are ITQ's
and the decoder is a least-squares fit, so that no model has to be trained. All that follows the
hashing of a query is the product's own code. Searches are timed on one thread.
"""

import argparse
import time
from functools import partial
from pathlib import Path

import faiss
import numpy as np
import pyarrow as pa
from threadpoolctl import threadpool_limits

from diabolo.serving.search.hamming import unpacked
from diabolo.serving.search.matches import Matches
from diabolo.serving.search.record import SegmentRecord
from diabolo.serving.search.reranking import DecodingReranker
from diabolo.serving.search.store.rows import Rows
from diabolo.serving.search.store.segment import NewRows, Segment, write_segment

from .support.sentence_like import WIDTH, vectors

K, QUERIES, CHUNK = 10, 500, 20_000
SHORTLISTS = (100, 250, 500, 1000, 4000)


def make_rows(file, rows, bits):
    """Saves the rows' hashes, a decoder, the queries, and their true neighbours by cosine."""
    training, queries = vectors(CHUNK, seed=1), vectors(QUERIES, seed=2)
    itq = faiss.index_factory(WIDTH, f"ITQ{bits},LSH")
    itq.train(training)
    signs = np.c_[unpacked(itq.sa_encode(training), bits), np.ones(CHUNK)]
    decoder = np.float32(np.linalg.lstsq(signs, training, rcond=None)[0])
    hashes, nearest = [], faiss.ResultHeap(QUERIES, K)
    for start in range(0, rows, CHUNK):
        chunk = vectors(min(CHUNK, rows - start), seed=3 + start)
        hashes.append(itq.sa_encode(chunk))
        distances, matches = faiss.knn(queries, chunk, K)
        nearest.add_result(distances, matches + start)
    nearest.finalize()
    asked = {"queries": queries, "query_hashes": itq.sa_encode(queries), "truth": nearest.I}
    np.savez(file, hashes=np.concatenate(hashes), decoder=decoder, **asked)


def make_index(file, hashes):
    numbers = np.arange(len(hashes))
    digests = np.random.default_rng(0).integers(2**64, size=len(hashes), dtype=np.uint64)
    rows = NewRows(numbers, hashes, digests, {"id": pa.array(numbers)})
    began = time.process_time()
    record = write_segment(file.parent, [rows], 0, lambda words: None)
    print(f"The index took {time.process_time() - began:.0f} CPU seconds to build.")
    file.write_text(record.model_dump_json())


def timed(search, batch, count):
    """The best of three rates, in queries for each CPU second, and the matches."""
    seconds = []
    for _ in range(3):
        began = time.process_time()
        found = [search(slice(start, start + batch)) for start in range(0, count, batch)]
        seconds.append(time.process_time() - began)
    return count / min(seconds), np.concatenate(found)


def report(data, rows, bits):
    hashes, decoder, truth = data["query_hashes"], data["decoder"], data["truth"]
    # The decoded rows span few dimensions, so queries are projected there, as the model does it.
    basis = np.linalg.qr(decoder.T)[0]
    points, decoder = data["queries"] @ basis, decoder @ basis
    reranker = DecodingReranker(lambda codes: codes @ decoder[:-1] + decoder[-1])
    scan = faiss.IndexBinaryFlat(bits)
    scan.add(data["hashes"])

    def scanned(part, k):
        return Matches.of_table(*scan.search(hashes[part], k))

    def listed(part, k):
        return rows.search(hashes[part], k, radius=None, exact=False)

    def search(nearest, shortlist, part):
        found = nearest(part, shortlist or K)
        if shortlist:
            found = reranker.reranked(rows, points[part], found, K)[0]
        return found.match.reshape(-1, K)

    def recall(found):
        return (found[:, :, None] == truth[:, None]).any(axis=1).mean()

    print("| search | by | recall 10@10 | queries a second, in a batch | one at a time |")
    print("| --- " * 5 + "|")
    for name, shortlist in [("hashes", None), ("re-ranked", reranker.shortlist(K))]:
        for method, nearest in [("exact scan of the hashes", scanned), ("diabolo", listed)]:
            together, found = timed(partial(search, nearest, shortlist), QUERIES, QUERIES)
            alone, _ = timed(partial(search, nearest, shortlist), 1, 50)
            print(f"| {name} | {method} | {recall(found):.3f} | {together:,.0f} | {alone:,.0f} |")
    faiss.cvar.distance_compute_blas_threshold = 1  # Or so few queries would get a slower loop.
    began, best = time.process_time(), faiss.ResultHeap(QUERIES, K)
    for start in range(0, scan.ntotal, CHUNK):
        decoded = reranker.points(unpacked(data["hashes"][start : start + CHUNK], bits))
        distances, matches = faiss.knn(points, decoded, K)
        best.add_result(distances, matches + start)
    rate = QUERIES / (time.process_time() - began)
    print(f"| re-ranked | decoding every row | {recall(best.I):.3f} | {rate:,.0f} | |")
    longest = scanned(slice(None), SHORTLISTS[-1])
    for size in SHORTLISTS:
        found = search(lambda _, k: longest.first(k), size, slice(None))
        print(f"Re-ranking the {size:,} nearest hashes gives a recall of {recall(found):.3f}.")


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.large_index")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--bits", type=int, default=128)
    arguments = parser.parse_args()
    folder = arguments.folder / f"{arguments.rows}-rows-{arguments.bits}-bits"
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / "rows.npz").exists():
        make_rows(folder / "rows.npz", arguments.rows, arguments.bits)
    data = dict(np.load(folder / "rows.npz"))
    if not (folder / "segment.json").exists():
        make_index(folder / "segment.json", data["hashes"])

    record = SegmentRecord.model_validate_json((folder / "segment.json").read_text())
    size = sum(file.stat().st_size for file in (folder / record.name).iterdir())
    plain = data["hashes"].nbytes + 16 * record.stored
    print(f"It has {size:,} bytes: {size / plain:.2f} times its hashes, digests and 8-byte ids.")
    print(f"A query scans {record.probes or 'all the'} lists.")
    segment = Segment(folder / record.name, record)
    with threadpool_limits(1):
        report(data, Rows([segment], [np.empty(0, int)], arguments.bits), arguments.bits)


if __name__ == "__main__":
    main()

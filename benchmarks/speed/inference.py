"""Using a pushed model: through the command, Python, gRPC and REST, and searching its hashes."""

import json
import sys
import timeit

import faiss
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from sklearn.datasets import load_breast_cancer

from diabolo import pipeline, readers
from diabolo.serving import Client, load
from diabolo.serving.local import LocalVersion
from diabolo.serving.search.hamming import HammingIndex

from ..support.harness import DIABOLO, ROOT, Row, timed
from ..support.mnist import mnist_files, pixels
from ..support.serving_load import calling, calls_a_second, over_grpc, over_rest, serving, started
from .growth import TENFOLD

PEERS = ROOT / "benchmarks/peers"
MANY_ROWS = 1_000_000
BATCH_ROWS = 1024
SECONDS_A_LOAD = 1
BRIEFLY = {"epochs": 1, "force": True}
CHECK_AND_READ = """
import sys, time
from diabolo.readers import describe, read
from diabolo.schemas.data_options import DataOptions
start = time.process_time()
sum(map(len, read(sys.argv[1], describe(DataOptions(data=sys.argv[1])))))
print(time.process_time() - start)
"""


def write_table(path, rows):
    """Ten decimals, four integers and five categories."""
    random, words = np.random.default_rng(0), pa.array(["red", "green", "blue", "NA"])
    columns = {f"decimal_{n}": random.normal(size=rows).round(4) for n in range(10)}
    columns |= {f"integer_{n}": random.integers(0, 500, rows) for n in range(4)}
    columns |= {f"word_{n}": words.take(random.integers(0, 4, rows)) for n in range(5)}
    pyarrow.csv.write_csv(pa.table(columns), path)
    return path


def best_of_three(work):
    return min(timeit.repeat(work, number=1, repeat=3))


def encode_a_file(data, scratch):
    small = write_table(scratch / "small.csv", 2000)
    large = write_table(scratch / "large.csv", MANY_ROWS)
    pipeline.run(small, workspace=scratch, code_size=8, **BRIEFLY)

    def encode(path):
        return timed(DIABOLO, "encode", path, "-o", scratch / "codes.npy", "-w", scratch)

    few, ours = encode(small), encode(large)
    yield Row("diabolo encode, 2,000 CSV rows", "s", few.seconds, {}, megabytes=few.megabytes)
    peer = timed(sys.executable, PEERS / "keras_encode.py", small, large, scratch / "peer.npy")
    took = json.loads(peer.output)
    tuned = peer.seconds - took["a tenth by default"]
    by_default = tuned - took["large batches"] + 10 * took["a tenth by default"]
    title = f"diabolo encode, {MANY_ROWS:,} CSV rows"
    for batch, seconds in {32: by_default, 4096: tuned}.items():
        peers = {f"pandas and Keras, batch {batch:,}, in {peer.megabytes:,.0f} MB": seconds}
        yield Row(title, "s", ours.seconds, peers, megabytes=ours.megabytes)

    dataset = LocalVersion(scratch / "serving/model/1").manifest.dataset
    reading = best_of_three(lambda: sum(map(len, readers.read(str(large), dataset))))
    yield Row(
        "reading those rows", "s", reading, {"pandas": best_of_three(lambda: pd.read_csv(large))}
    )


def kinds_of_data(data, scratch):
    """By the model's name: its data, and the options of its run."""
    load_breast_cancer(as_frame=True).data.to_csv(scratch / "table.csv", index=False)
    np.save(scratch / "images.npy", pixels(mnist_files(data)[1])[:BATCH_ROWS])
    stories = pd.read_json(data / "text/reuters_r8.jsonl.gz", lines=True, nrows=BATCH_ROWS)
    stories[["text"]].to_csv(scratch / "text.csv", index=False)
    vowels = data / "sequences/japanese_vowels.csv.gz"
    return {
        "table": (scratch / "table.csv", {}),
        "image": (scratch / "images.npy", {"model": "conv", "code_size": 30}),
        "sequence": (vowels, {"model": "lstm", "sequence": "sequence_id", "label": "speaker"}),
        "text": (scratch / "text.csv", {}),
    }


def interfaces(data, scratch):
    kinds = kinds_of_data(data, scratch)
    for name, (path, options) in kinds.items():
        pipeline.run(path, workspace=scratch, name=name, **options, **BRIEFLY)
    plain_server = started(sys.executable, PEERS / "plain_server.py", scratch / "serving")
    with serving(scratch) as ours, plain_server as plain:
        for name, (path, _) in kinds.items():
            version = LocalVersion(scratch / "serving" / name / "1")
            batch = next(iter(version.batches(path)))
            yield from single_rows(name, batch.take(np.arange(1)).tensors, ours, plain)
            many = batch.take(np.arange(BATCH_ROWS) % len(batch)).tensors
            yield from batches(name, scratch, ours, version, "encode", many, many)


def single_rows(name, row, ours, plain):
    for clients in (1, 32):
        peers = {"plain gRPC": calls_a_second(over_grpc(plain, name, row), clients, SECONDS_A_LOAD)}
        for way, connect in {"gRPC": over_grpc, "REST": over_rest}.items():
            rate = calls_a_second(connect(ours, name, row), clients, SECONDS_A_LOAD)
            title = f"{name}, {way}, single rows, {clients} at once"
            yield Row(title, "rows/s", rate, peers, more_is_better=True)


def batches(case, workspace, addresses, version, signature, tensors, given):
    """Through each interface, beside the bare model. `given` is what Python's method takes."""
    name = version.name
    with load(workspace, name) as local, Client(addresses["grpc"], name) as client:
        connections = {
            "the bare SavedModel": calling(version.saved_model.predict, signature, tensors),
            "load": calling(getattr(local, signature), given),
            "Client": calling(getattr(client, signature), given),
            "gRPC": over_grpc(addresses, name, tensors, signature),
            "REST": over_rest(addresses, name, tensors, signature),
        }
        (peer, bound), *rates = (
            (way, BATCH_ROWS * calls_a_second(connection, 1, SECONDS_A_LOAD))
            for way, connection in connections.items()
        )
    for way, rate in rates:
        title = f"{case}, {way}, {BATCH_ROWS:,} rows a call"
        yield Row(title, "rows/s", rate, {peer: bound}, more_is_better=True)


def reading_growth(data, scratch):
    """Checking a file and then reading it to score, at a usual size and at ten times that."""

    def cost(write, name, **sizes):
        done = timed(sys.executable, "-c", CHECK_AND_READ, write(scratch / name, **sizes))
        return float(done.output), done.megabytes

    for write, larger in TENFOLD.items():
        seconds, megabytes = cost(write, write.__name__)
        peers = {f"usual size, in {megabytes:,.0f} MB": seconds}
        for direction, size in larger.items():
            seconds, megabytes = cost(write, direction, **{direction: size})
            title = f"reading, {write.__name__}, {direction} {size:,}"
            yield Row(title, "CPU s", seconds, peers, megabytes=megabytes)


def hash_search(data, scratch):
    """The search itself, once the queries are hashed."""
    for bits in (24, 64):
        yield _search_among_random_hashes(bits)


def _search_among_random_hashes(bits, queries=1000, k=10):
    hashes = np.random.default_rng(0).integers(0, 256, (MANY_ROWS + queries, bits // 8), np.uint8)
    bare = faiss.IndexBinaryFlat(bits)
    bare.add(hashes[queries:])
    index = HammingIndex(hashes[queries:])
    ours = best_of_three(lambda: index.search(hashes[:queries], k))
    theirs = best_of_three(lambda: bare.search(hashes[:queries], k))
    return Row(f"search, {queries:,} queries of {bits} bits", "s", ours, {"bare Faiss": theirs})


CASES = [encode_a_file, interfaces, reading_growth, hash_search]

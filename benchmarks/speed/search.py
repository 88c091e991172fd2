"""A re-ranked search through each interface, from the query's own numbers to its matches."""

import json
import urllib.request

import faiss
import numpy as np

from diabolo import pipeline
from diabolo.models.comparison.quantizers import QUANTIZERS
from diabolo.serving import Client, Index

from ..support import sentence_like
from ..support.harness import DIABOLO, Row, timed
from ..support.serving_load import calling, calls_a_second, serving

ROWS, TRAINING_ROWS, BITS, K = 100_000, 10_000, 128, 10
SECONDS = 2


def search_interfaces(data, scratch):
    vectors, queries = sentence_like.vectors(ROWS, seed=1), sentence_like.vectors(1000, seed=2)
    np.save(scratch / "vectors.npy", vectors)
    np.save(scratch / "queries.npy", queries)
    pipeline.run(vectors[:TRAINING_ROWS], goal="hash", bits=BITS, workspace=scratch)
    rival = QUANTIZERS["opq"].fit(vectors, BITS, faiss.METRIC_INNER_PRODUCT)
    rival.add(vectors)

    search = "search", scratch / "queries.npy", "--rerank", "-o", scratch / "matches.npy"
    for command in (("index", scratch / "vectors.npy"), search):
        done = timed(DIABOLO, *command, "-w", scratch)
        yield Row(f"diabolo {command[0]}", "s", done.seconds, {}, megabytes=done.megabytes)

    index = Index(scratch)
    with serving(scratch) as addresses, Client(addresses["grpc"]) as client:
        url = f"http://{addresses['rest']}/v1/models/model:search"
        for count in (1, 256):
            x = queries[:count]
            body = json.dumps({"instances": x.tolist(), "k": K, "rerank": True}).encode()
            ways = {
                "Index": lambda x=x: index.search(x, K, rerank=True),
                "Client, over gRPC": lambda x=x: client.search(x, K, rerank=True),
                "REST": lambda body=body: urllib.request.urlopen(url, body).read(),
            }
            peers = {"OPQ": count * calls_a_second(calling(rival.search, x, K), 1, SECONDS)}
            for name, call in ways.items():
                rate = count * calls_a_second(calling(call), 1, SECONDS)
                yield Row(f"{name}, {count} a call", "queries/s", rate, peers, more_is_better=True)


CASES = [search_interfaces]

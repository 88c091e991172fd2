"""`--match topics` through the whole pipeline, beside Faiss's ITQ.

The pipeline is given no labels, and must pass its gate. Queries that it never saw are then ranked
against all the rows that it was given. A match has the query's label, and ties fall in row order.
"""

import gzip

import faiss
import numpy as np
import pandas as pd
from PIL import Image
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer

from diabolo import pipeline, serving

from ..support.harness import Row
from ..support.mnist import mnist_files, pixels

QUERIES = 2000
TOP = 100


def hash_mnist(data, scratch):
    known, queries = map(pixels, mnist_files(data))
    labels, query_labels = (digits(data, split) for split in ("train", "t10k"))
    for bits in (16, 32, 64):
        yield on_images("MNIST", bits, known, labels, queries[:QUERIES], query_labels, scratch)


def hash_cifar(data, scratch):
    """No default was chosen on this set. Every fifth picture is a query."""
    paths = sorted((data / "images/cifar10").glob("*/*.jpg"))
    order = np.random.default_rng(0).permutation(len(paths))
    images = np.stack([Image.open(path).convert("RGB") for path in paths])[order]
    labels = np.array([path.parent.name for path in paths])[order]
    asks = np.arange(len(paths)) % 5 == 0
    splits = images[~asks], labels[~asks], images[asks], labels[asks]
    yield on_images("CIFAR-10 (held out)", 32, *splits, scratch)


def hash_reuters(data, scratch, bits=32):
    stories = pd.read_json(data / "text/reuters_r8.jsonl.gz", lines=True)
    known, queries = (stories[stories.split == split] for split in ("train", "test"))
    words = TfidfVectorizer(max_features=5000, sublinear_tf=True, dtype=np.float32)
    bags = words.fit_transform(known.text), words.transform(queries.text)
    # Faiss would first form the covariance of all the words, which takes minutes.
    topics = TruncatedSVD(4 * bits, random_state=0).fit(bags[0])
    likeness = {
        "diabolo": agreements(*our_hashes(known[["text"]], queries[["text"]], bits, scratch)),
        "exact TF-IDF": (bags[1] @ bags[0].T).toarray(),
        "Faiss ITQ": agreements(*itq_hashes(*map(topics.transform, bags), bits)),
    }
    ranks = {
        name: list(ranks_of_matches(rows, known.label.to_numpy(), queries.label))
        for name, rows in likeness.items()
    }
    for unit, figure in ((f"precision at {TOP}", precision), ("mAP", average_precision)):
        peers = {name: np.mean(list(map(figure, each))) for name, each in ranks.items()}
        yield Row(f"hash, Reuters R8, {bits} bits", unit, peers.pop("diabolo"), peers, True)


def on_images(name, bits, known, labels, queries, query_labels, scratch):
    def mean_average_precision(hashes):
        ranks = ranks_of_matches(agreements(*hashes), labels, query_labels[: len(queries)])
        return np.mean(list(map(average_precision, ranks)))

    flat = (images.reshape(len(images), -1) / np.float32(255) for images in (known, queries))
    peers = {"Faiss ITQ": mean_average_precision(itq_hashes(*flat, bits))}
    ours = mean_average_precision(our_hashes(known, queries, bits, scratch))
    return Row(f"hash, {name}, {bits} bits", "mAP", ours, peers, more_is_better=True)


def our_hashes(known, queries, bits, workspace):
    result = pipeline.run(known, goal="hash", match="topics", bits=bits, workspace=workspace)
    if not result.blessed:
        raise RuntimeError(f"The gate refused the model: {result.verdict.refusals}")
    with serving.load(workspace) as model:
        return model.hash(known), model.hash(queries)


def itq_hashes(known, queries, bits):
    index = faiss.index_factory(known.shape[1], f"ITQ{bits},LSH")
    index.train(known)
    return index.sa_encode(known), index.sa_encode(queries)


def agreements(known, queries):
    """For each query, how many more of its bits agree with each known row's than differ."""
    known, queries = (np.unpackbits(h, axis=1) * np.float32(2) - 1 for h in (known, queries))
    return ((known @ query).astype(np.int16) for query in queries)


def ranks_of_matches(likeness, labels, query_labels):
    for row, label in zip(likeness, query_labels, strict=True):
        yield 1 + np.flatnonzero((labels == label)[np.argsort(-row, kind="stable")])


def average_precision(ranks):
    return np.mean(np.arange(1, len(ranks) + 1) / ranks)


def precision(ranks):
    return np.sum(ranks <= TOP) / TOP


def digits(data, split):
    content = gzip.decompress((data / f"mnist/{split}-labels-idx1-ubyte.gz").read_bytes())
    return np.frombuffer(content, np.uint8, offset=8)


CASES = [hash_mnist, hash_reuters, hash_cifar]

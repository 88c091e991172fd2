"""`--goal hash` through the whole pipeline and its index, beside Faiss's compressed indexes.

Queries that nothing was fitted on seek their ten nearest among the rows that were indexed. The
truth is worked out here from the rows as a user would scale them, and not by the product.
"""

import tempfile
import time
from pathlib import Path

import faiss
import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer

from diabolo import pipeline
from diabolo.models.comparison.quantizers import QUANTIZERS, model_bytes
from diabolo.serving import Index

from ..support import sentence_like
from ..support.harness import Row
from ..support.mnist import mnist_files, pixels

QUERIES, K = 1000, 10


def neighbours_of_sentences(data, scratch):
    vectors = np.load(data / "vectors/reuters_minilm.npy").astype(np.float32)
    for bits in (128, 256):
        yield from compared("sentence vectors", vectors, vectors, bits, faiss.METRIC_INNER_PRODUCT)


def neighbours_of_mnist(data, scratch):
    known, queries = map(pixels, mnist_files(data))
    images = np.concatenate([known, queries[:QUERIES]])
    yield from compared("MNIST", images, images.reshape(len(images), -1) / np.float32(255), 128)


def neighbours_of_tables(data, scratch):
    """No default was chosen on these."""
    for name in ("adult", "air"):
        table = pd.read_csv(data / f"cells/{name}.csv.gz").drop_duplicates()
        table = table.sample(frac=1, random_state=0, ignore_index=True)
        numbers = table.select_dtypes("number")
        scaled = table.assign(**(numbers - numbers.mean()) / numbers.std())
        yield from compared(name, table, pd.get_dummies(scaled).to_numpy(np.float32), 64)


def neighbours_of_made_up_vectors(data, scratch):
    """No default was chosen on these."""
    vectors = sentence_like.vectors(100_000 + QUERIES, seed=1)
    for bits in (128, 256):
        yield from compared("made-up vectors", vectors, vectors, bits, faiss.METRIC_INNER_PRODUCT)


def first_words(data, scratch, bits=256):
    """How often a story's first eight words find it among the first ten."""
    stories = pd.read_json(data / "text/reuters_r8.jsonl.gz", lines=True)[["text"]]
    stories = stories.drop_duplicates(ignore_index=True)
    chosen = stories.sample(QUERIES, random_state=0)
    queries = pd.DataFrame({"text": chosen.text.str.split().str[:8].str.join(" ")})

    def share_found(found):
        return (found == chosen.index.to_numpy()[:, None]).any(axis=1).mean()

    words = TfidfVectorizer(sublinear_tf=True)
    known = words.fit_transform(stories.text)
    likeness = (words.transform(queries.text) @ known.T).toarray()
    peers = {"TF-IDF": share_found(np.argsort(-likeness, axis=1)[:, :K])}
    index = indexed(stories, bits, scratch)
    for unit, rerank in (("by bits", False), ("re-ranked", True)):
        ours = share_found(found_by(index, queries, rerank))
        yield Row(f"first eight words, Reuters R8, {bits} bits", unit, ours, peers, True)


def compared(name, given, points, bits, metric=faiss.METRIC_L2):
    """The pipeline takes `given`, and Faiss takes `points`. The last rows are the queries."""
    base, queries = points[:-QUERIES], points[-QUERIES:]
    tenth = faiss.knn(queries, base, K)[0][:, -1:]

    def recall(found):
        """A row that ties with the tenth nearest counts."""
        return np.mean(np.square(base[found] - queries[:, None]).sum(axis=2) <= tenth + 1e-5)

    by_bits, reranked, kilobytes, seconds = {}, {}, {}, {}
    for quantizer in QUANTIZERS.values():
        if quantizer.compares_bits and bits > base.shape[1]:
            continue
        began = time.perf_counter()
        rival = quantizer.fit(base, bits, metric)
        rival.add(base)
        title = f"{quantizer.title} ({rival.sa_code_size()} bytes)"
        seconds[title], kilobytes[title] = time.perf_counter() - began, model_bytes(rival) / 1000
        figures = by_bits if quantizer.compares_bits else reranked
        figures[title] = recall(rival.search(queries, K)[1])
        if metric == faiss.METRIC_INNER_PRODUCT and not quantizer.compares_bits:
            decoded = rival.reconstruct_n(0, len(base))
            faiss.normalize_L2(decoded)
            figures[f"{title} at unit length"] = recall(faiss.knn(queries, decoded, K)[1])

    case = f"{name}, {len(base):,} rows, {bits} bits"
    with tempfile.TemporaryDirectory() as workspace:
        began = time.perf_counter()
        index = indexed(given[:-QUERIES], bits, workspace)
        yield Row(case, "seconds to fit and index", time.perf_counter() - began, seconds)
        for unit, peers in (("recall by bits", by_bits), ("recall re-ranked", reranked)):
            found = found_by(index, given[-QUERIES:], rerank=peers is reranked)
            yield Row(case, unit, recall(found), peers, True)
        files = Path(workspace, "serving").rglob("*")
        size = sum(path.stat().st_size for path in files if path.is_file())
        yield Row(case, "kB of model", size / 1000, kilobytes)


def indexed(rows, bits, workspace):
    result = pipeline.run(rows, goal="hash", bits=bits, workspace=workspace)
    if not result.blessed:
        raise RuntimeError(f"The gate refused the model: {result.verdict.refusals}")
    return Index.build(rows, workspace)


def found_by(index, queries, rerank):
    """[queries, K], with -1 where there is no match."""
    matches, found = index.search(queries, K, rerank=rerank), np.full((len(queries), K), -1)
    found[matches["query"], matches["rank"] - 1] = matches["match"]
    return found


CASES = [
    neighbours_of_sentences,
    neighbours_of_mnist,
    neighbours_of_tables,
    neighbours_of_made_up_vectors,
    first_words,
]

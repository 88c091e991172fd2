"""How well `--goal hash` finds rows of a query's class, beside Faiss's ITQ. No label is trained on.

usage: hashing.py DATA_FOLDER {mnist,r8} [--bits B] [--hidden 256,128] [--epochs N]

The folder holds mnist/*-ubyte.gz (LeCun, Cortes and Burges) and text/reuters_r8.jsonl.gz (Lewis;
Cardoso-Cachopo). The first 2,000 test rows are queries against the training rows, and ties fall in
those rows' order. The model is trained in this process. Text is scikit-learn's TF-IDF, set as the
pipeline's is.
"""

import argparse
import gzip
from pathlib import Path

import faiss
import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer

from diabolo.models import train
from diabolo.models.baselines import fit_pca
from diabolo.models.heads.fitted import in_batches
from diabolo.models.rows import Rows
from diabolo.schemas.blocks import Block
from diabolo.schemas.model_options import ModelOptions

QUERIES = 2000


def mnist(folder):
    def read(name, header):
        data = gzip.decompress((folder / "mnist" / f"{name}-ubyte.gz").read_bytes())
        return np.frombuffer(data, np.uint8, offset=header)

    yield Block(name="x", kind="image", shape=(28, 28, 1))
    for part in ("train", "t10k"):
        yield read(f"{part}-images-idx3", 16).reshape(-1, 784) / np.float32(255)
        yield read(f"{part}-labels-idx1", 8)


def r8(folder):
    stories = pd.read_json(folder / "text" / "reuters_r8.jsonl.gz", lines=True)
    known, labels = stories.split == "train", pd.factorize(stories.label)[0]
    words = TfidfVectorizer(max_features=5000, sublinear_tf=True, dtype=np.float32)
    x = words.fit(stories.text[known]).transform(stories.text).toarray()
    yield Block(name="x", kind="text", shape=x.shape[1:])
    yield from (x[known], labels[known], x[~known], labels[~known])


def ours(block, x, options):
    shuffled = np.random.default_rng(0).permutation(x)
    validation, training = map(Rows.of, np.split(shuffled, [len(x) // 10]))
    model = train(options, [block], training, validation, fit_pca(training, 64)).autoencoder
    return lambda rows: in_batches(model.encode, rows) > 0


def itq(x, bits):
    # Faiss would form the full covariance, which takes minutes on text.
    pca = fit_pca(Rows.of(x), 2 * bits)
    index = faiss.index_factory(2 * bits, f"ITQ{bits},LSH")
    index.train(pca.encode(x))
    return lambda rows: np.unpackbits(index.sa_encode(pca.encode(rows)), axis=1)


def retrieval(known, labels, queries, query_labels):
    """Mean average precision over the full ranking, and precision at 100."""
    known, queries = (2 * bits.astype(np.float32) - 1 for bits in (known, queries))
    figures = []
    for query, label in zip(queries, query_labels, strict=True):
        ranking = np.argsort(-(known @ query).astype(np.int16), kind="stable")
        ranks = 1 + np.flatnonzero(labels[ranking] == label)
        figures.append((np.mean(np.arange(1, len(ranks) + 1) / ranks), np.sum(ranks <= 100) / 100))
    return np.mean(figures, axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("data", choices=["mnist", "r8"])
    parser.add_argument("--bits", type=int, default=32)
    parser.add_argument("--hidden")
    parser.add_argument("--epochs", type=int)
    given = parser.parse_args()
    block, x, labels, queries, query_labels = {"mnist": mnist, "r8": r8}[given.data](given.folder)
    body = {"hidden": given.hidden} if given.hidden else {}
    options = ModelOptions(goal="hash", bits=given.bits, epochs=given.epochs, body=body)
    for name, bits_of in [("diabolo", ours(block, x, options)), ("ITQ", itq(x, given.bits))]:
        figures = retrieval(bits_of(x), labels, bits_of(queries[:QUERIES]), query_labels[:QUERIES])
        print("{}: mean average precision {:.3f}, precision at 100 {:.3f}".format(name, *figures))


if __name__ == "__main__":
    main()

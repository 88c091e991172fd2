"""Faiss's ways to shrink a vector to a few bytes, as rivals to a hash."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import faiss
import numpy as np

MAX_ROWS = 10_000
CENTROIDS = 256
"""In each codebook of one byte. Training needs at least as many rows."""
OPQ_TURNS = 8


class Quantizer(NamedTuple):
    """One of Faiss's compressed indexes."""

    title: str
    untrained: Callable[[int, int, int], faiss.Index]
    """Takes the rows' width, the bits for each row, and Faiss's metric."""
    compares_bits: bool = False
    """It searches by Hamming distance. The others score the query's own numbers."""
    min_rows: int = 1

    def fit(self, x: np.ndarray, bits: int, metric: int = faiss.METRIC_L2) -> faiss.Index:
        """An empty index, trained on complete rows [rows, width]."""
        if len(x) < self.min_rows:
            raise ValueError(f"it needs {self.min_rows} training rows")
        index = self.untrained(x.shape[1], bits, metric)
        index.train(x[:MAX_ROWS])
        return index


def _itq(width: int, bits: int, metric: int) -> faiss.Index:
    if bits > width:
        raise ValueError(f"it has at most one bit for each of the {width} numbers")
    return faiss.index_factory(width, f"ITQ{bits},LSH")


def _opq(width: int, bits: int, metric: int) -> faiss.Index:
    """Each byte gets a slice of up to 12 rotated numbers."""
    size = math.ceil(bits / 8)
    rotated = size * min(math.ceil(width / size), 12)
    index: Any = faiss.index_factory(width, f"OPQ{size}_{rotated},PQ{size}np", metric)
    rotation: Any = faiss.downcast_VectorTransform(index.chain.at(0))
    rotation.niter = OPQ_TURNS
    return index


def _residual(width: int, bits: int, metric: int) -> faiss.Index:
    """Greedy. A beam would take several times as long."""
    index: Any = faiss.index_factory(width, f"RQ{math.ceil(bits / 8)}x8", metric)
    index.rq.max_beam_size, index.rq.train_type = 1, faiss.ResidualQuantizer.Train_default
    return index


def _rabitq(width: int, bits: int, metric: int) -> faiss.Index:
    """It takes one bit for each number, so it gets that many principal components."""
    return faiss.index_factory(width, f"PCAR{min(bits, width)},RaBitQ")


QUANTIZERS = {
    "itq": Quantizer("Faiss's ITQ", _itq, compares_bits=True),
    "opq": Quantizer("Faiss's OPQ", _opq, min_rows=CENTROIDS),
    "rq": Quantizer("Faiss's residual quantizer", _residual, min_rows=CENTROIDS),
    "rabitq": Quantizer("Faiss's RaBitQ", _rabitq),
}


def model_bytes(index: faiss.Index) -> int:
    """The size of a trained index, less its rows' codes."""
    return len(faiss.serialize_index(index)) - index.ntotal * index.sa_code_size()

"""How well hashes find a row's true neighbours, or the rows of its class."""

import math

import numpy as np
from scipy import sparse

from .base import Predictor, Sample
from .distances import as_mask, filled, nearest
from .recall import SearchTask

ALWAYS_KEPT = 2
WALK = 1 / 3
"""Steps for each square root of the rows, so that a walk covers a like share of any sample."""
MIN_WALK = 8


def missed_neighbours(predictor: Predictor, sample: Sample) -> np.ndarray:
    """One minus each row's recall of its ten true neighbours, by Hamming distance."""
    search = sample.search or SearchTask.of(sample.x)
    return 1 - search.hash_recalls(predictor.predict(search.rows)["hash"])


def missed_matches(predictor: Predictor, sample: Sample) -> np.ndarray:
    """One minus average precision, with each row that has a match as a query against the rest."""
    matches = _same_label(sample.labels) if _is_labelled(sample) else _same_neighbourhood(sample.x)
    if not matches.any():
        return np.zeros(len(matches))
    return 1 - average_precisions(predictor.predict(sample.x)["hash"], matches)


def basis(sample: Sample) -> str:
    """Says whether labels or clusters define a row's matches."""
    kind = "with its label" if _is_labelled(sample) else "of its cluster, as there are no labels"
    return f"a row's matches are the test rows {kind}"


def average_precisions(hashes: np.ndarray, matches: np.ndarray) -> np.ndarray:
    """By Hamming distance. Rows at one distance are found together, so order breaks no tie."""
    signs = np.unpackbits(hashes, axis=1).astype(np.float32) * 2 - 1
    rows, bits = signs.shape
    hamming = ((bits - signs @ signs.T) / 2).astype(np.int64)
    cells = hamming + (bits + 1) * np.arange(rows)[:, None]

    def by_distance(chosen: np.ndarray) -> np.ndarray:
        return np.bincount(cells[chosen], minlength=rows * (bits + 1)).reshape(rows, -1)

    hits, found = by_distance(matches), by_distance(~np.eye(rows, dtype=bool))
    precisions = hits.cumsum(axis=1) / np.maximum(found.cumsum(axis=1), 1)
    queries = matches.any(axis=1)
    return (hits * precisions)[queries].sum(axis=1) / hits[queries].sum(axis=1)


def _is_labelled(sample: Sample) -> bool:
    return bool(np.ptp(sample.labels) and _same_label(sample.labels).any())


def _same_label(labels: np.ndarray) -> np.ndarray:
    return (labels[:, None] == labels) & (labels >= 0) & ~np.eye(len(labels), dtype=bool)


def _same_neighbourhood(x: np.ndarray) -> np.ndarray:
    """Where a random walk on the nearest-neighbour graph ends more often than by chance.

    It keeps to edges that are returned, and each row's shortest. The others lead through hubs,
    by which half of all rows would come to be a row's matches.
    """
    near = nearest(filled(x))
    edges = as_mask(near)
    edges = (edges & edges.T) | as_mask(near[:, :ALWAYS_KEPT])
    edges = edges | edges.T | np.eye(len(x), dtype=bool)
    degrees = edges.sum(axis=1).astype(np.float32)
    step = sparse.csr_array(edges / degrees[:, None])
    reach = np.eye(len(x), dtype=np.float32)
    for _ in range(max(math.ceil(WALK * math.sqrt(len(x))), MIN_WALK)):
        reach = step @ reach
    chance = degrees / degrees.sum()
    return (reach > 1.01 * chance) & ~np.eye(len(x), dtype=bool)

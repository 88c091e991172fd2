"""Measures of a code that need no decoder: trustworthiness, k-NN accuracy and clustering."""

import numpy as np
from sklearn.cluster import KMeans
from sklearn.manifold import trustworthiness as trust
from sklearn.metrics import adjusted_mutual_info_score
from sklearn.neighbors import KNeighborsClassifier

from ..rows import Chunk

NEIGHBOURS, VOTERS = 10, 5
MAX_CLUSTERS = 100


def trustworthiness(x: np.ndarray, codes: np.ndarray) -> float | None:
    """1 if every neighbour of a code is a neighbour of its row (Venna and Kaski 2001)."""
    neighbours = min(NEIGHBOURS, (len(x) - 1) // 2)
    return float(trust(x, codes, n_neighbors=neighbours)) if neighbours else None


def accuracy(training: Chunk, test: Chunk) -> float | None:
    """Of a vote among the nearest training codes."""
    training, test = _labelled(training), _labelled(test)
    if len(np.unique(training.labels)) < 2 or not len(test.x):
        return None
    voters = KNeighborsClassifier(min(VOTERS, len(training.x)))
    return float(voters.fit(*training).score(*test))


def clustering(test: Chunk) -> float | None:
    """The adjusted mutual information of the labels and k-means, with a cluster for each class."""
    codes, labels = _labelled(test)
    classes = len(np.unique(labels))
    if not 2 <= classes <= MAX_CLUSTERS:
        return None
    clusters = KMeans(classes, random_state=0).set_params(n_init=4).fit_predict(codes)
    return float(adjusted_mutual_info_score(labels, clusters))


def _labelled(rows: Chunk) -> Chunk:
    known = rows.labels >= 0
    return Chunk(rows.x[known], rows.labels[known])

"""Measures of what survives of the relations between rows."""

import numpy as np

from .base import Sample, Subject, if_finite
from .distances import as_mask, distances, filled, nearest


def stress(subject: Subject, sample: Sample) -> np.ndarray:
    """Kruskal's stress between input and code distances, at the codes' best overall scale."""
    x, code = filled(sample.x), subject.answer(sample.x)["code"]
    wanted, got = distances(x, x), distances(code, code)
    scale = (wanted * got).sum() / (np.square(got).sum() or 1)
    return np.square(wanted - scale * got).mean(axis=1) / (np.square(wanted).mean() or 1)


def lost_neighbours(subject: Subject, sample: Sample) -> np.ndarray:
    """The share of a code's nearest neighbours that were not the row's."""
    return _unrelated_share(subject, sample, as_mask(nearest(filled(sample.x))))


def mixed_classes(subject: Subject, sample: Sample) -> np.ndarray:
    """The share of a code's nearest neighbours that have another label."""
    return _unrelated_share(subject, sample, sample.labels[:, None] == sample.labels)


def similarity_error(subject: Subject, sample: Sample) -> np.ndarray:
    """The mean squared error of a row's inner products with all rows."""
    missing = np.isnan(sample.x)
    x = np.where(missing, 0, sample.x)
    rebuilt = np.where(missing, 0, subject.answer(sample.x)["reconstruction"])
    return np.square(x @ x.T - rebuilt @ rebuilt.T, dtype=np.float64).mean(axis=1)


def _unrelated_share(subject: Subject, sample: Sample, related: np.ndarray) -> np.ndarray:
    code = subject.answer(sample.x)["code"]
    unrelated = ~np.take_along_axis(related, nearest(code), axis=1)
    return if_finite(code, unrelated.sum(axis=1) / max(unrelated.shape[1], 1))

"""Measures made from the distances between rows: of a code, and of generated samples."""

import numpy as np

from .base import Predictor, Sample, if_finite
from .distances import as_mask, column_means, distances, filled, nearest


def sample_distance(predictor: Predictor, sample: Sample) -> np.ndarray:
    """The chamfer distance between the real rows and as many samples.

    From a real row to the nearest sample, it finds what the model never makes. From a sample to
    the nearest real row, it finds what the model should not make.
    """
    made = predictor.sample(np.arange(len(sample.x), dtype=np.int64))
    # A sequence's padding may be NaN. A sample that is nothing else stays a fault.
    padding = np.isnan(made) & ~np.isnan(made).all(axis=1, keepdims=True)
    apart = distances(filled(sample.x), np.where(padding, column_means(sample.x), made))
    return (apart.min(axis=1) + apart.min(axis=0)) / 2


def stress(predictor: Predictor, sample: Sample) -> np.ndarray:
    """Kruskal's stress between input and code distances, at the codes' best overall scale."""
    x, code = filled(sample.x), predictor.predict(sample.x)["code"]
    wanted, got = distances(x, x), distances(code, code)
    scale = (wanted * got).sum() / (np.square(got).sum() or 1)
    return np.square(wanted - scale * got).mean(axis=1) / (np.square(wanted).mean() or 1)


def lost_neighbours(predictor: Predictor, sample: Sample) -> np.ndarray:
    """The share of a code's nearest neighbours that were not the row's."""
    return _unrelated_share(predictor, sample, as_mask(nearest(filled(sample.x))))


def mixed_classes(predictor: Predictor, sample: Sample) -> np.ndarray:
    """The share of a code's nearest neighbours that have another label."""
    return _unrelated_share(predictor, sample, sample.labels[:, None] == sample.labels)


def similarity_error(predictor: Predictor, sample: Sample) -> np.ndarray:
    """The mean squared error of a row's inner products with all rows."""
    missing = np.isnan(sample.x)
    x = np.where(missing, 0, sample.x)
    rebuilt = np.where(missing, 0, predictor.predict(sample.x)["reconstruction"])
    return np.square(x @ x.T - rebuilt @ rebuilt.T, dtype=np.float64).mean(axis=1)


def _unrelated_share(predictor: Predictor, sample: Sample, related: np.ndarray) -> np.ndarray:
    code = predictor.predict(sample.x)["code"]
    unrelated = ~np.take_along_axis(related, nearest(code), axis=1)
    return if_finite(code, unrelated.sum(axis=1) / max(unrelated.shape[1], 1))

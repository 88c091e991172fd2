"""How like real rows a model's samples are."""

import numpy as np

from .base import Sample, Subject
from .distances import column_means, distances, filled


def sample_distance(subject: Subject, sample: Sample) -> np.ndarray:
    """The chamfer distance between the real rows and as many samples.

    From a real row to the nearest sample, it finds what the model never makes. From a sample to
    the nearest real row, it finds what the model should not make.
    """
    made = subject.sample(np.arange(len(sample.x), dtype=np.int64))
    # A sequence's padding may be NaN. A sample that is nothing else stays a fault.
    padding = np.isnan(made) & ~np.isnan(made).all(axis=1, keepdims=True)
    apart = distances(filled(sample.x), np.where(padding, column_means(sample.x), made))
    return (apart.min(axis=1) + apart.min(axis=0)) / 2

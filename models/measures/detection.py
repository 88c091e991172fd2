"""How well anomalies rank above normal rows."""

import numpy as np

from ...schemas.blocks import spans
from .base import Predictor, Sample, if_finite
from .distances import filled
from .reconstruction import squared_errors

MIN_MADE_UP = 120
"""Each of a few rows is changed in several ways, so that luck decides less."""
CHANGED_SHARE = 0.3
EXAGGERATION = 3
"""Standard deviations."""
MAX_ROWS_FOR_COVARIANCE = 256
MADE_UP = (
    "the anomalies are made up from the test rows, as no label marks real ones. "
    "Real ones may be easier or harder to find"
)


def basis(sample: Sample) -> str:
    """Says whether the anomalies are labelled or made up."""
    return basis_of(sample.labels)


def basis_of(labels: np.ndarray) -> str:
    """As `basis`, for the rows that have these labels."""
    count = np.count_nonzero(labels == 1)
    return f"the anomalies are {count:,} labelled test rows" if is_labelled(labels) else MADE_UP


def overlap_basis(sample: Sample) -> str:
    """Says so if the negative rows are made up."""
    return "" if _has_other_classes(sample) else MADE_UP


def missed_anomalies(predictor: Predictor, sample: Sample) -> np.ndarray:
    """On the labels when they are 0 (normal) and 1, else on made-up anomalies.

    A row without a label counts as normal, as most are.
    """
    scores = predictor.predict(sample.x)["score"]
    if is_labelled(sample.labels):
        return misranked_share(scores[sample.labels == 1], scores[sample.labels < 1])
    tries = max(MIN_MADE_UP // len(scores), 1)
    repeated = sample._replace(x=np.tile(sample.x, (tries, 1)))
    anomalies = made_up_anomalies(repeated)
    # Broken relations alone are just what PCA finds best, and real anomalies are of both kinds.
    if _is_continuous(sample).any():
        anomalies[2::3] = exaggerated(repeated)[2::3]
    return (
        misranked_share(predictor.predict(anomalies)["score"], scores)
        .reshape(tries, -1)
        .mean(axis=0)
    )


def overlap(predictor: Predictor, sample: Sample) -> np.ndarray:
    """Class 0 should come back better than the others, or than made-up rows if there are none."""

    def errors(x: np.ndarray) -> np.ndarray:
        return squared_errors(x, predictor.predict(x)["reconstruction"])

    positive, negative = sample.labels == 0, sample.labels > 0
    if _has_other_classes(sample):
        return misranked_share(errors(sample.x[negative]), errors(sample.x[positive]))
    return misranked_share(errors(made_up_anomalies(sample)), errors(sample.x))


def made_up_anomalies(sample: Sample) -> np.ndarray:
    """Each row with some cells taken from another row. Every other row's also get noise."""
    random = np.random.default_rng(0)
    x, complete = sample.x, filled(sample.x)
    draws = random.random(x.shape, np.float32)
    noise = random.standard_normal(x.shape, np.float32) * complete.std(axis=0)
    noise[::2] = 0
    for block, span in zip(sample.blocks, spans(sample.blocks), strict=True):
        if block.is_category:
            draws[:, span] = draws[:, span][:, :1]
    changed = draws <= np.maximum(CHANGED_SHARE, draws.min(axis=1, keepdims=True))
    donors = complete[random.permutation(len(x))]
    return np.where(changed & ~np.isnan(x), donors + noise * _is_continuous(sample), x)


def exaggerated(sample: Sample) -> np.ndarray:
    """Each row moved far out in a way that the data itself varies, so that it breaks no relation.

    Its direction is its own offset from the mean, multiplied by the covariance.
    """
    complete = filled(sample.x)
    offsets = (complete - complete.mean(axis=0)) * _is_continuous(sample)
    some = offsets[:MAX_ROWS_FOR_COVARIANCE]
    directions = (offsets @ some.T) @ some
    directions /= np.linalg.norm(directions, axis=1, keepdims=True).clip(1e-20)
    deviations = (directions @ some.T).std(axis=1, keepdims=True)
    return sample.x + EXAGGERATION * deviations * directions


def is_labelled(labels: np.ndarray) -> bool:
    """Whether they are 0 for normal rows and 1 for anomalies, with some of each."""
    return set(np.unique(labels)) - {-1} == {0, 1}


def _has_other_classes(sample: Sample) -> bool:
    return bool((sample.labels == 0).any() and (sample.labels > 0).any())


def _is_continuous(sample: Sample) -> np.ndarray:
    is_continuous = [block.is_continuous for block in sample.blocks]
    return np.repeat(is_continuous, [block.width for block in sample.blocks])


def misranked_share(anomalous: np.ndarray, normal: np.ndarray) -> np.ndarray:
    """For each anomaly, the share of normal rows that score higher. The mean is 1 - ROC-AUC."""
    ordered = np.sort(normal)
    below = (ordered.searchsorted(anomalous, "left") + ordered.searchsorted(anomalous, "right")) / 2
    return if_finite(np.concatenate([anomalous, normal]), 1 - below / len(normal))

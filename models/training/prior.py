"""After training: a variational code's mixture prior."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from keras import ops
from scipy.stats import norm

from ..autoencoder import Autoencoder
from ..backends import backend
from ..codes.variational import Variational
from ..core.clusters import MIN_CLUSTER_SIZE, is_original, rms_radius
from ..measures.distances import filled
from ..rows import Rows
from .early_stopping import clearly_lower

MAX_CELLS = 2**24
MAX_ROWS, MAX_HELD_OUT = 20_000, 2000
MIN_DRAWS = 2048
ROWS_AT_ONCE = 128
ITERATIONS = 15
MAX_COUNTED = 200
"""Of a component's rows, to find ten different ones among."""


def fit_prior(model: Autoencoder, training: Rows, validation: Rows) -> None:
    """It takes more components only where they make the validation rows' codes clearly likelier."""
    if not isinstance(model.code, Variational) or (mixture := model.code.mixture) is None:
        return
    drawn = backend.compiled(
        lambda x, seeds: model.step(model.batch_of(x), seeds).drawn, model.variables, xla=False
    )

    def codes(x: np.ndarray, count: int) -> np.ndarray:
        calls = np.arange(count + -count % ROWS_AT_ONCE).reshape(-1, ROWS_AT_ONCE)
        parts = [drawn(ops.convert_to_tensor(x[seeds % len(x)]), seeds) for seeds in calls]
        return np.concatenate(parts, dtype=np.float64)[:count]

    most = int(np.clip(MAX_CELLS // model.width, 256, MAX_ROWS))
    x, others = training.sample(most).x, validation.sample(min(most, MAX_HELD_OUT)).x
    known, held_out = codes(x, max(len(x), MIN_DRAWS)), codes(others, len(others))
    best = -norm.logpdf(held_out).sum(axis=1)
    sizes = sorted({1, max(mixture.components // 4, 1), mixture.components})
    for fitted in _mixtures(filled(x), known, sizes, model.seed):
        with np.errstate(divide="ignore"):
            losses = np.negative(fitted.score_samples(held_out))
        if clearly_lower(losses, best):
            used = fitted.weights_ > 0
            mixture.assign(fitted.weights_[used], fitted.means_[used], fitted.covariances_[used])
            best = losses


def _mixtures(x: np.ndarray, codes: np.ndarray, sizes: list[int], seed: int) -> Iterator[Any]:
    """`codes` are drawn for the rows of `x` in turn. A component of under ten rows gets no weight.

    A row's copies count only towards the weights, or a component's mean could be that row's code.
    """
    from sklearn.mixture import GaussianMixture  # Most runs are spared the time of importing it.

    rows, spread = np.arange(len(codes)) % len(x), rms_radius(x)
    different = list({row.tobytes(): number for number, row in enumerate(x)}.values())
    is_fitted, most = np.isin(rows, different), max(len(different) // MIN_CLUSTER_SIZE, 1)
    for size in sorted({min(size, most) for size in sizes}):
        fitted: Any = GaussianMixture(size, max_iter=ITERATIONS, random_state=seed)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*did not converge")
            parts = fitted.fit_predict(codes[is_fitted])
        members = (np.unique(rows[is_fitted][parts == part]) for part in range(size))
        counts = np.array([is_original(x[own[:MAX_COUNTED]], spread).sum() for own in members])
        shares = fitted.predict_proba(codes).mean(axis=0) * (counts >= MIN_CLUSTER_SIZE)
        if shares.any():
            fitted.weights_ = shares / shares.sum()
            yield fitted

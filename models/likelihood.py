"""A variational model's log-likelihood, by importance sampling (Burda et al. 2016)."""

import numpy as np
from keras import ops
from scipy.special import logsumexp

from .autoencoder import Autoencoder
from .backends import Tensor, backend
from .codes import Variational

ROWS_AT_ONCE = 500


def log_likelihood(model: Autoencoder, x: np.ndarray, samples: int = 100) -> np.ndarray:
    """[rows], in nats: a lower bound on `log p(x)` that tightens with more samples."""
    code = model.code
    if not isinstance(code, Variational):
        raise ValueError("Only a variational model has a likelihood.")

    def log_weights(x: Tensor, seeds: Tensor) -> Tensor:
        step = model.step(model.batch_of(x), seeds)
        return code.log_prior_over_posterior(step.drawn, step.raw) - model.likeness.per_row(step)

    compiled = backend.compiled(log_weights, model.variables, xla=False)
    draws = np.resize(
        np.arange(len(x) * samples), -(-len(x) * samples // ROWS_AT_ONCE) * ROWS_AT_ONCE
    )
    weights = np.concatenate(
        [
            np.asarray(compiled(ops.convert_to_tensor(x[seeds // samples]), seeds))
            for seeds in draws.reshape(-1, ROWS_AT_ONCE)
        ]
    )
    by_row = weights[: len(x) * samples].reshape(len(x), samples)
    return logsumexp(by_row, axis=1) - np.log(samples)

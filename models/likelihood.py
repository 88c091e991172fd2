"""A variational model's log-likelihood, by importance sampling (Burda et al. 2016)."""

import numpy as np
from keras import ops
from scipy.special import logsumexp

from .autoencoder import Autoencoder
from .backends import Tensor, backend
from .codes.variational import Variational

CELLS_PER_CALL = 2**17


class ImportanceSampler:
    """Draws codes from each row's posterior, with the model's weights as they are at the time."""

    def __init__(self, model: Autoencoder) -> None:
        code = model.code
        if not isinstance(code, Variational):
            raise ValueError("Only a variational model has a likelihood.")

        def log_weights(x: Tensor, seeds: Tensor) -> Tensor:
            step = model.step(model.batch_of(x), seeds)
            density = -model.reconstruction_loss.per_row(step)
            return density + code.log_prior_over_posterior(step.drawn, step.raw)

        self._log_weights = backend.compiled(log_weights, model.variables, xla=False)
        self._batch_size = int(np.clip(CELLS_PER_CALL // model.width, 8, 500))

    def log_weights(self, x: np.ndarray, samples: int) -> np.ndarray:
        """[rows, samples]: `log p(x, h) - log q(h | x)`, whose mean is the variational bound."""
        count = len(x) * samples
        # Filled up to whole calls, so that it is compiled once.
        draws = np.resize(np.arange(count), count + -count % self._batch_size)
        weights = [
            np.asarray(self._log_weights(ops.convert_to_tensor(x[seeds // samples]), seeds))
            for seeds in draws.reshape(-1, self._batch_size)
        ]
        return np.concatenate(weights)[:count].reshape(len(x), samples)


def log_likelihood(model: Autoencoder, x: np.ndarray, samples: int = 100) -> np.ndarray:
    """[rows], in nats: a lower bound on `log p(x)` that tightens with more samples."""
    return logsumexp(ImportanceSampler(model).log_weights(x, samples), axis=1) - np.log(samples)

"""A Gaussian posterior over codes (Kingma and Welling 2014)."""

import numpy as np
from keras import ops

from ...schemas.slots.recipe import Recipe
from ...schemas.slots.settings import PenaltySettings, VariationalSettings
from ..backends import Tensor
from ..core.data_stats import DataStats
from ..core.noise import Noise
from ..core.step import Step
from ..core.tensors import squared_norm
from ..penalties.base import Penalty
from .base import Code
from .mixture import Mixture

ACTIVE_VARIANCE = 0.01


class Variational(Code):
    """The encoder gives a mean and a log variance. Users get the mean.

    Training always pulls towards the standard normal. A mixture prior is fitted afterwards.
    """

    settings_class = VariationalSettings

    def setup(self) -> None:
        self.outputs = 2 * self.size
        self.first_log_variance = self.add_statistic("first_log_variance", (self.size,), value=-3)
        is_mixed = self.settings.prior == "mixture"
        self.mixture = Mixture(self.settings.components, self.size) if is_mixed else None

    def penalties(self, recipe: Recipe) -> dict[str, Penalty]:
        return {"kl": Divergence(self, recipe)}

    def adapt(self, stats: DataStats) -> np.ndarray:
        """As probabilistic PCA's posterior."""
        directions = super().adapt(stats)
        variances = stats.cell_error / np.square(stats.stds(directions))
        self.first_log_variance.assign(np.log(np.minimum(variances, 1)))
        return directions

    def activate(self, raw: Tensor) -> Tensor:
        return raw[:, : self.size]

    def log_variance(self, raw: Tensor) -> Tensor:
        """Capped softly, so that one wild row cannot overflow its exponential."""
        return 5 - ops.softplus(5 - raw[:, self.size :] - self.first_log_variance)

    def sample(self, raw: Tensor, noise: Noise) -> Tensor:
        return self.activate(raw) + ops.exp(self.log_variance(raw) / 2) * noise.normal(self.size)

    def log_prior_over_posterior(self, code: Tensor, raw: Tensor) -> Tensor:
        """[rows]: `log p(h) - log q(h | x)`."""
        log_variance = self.log_variance(raw)
        offsets = ops.square(code - self.activate(raw)) / ops.exp(log_variance)
        log_prior = (
            -squared_norm(code) / 2 if self.mixture is None else self.mixture.log_density(code)
        )
        return log_prior + ops.sum(offsets + log_variance, axis=-1) / 2

    def prior(self, noise: Noise) -> Tensor:
        return super().prior(noise) if self.mixture is None else self.mixture.sample(noise)

    def active_units(self, codes: np.ndarray) -> float | None:
        return int((codes.var(axis=0) > ACTIVE_VARIANCE).sum())


class Divergence(Penalty):
    """`KL(q(h | x), N(0, I)) = sum(mean^2 + variance - log variance - 1) / 2`, warmed up."""

    rowwise = True

    def __init__(self, code: Variational, recipe: Recipe) -> None:
        weight = recipe.code.weight
        super().__init__(PenaltySettings(weight=1 if weight is None else weight), recipe)
        self.log_variance, self.warm_up = code.log_variance, recipe.code.warm_up

    def value(self, step: Step) -> Tensor:
        log_variance = self.log_variance(step.raw)
        terms = ops.square(step.code) + ops.exp(log_variance) - log_variance - 1
        ramp = ops.minimum(step.progress / self.warm_up, 1) if self.warm_up else 1
        return ramp * ops.mean(ops.sum(terms, axis=-1)) / 2

"""A variational code whose objective is symmetric in the row and the code (Pu et al. 2017)."""

import numpy as np
from keras import ops

from ...schemas.slots.recipe import Recipe
from ...schemas.slots.settings import PenaltySettings
from ..backends import Tensor
from ..codes.discriminator import discriminator, telling, verdict
from ..codes.variational import Variational
from ..core.step import Step
from ..core.tensors import straight_through
from ..penalties import Penalty

AS_DECODER, AS_ENCODER, CODE_LOST = 5, 1, 0.3
"""The terms' weights. The variational bound already pulls from the encoder's side."""
MAGNIFIED = 3
"""The discriminator then finds small clusters sooner."""


class Symmetric(Variational):
    def penalties(self, recipe: Recipe) -> dict[str, Penalty]:
        return {**super().penalties(recipe), "symmetry": Symmetry(self, recipe)}


class Symmetry(Penalty):
    """Draws the encoder's joint `q(x) q(h | x)` and the decoder's `p(h) p(x | h)` together.

    A discriminator tells a real row with its code from a prior's draw with its row, and each side
    learns to pass as the other. As the loss asks a code for its row, `-log q(h | x)` asks a made
    row for its code.
    """

    def __init__(self, code: Symmetric, recipe: Recipe) -> None:
        weight = recipe.code.weight
        super().__init__(PenaltySettings(weight=1 if weight is None else weight), recipe)
        self.size, self.prior = code.size, code.prior
        self.log_prior_over_posterior = code.log_prior_over_posterior

    def fit_to(self, width: int) -> None:
        self.discriminator = discriminator(width + self.size)

    def value(self, step: Step) -> Tensor:
        code, observed = self.prior(step.noise), step.observed
        variance = ops.sum(ops.square(step.residual)) / ops.maximum(ops.sum(observed), 1)
        scatter = ops.sqrt(ops.stop_gradient(variance)) * step.noise.normal(observed.shape[-1])
        # A made row has a real one's gaps, or they would give it away.
        made = (step.decode(code) + scatter) * observed
        encoded = MAGNIFIED * ops.concatenate([step.target, step.drawn], axis=1)
        decoded = MAGNIFIED * ops.concatenate([made, code], axis=1)
        raw = step.raw_of(ops.where(observed > 0, made, np.nan))
        fooling = ops.mean(
            AS_DECODER * ops.softplus(-verdict(self.discriminator, decoded))
            + AS_ENCODER * ops.softplus(verdict(self.discriminator, encoded))
            + CODE_LOST * self.log_prior_over_posterior(code, raw)
        )
        return straight_through(fooling, fooling + telling(self.discriminator, encoded, decoded))

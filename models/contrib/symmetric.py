"""A variational code whose objective is symmetric in the row and the code (Pu et al. 2017)."""

import numpy as np
from keras import ops

from .. import api
from ..api import Penalty, Recipe, Tensor

DECODER_WEIGHT, ENCODER_WEIGHT, CODE_WEIGHT = 5, 1, 0.3
"""The encoder's term weighs less, since the variational bound already trains it."""
INPUT_SCALE = 3
"""With its inputs scaled up, the discriminator finds small clusters sooner."""


class Symmetric(api.Variational):
    """A variational code with one more term."""

    def penalties(self, recipe: Recipe) -> dict[str, Penalty]:
        return {**super().penalties(recipe), "symmetry": Symmetry(self, recipe)}


class Symmetry(Penalty):
    """Draws the encoder's joint `q(x) q(h | x)` and the decoder's `p(h) p(x | h)` together.

    A discriminator tells a real row with its code from a prior's draw with its row, and each side
    learns to pass as the other. As the loss asks a code for its row, `-log q(h | x)` asks a fake
    row for its code.
    """

    def __init__(self, code: Symmetric, recipe: Recipe) -> None:
        weight = recipe.code.weight
        super().__init__(api.PenaltySettings(weight=1 if weight is None else weight), recipe)
        self.size, self.prior = code.size, code.prior
        self.log_prior_over_posterior = code.log_prior_over_posterior

    def setup(self, width: int) -> None:
        self.discriminator = api.make_discriminator(width + self.size)

    def value(self, step: api.Step) -> Tensor:
        code, observed = self.prior(step.noise), step.observed
        variance = ops.sum(ops.square(step.residual)) / ops.maximum(ops.sum(observed), 1)
        scatter = ops.sqrt(ops.stop_gradient(variance)) * step.noise.normal(observed.shape[-1])
        # A fake row has a real one's gaps, or they would give it away.
        fake = (step.decode(code) + scatter) * observed
        encoded = INPUT_SCALE * ops.concatenate([step.target, step.drawn], axis=1)
        decoded = INPUT_SCALE * ops.concatenate([fake, code], axis=1)
        raw = step.raw_of(ops.where(observed > 0, fake, np.nan))
        generator_loss = ops.mean(
            DECODER_WEIGHT * ops.softplus(-api.frozen_logits(self.discriminator, decoded))
            + ENCODER_WEIGHT * ops.softplus(api.frozen_logits(self.discriminator, encoded))
            + CODE_WEIGHT * self.log_prior_over_posterior(code, raw)
        )
        both = generator_loss + api.discriminator_loss(self.discriminator, encoded, decoded)
        return api.straight_through(generator_loss, both)

"""A code that a discriminator cannot tell from a prior's draws (Makhzani et al. 2015)."""

import math

import numpy as np
from keras import ops

from ...schemas.errors import InputError
from ...schemas.slots.recipe import Recipe
from ..backends import Tensor
from ..core.data_stats import DataStats
from ..core.noise import Noise
from ..core.step import Step
from ..core.tensors import straight_through
from ..penalties.base import Penalty
from .base import Code
from .discriminator import discriminator_loss, frozen_logits, make_discriminator

COMPONENT_STD = 0.25


class Adversarial(Code):
    """Each prior has about unit variance. A mixture's components lie on a ring in two units."""

    def setup(self) -> None:
        size, count = self.size, self.settings.components
        angles = 2 * math.pi * np.arange(count) / count
        ring = math.sqrt(2) * np.stack([np.cos(angles), np.sin(angles)], axis=1)
        self.centres = np.pad(ring, [(0, 0), (0, size)])[:, :size].astype(np.float32)
        self.stds = np.where(np.arange(size) < 2, COMPONENT_STD, 1).astype(np.float32)

    def penalties(self, recipe: Recipe) -> dict[str, Penalty]:
        return {"adversary": Adversary(self, recipe)}

    def adapt(self, stats: DataStats) -> np.ndarray:
        classes = int(stats.sample.labels.max()) + 1
        if self.settings.by_label and not 0 < classes <= self.settings.components:
            raise InputError(
                f"code.by_label needs a component for each class, and the training rows have "
                f"{classes} classes. Name their column with --label, and set code.components."
            )
        return super().adapt(stats)

    def prior(self, noise: Noise) -> Tensor:
        return self.prior_of(noise.choice(self.settings.components), noise)

    def prior_of(self, component: Tensor, noise: Noise) -> Tensor:
        """Draws [rows, size]. `component` is int32 [rows], and counts only for a mixture."""
        if self.settings.prior == "uniform":
            return math.sqrt(3) * (2 * noise.uniform(self.size) - 1)
        if self.settings.prior == "gaussian":
            return noise.normal(self.size)
        return ops.take(self.centres, component, axis=0) + self.stds * noise.normal(self.size)


class Adversary(Penalty):
    """The encoder's loss, `-log D(h)`, which is log 2 when the discriminator is fooled."""

    share = 1
    typical = 1
    rowwise = True

    def __init__(self, code: Adversarial, recipe: Recipe) -> None:
        super().__init__(code.settings, recipe)
        self.prior_of = code.prior_of
        inputs = code.size + (self.settings.components if self.settings.by_label else 0)
        self.discriminator = make_discriminator(inputs)

    def value(self, step: Step) -> Tensor:
        component = step.noise.choice(self.settings.components)
        if self.settings.by_label:
            component = ops.where(step.batch.labels < 0, component, step.batch.labels)
        real, fake = self.prior_of(component, step.noise), step.code
        if self.settings.by_label:
            one_hot = ops.one_hot(component, self.settings.components)
            real, fake = (ops.concatenate([code, one_hot], 1) for code in (real, fake))
        encoder_loss = ops.mean(ops.softplus(-frozen_logits(self.discriminator, fake)))
        both = encoder_loss + discriminator_loss(self.discriminator, real, fake)
        return straight_through(encoder_loss, both)

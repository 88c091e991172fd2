"""Ways to draw new rows. Each gives codes, and all but the prior start from one of `anchors`."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from keras import ops

from ..schemas.slots.recipe import Sampling
from .backends import Tensor
from .core.clusters import cluster_members
from .core.noise import Noise
from .core.tensors import TINY, squares
from .measures.distances import filled

if TYPE_CHECKING:
    from .autoencoder import Autoencoder

CHAIN_STEPS = 10
NUDGE = 0.01
"""Small enough for the encoder to be linear across it."""
STRIDE = 0.25
"""The length of a walk's step, as a share of the codes' spread."""


def anchors_for(x: np.ndarray, encode: Callable[[Tensor], Tensor], count: int) -> np.ndarray:
    """[count, code size]: clusters' mean codes, each as often as its share of the rows says."""
    members, codes = cluster_members(filled(x)), np.asarray(encode(x))
    sizes = members.sum(axis=1)
    # Each gets one more, average member, or rows that share all their bits would give them away.
    centres = (members @ codes + codes.mean(axis=0)) / (sizes[:, None] + 1)
    return centres[np.searchsorted(sizes.cumsum(), (np.arange(count) + 0.5) * sizes.sum() / count)]


def _prior(model: "Autoencoder", noise: Noise) -> Tensor:
    return model.code.prior(noise)


def _gibbs(model: "Autoencoder", noise: Noise) -> Tensor:
    """Draw from the output distribution, corrupt, encode, repeat (Bengio et al. 2013)."""

    def turn(code: Tensor, noise: Noise) -> Tensor:
        x = model.likeness.draw(model.outputs_of(code), noise)
        return model.encode(model.corruption.corrupt(x, noise))

    return _chain(turn, _anchor(model, noise), noise)


def _walk(model: "Autoencoder", noise: Noise) -> Tensor:
    """Add the Jacobian times Gaussian noise, decode, encode, repeat (Rifai et al. 2012)."""
    spread = ops.sqrt(ops.sum(ops.var(model.anchors - model.anchors[0], axis=0)))

    def turn(code: Tensor, noise: Noise) -> Tensor:
        x = model.decode(code)
        code = model.encode(x)
        along = model.encode(x + NUDGE * noise.normal(model.width)) - code
        # A few rows make one cluster, which has no spread. The rows' own unit then sets the pace.
        stretch = ops.where(spread > 0, spread * ops.rsqrt(squares(along) + TINY**2), 1 / NUDGE)
        return code + STRIDE * along * stretch[:, None]

    return _chain(turn, _anchor(model, noise), noise)


def _bits(model: "Autoencoder", noise: Noise) -> Tensor:
    """Bernoulli bits from a code in 0 to 1 (Vincent et al. 2010)."""
    chances = _anchor(model, noise)
    return ops.cast(noise.uniform(model.code.size) < chances, "float32")


def _anchor(model: "Autoencoder", noise: Noise) -> Tensor:
    return ops.take(model.anchors, noise.choice(model.anchors.shape[0]), axis=0)


def _chain(turn: Callable[[Tensor, Noise], Tensor], code: Tensor, noise: Noise) -> Tensor:
    return ops.fori_loop(0, CHAIN_STEPS, lambda i, code: turn(code, noise.fork(i)), code)


SAMPLERS: dict[Sampling, Callable[["Autoencoder", Noise], Tensor]] = {
    "prior": _prior,
    "gibbs": _gibbs,
    "walk": _walk,
    "bits": _bits,
}

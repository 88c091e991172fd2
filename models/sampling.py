"""Codes for new rows, from a model that has no prior. Each method starts from a cluster's code."""

from collections.abc import Callable

import numpy as np
from keras import ops

from .backends import Tensor
from .core.clusters import cluster_members
from .core.noise import Noise
from .core.tensors import EPSILON, squared_norm
from .measures.distances import filled

Map = Callable[[Tensor], Tensor]

CHAIN_STEPS = 10
PERTURBATION = 0.01
"""Small enough for the encoder to be linear across it."""
STEP_SIZE = 0.25
"""The length of a walk's step, as a share of the codes' standard deviation."""


def anchors_for(x: np.ndarray, encode: Map, count: int) -> np.ndarray:
    """Returns [count, code size]: clusters' mean codes, each repeated by its share of the rows."""
    members, codes = cluster_members(filled(x)), np.asarray(encode(x))
    sizes = members.sum(axis=1)
    # Each gets one more, average member, or rows that share all their bits would give them away.
    centres = (members @ codes + codes.mean(axis=0)) / (sizes[:, None] + 1)
    return centres[np.searchsorted(sizes.cumsum(), (np.arange(count) + 0.5) * sizes.sum() / count)]


def chain(transition: Callable[[Tensor, Noise], Tensor], anchors: Tensor, noise: Noise) -> Tensor:
    """Returns [rows, code size]: the end of a Markov chain that starts at a random anchor."""
    start = _random_anchor(anchors, noise)
    return ops.fori_loop(0, CHAIN_STEPS, lambda i, code: transition(code, noise.fork(i)), start)


def manifold_walk(encode: Map, decode: Map, anchors: Tensor, noise: Noise) -> Tensor:
    """Adds the Jacobian times Gaussian noise, decodes, encodes and repeats (Rifai et al. 2012)."""
    std = ops.sqrt(ops.sum(ops.var(anchors - anchors[0], axis=0)))

    def transition(code: Tensor, noise: Noise) -> Tensor:
        x = decode(code)
        code = encode(x)
        along = encode(x + PERTURBATION * noise.normal(x.shape[-1])) - code
        # A few rows make one cluster, with no variance. The rows' own unit then sets the step.
        scale = std * ops.rsqrt(squared_norm(along) + EPSILON**2)
        return code + STEP_SIZE * along * ops.where(std > 0, scale, 1 / PERTURBATION)[:, None]

    return chain(transition, anchors, noise)


def random_bits(anchors: Tensor, noise: Noise) -> Tensor:
    """Draws Bernoulli bits from a code that lies in 0 to 1 (Vincent et al. 2010)."""
    probabilities = _random_anchor(anchors, noise)
    return ops.cast(noise.uniform(anchors.shape[1]) < probabilities, "float32")


def _random_anchor(anchors: Tensor, noise: Noise) -> Tensor:
    return ops.take(anchors, noise.choice(anchors.shape[0]), axis=0)

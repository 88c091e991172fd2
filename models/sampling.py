"""Ways to draw new rows. Each gives codes, and `anchors` are the codes of some real rows."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from keras import ops

from ..schemas.recipe import Sampling
from .backends import Tensor
from .noise import Noise
from .tensors import TINY, squares

if TYPE_CHECKING:
    from .autoencoder import Autoencoder

CHAIN_STEPS = 10
NUDGE = 0.01
"""Small enough for the encoder to be linear across it."""
STRIDE = 0.25
"""The length of a walk's step, as a share of the codes' spread."""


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
    stride = STRIDE * ops.sqrt(ops.sum(ops.var(model.anchors, axis=0)))

    def turn(code: Tensor, noise: Noise) -> Tensor:
        x = model.decode(code)
        code = model.encode(x)
        along = model.encode(x + NUDGE * noise.normal(model.width)) - code
        return code + stride * along * ops.rsqrt(squares(along) + TINY**2)[:, None]

    return _chain(turn, _anchor(model, noise), noise)


def _bits(model: "Autoencoder", noise: Noise) -> Tensor:
    """Bernoulli bits from a real row's code in 0 to 1 (Vincent et al. 2010)."""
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

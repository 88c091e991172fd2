"""A better code than the encoder's, by descent on each row's own error through the decoder.

One pass of an encoder only comes near the best code (Cremer, Li and Duvenaud 2018).
"""

from collections.abc import Callable
from typing import NamedTuple

from keras import ops

from .backends import Tensor, backend
from .core.tensors import squares

FIRST_RATE = 0.2
"""A plain code has the scale of its rows, so one rate suits any data. For PCA the best is 0.5."""
MOMENTUM = 0.6


class Search(NamedTuple):
    """Where each row has got to."""

    best: Tensor
    error: Tensor
    slope: Tensor
    velocity: Tensor
    rate: Tensor


def refined(code: Tensor, x: Tensor, decode: Callable[[Tensor], Tensor], steps: int) -> Tensor:
    """A step that would raise a row's error is not taken, and halves that row's rate."""

    def errors(code: Tensor) -> Tensor:
        return squares(ops.where(ops.isfinite(x), decode(code) - x, 0.0))[:, None]

    def step(_: Tensor, last: Search) -> Search:
        velocity = MOMENTUM * last.velocity - last.rate * last.slope
        code = last.best + velocity
        error = errors(code)
        slope = backend.pull_back(errors, code, ops.ones_like(error))
        taken = Search(code, error, slope, velocity, last.rate)
        refused = last._replace(velocity=ops.zeros_like(velocity), rate=last.rate / 2)
        pairs = zip(taken, refused, strict=True)
        return Search(*(ops.where(error <= last.error, new, old) for new, old in pairs))

    # The first turn stands still, and only measures the encoder's code.
    still, ones = ops.zeros_like(code), ops.ones_like(code[:, :1])
    start = Search(code, ones * float("inf"), still, still, ones * FIRST_RATE)
    return ops.fori_loop(0, steps + 1, step, start).best

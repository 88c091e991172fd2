"""A better code than the encoder's, by descent on each row's own error through the decoder.

One pass of an encoder only comes near the best code (Cremer, Li and Duvenaud 2018).
"""

from collections.abc import Callable
from typing import NamedTuple

from keras import ops

from .backends import Tensor, backend
from .core.tensors import squared_norm

INITIAL_RATE = 0.2
"""A plain code has the scale of its rows, so one rate suits any data. For PCA the best is 0.5."""
MOMENTUM = 0.6


class DescentState(NamedTuple):
    """Each row's best code so far, with its error and gradient."""

    best: Tensor
    error: Tensor
    gradient: Tensor
    velocity: Tensor
    rate: Tensor


def refine(code: Tensor, x: Tensor, decode: Callable[[Tensor], Tensor], steps: int) -> Tensor:
    """Returns better codes [rows, size] for the rows `x`, by gradient descent with momentum.

    A step that would raise a row's error is not taken, and halves that row's rate.
    """

    def errors(code: Tensor) -> Tensor:
        return squared_norm(ops.where(ops.isfinite(x), decode(code) - x, 0.0))[:, None]

    def step(_: Tensor, last: DescentState) -> DescentState:
        velocity = MOMENTUM * last.velocity - last.rate * last.gradient
        code = last.best + velocity
        error = errors(code)
        gradient = backend.vjp(errors, code, ops.ones_like(error))
        taken = DescentState(code, error, gradient, velocity, last.rate)
        refused = last._replace(velocity=ops.zeros_like(velocity), rate=last.rate / 2)
        pairs = zip(taken, refused, strict=True)
        return DescentState(*(ops.where(error <= last.error, new, old) for new, old in pairs))

    # The first step has no gradient yet, so it only measures the encoder's code.
    zeros, ones = ops.zeros_like(code), ops.ones_like(code[:, :1])
    start = DescentState(code, ones * float("inf"), zeros, zeros, ones * INITIAL_RATE)
    return ops.fori_loop(0, steps + 1, step, start).best

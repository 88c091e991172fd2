"""The bits from which a linear decoder best rebuilds a row.

This is the step of the method of auxiliary coordinates that chooses the codes (Carreira-Perpiñán
and Raziperchikolaei 2015). The paper flips one bit at a time. Here all move at once, as soft signs
that are slowly forced to -1 or 1, so that each step is one product of matrices.
"""

from typing import NamedTuple

from keras import ops

from .backends import Tensor
from .core.tensors import EPSILON, squared_norm

MOMENTUM = 0.85
RATE = 3
"""Descent with that momentum is stable up to 3.7 over the greatest curvature."""
MAX_STRETCH = 10


class Search(NamedTuple):
    """A decoder that gives `signs @ vectors + offset`, and how to search for its signs."""

    vectors: Tensor
    """[bits, width]."""
    offset: Tensor
    coupling: Tensor
    """`vectors @ vectors.T`, with zeros on its diagonal."""
    lengths: Tensor
    """That diagonal."""
    curvature: Tensor
    """The greatest eigenvalue of the vectors' cosines."""
    is_spherical: Tensor
    """1 if only a row's direction counts, and else 0."""
    pull: Tensor
    steps: Tensor


def best_signs(x: Tensor, raw: Tensor, search: Search) -> Tensor:
    """Gives -1 or 1 [rows, bits] for complete rows `x`, whose encoder outputs are `raw`.

    They lower `|x - rebuilt|^2 - 4 * pull * signs @ (lengths * raw)`. The second term keeps
    the signs near the encoder's, whose Hamming distances mean more. With no steps, they are the
    encoder's.
    """
    vectors, offset, coupling, lengths, curvature, is_spherical, pull, steps = search
    with_row = ops.matmul(x, ops.transpose(vectors))
    with_offset = ops.matmul(vectors, offset[:, None])[:, 0]
    row_with_offset = ops.matmul(x, offset[:, None])[:, 0]
    fixed_length = ops.sum(lengths) + squared_norm(offset)
    field = 2 * pull * lengths * raw - with_offset
    rates = RATE / (curvature * lengths + EPSILON)

    def step(number: Tensor, state: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
        signs, last = state
        with_others = ops.matmul(signs, coupling)
        length = ops.sum(signs * (with_others + 2 * with_offset), axis=1) + fixed_length
        overlap = ops.sum(signs * with_row, axis=1) + row_with_offset
        target = (1 + is_spherical * (stretch(overlap, length) - 1))[:, None] * with_row
        # With its diagonal the error is convex. As that fades, the minima move to the corners.
        convexity = 1 - (ops.cast(number, "float32") + 1) / steps
        kept = 1 + MOMENTUM - convexity * lengths * rates
        moved = kept * signs - MOMENTUM * last + rates * (target + field - with_others)
        return ops.clip(moved, -1.0, 1.0), signs

    start = ops.tanh(raw)
    signs, _ = ops.fori_loop(0, ops.cast(steps, "int32"), step, (start, start))
    return ops.where(signs > 0, 1.0, -1.0)


def stretch(overlap: Tensor, length: Tensor) -> Tensor:
    """The factor that leaves a row's error at a right angle to its rebuilt row.

    It takes `x @ rebuilt` and `rebuilt @ rebuilt`. The stretched row's error depends on the angle
    alone, so no bit is spent on the length.
    """
    return length / ops.maximum(overlap, ops.abs(length) / MAX_STRETCH + EPSILON)

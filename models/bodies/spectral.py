"""3 x 3 convolutions of a small grid through its Fourier transform, in half the multiplications.

The transform is exact, and is written as real matrices, so all the work is matrix products.
"""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from keras import ops

from ..backends import Tensor
from ..core.replica import in_precision, is_for_xla_on_a_cpu

MAX_POSITIONS = 8 * 8
"""The transform's cost is quadratic in the positions, and a convolution's only linear."""


class Transforms(NamedTuple):
    """The Fourier transforms of the grid and of the kernel, and the inverse."""

    of_positions: np.ndarray
    """[products, positions]"""
    of_taps: np.ndarray
    """[products, 9]"""
    back: np.ndarray
    """[positions, products]"""


def is_small(grid: Sequence[int]) -> bool:
    """Whether the transform is faster than a convolution on a grid of this height and width."""
    return math.prod(grid) <= MAX_POSITIONS


def convolve(x: Tensor, kernel: Tensor) -> Tensor:
    """Convolves [rows, height, width, in] with [3, 3, in, out], with the padding "same".

    On a CPU, XLA's own convolutions are slow and its matrix products are fast.
    """
    if is_for_xla_on_a_cpu() and is_small(x.shape[1:3]):
        return _by_transform(x, kernel)
    return in_precision(ops.conv, x, kernel, padding="same")


def _by_transform(x: Tensor, kernel: Tensor) -> Tensor:
    grid, (inputs, outputs) = tuple(x.shape[1:3]), kernel.shape[2:]
    of_positions, of_taps, back = _transforms(grid)
    by_position = ops.reshape(ops.transpose(x, (1, 2, 0, 3)), (len(back), -1))
    waves = ops.reshape(ops.matmul(of_positions, by_position), (len(of_positions), -1, inputs))
    gains = ops.reshape(ops.matmul(of_taps, ops.reshape(kernel, (9, -1))), (-1, inputs, outputs))
    products = ops.reshape(ops.matmul(waves, gains), (len(of_positions), -1))
    return ops.transpose(
        ops.reshape(ops.matmul(back, products), (*grid, -1, outputs)), (2, 0, 1, 3)
    )


@cache
def _transforms(grid: tuple[int, int]) -> Transforms:
    """The grid is made periodic with one more row and column of zeros, which pad both its sides.

    Of two conjugate frequencies one is enough, and its complex product takes three real ones:
    `(a + ib)(c + id) = (a + b)c - b(c + d) + i((a + b)c + a(d - c))`.
    """
    periods = np.add(grid, 1)
    positions, taps = np.array(list(np.ndindex(grid))), 1 - np.array(list(np.ndindex(3, 3)))
    products = []
    for frequency in np.ndindex(*periods):
        conjugate = tuple(-np.array(frequency) % periods)
        x, k = (np.exp(-2j * np.pi * at @ (frequency / periods)) for at in (positions, taps))
        (a, b), (c, d) = (x.real, x.imag), (k.real, k.imag)
        if frequency == conjugate:
            products.append((a, c, a))
        elif frequency < conjugate:
            products += [(a + b, c, 2 * (a + b)), (b, c + d, -2 * a), (a, d - c, 2 * b)]
    of_positions, of_taps, back = (
        np.array(part, np.float32) for part in zip(*products, strict=True)
    )
    return Transforms(of_positions, of_taps, back.T / np.float32(periods.prod()))

"""Random numbers that are a pure function of each row's seed, on every backend."""

import math

import numpy as np
from keras import ops

from ..backends import Tensor
from .replica import row_numbers

MANTISSA = 2**23


class Noise:
    """A hash of the row's key, the column, and the count of earlier draws.

    Keras's generators seed a whole tensor, so a row's draws would follow the batch around it.
    """

    def __init__(self, keys: Tensor) -> None:
        self._keys = _hash(keys)
        self._draws = 0

    @classmethod
    def of_seeds(cls, seeds: Tensor) -> "Noise":
        """One row for each int64 seed."""
        seeds = ops.convert_to_tensor(seeds)
        high = ops.right_shift(ops.right_shift(seeds, 16), 16)
        return cls(ops.cast(seeds, "int32") + _hash(ops.cast(high, "int32")))

    @classmethod
    def of_step(cls, seed: int, step: Tensor, x: Tensor) -> "Noise":
        """One row for each of `x`'s, afresh at each step of training."""
        return cls(_hash(_hash(ops.cast(step, "int32")) + seed) + row_numbers(x))

    def fork(self, number: Tensor) -> "Noise":
        """Other numbers for each turn of a compiled loop."""
        return Noise(self._keys + _hash(ops.cast(number, "int32") + 1))

    def uniform(self, width: int) -> Tensor:
        """[rows, width], between 0 and 1 and never at either."""
        self._draws += 1
        columns = np.random.default_rng(self._draws).integers(-(2**31), 2**31, width, np.int32)
        bits = _hash(self._keys[:, None] ^ columns)
        return (ops.cast(bits & (MANTISSA - 1), "float32") + 0.5) / MANTISSA

    def normal(self, width: int) -> Tensor:
        """[rows, width], from the standard normal distribution."""
        return math.sqrt(2) * ops.erfinv(2 * self.uniform(width) - 1)

    def choice(self, count: int) -> Tensor:
        """int32 [rows], from 0 to `count - 1`."""
        return ops.minimum(ops.cast(self.uniform(1)[:, 0] * count, "int32"), count - 1)


def _hash(x: Tensor) -> Tensor:
    """MurmurHash3's finaliser, in signed 32-bit arithmetic."""
    x = _xor_shift(x, 16) * np.int32(0x85EBCA6B - 2**32)
    x = _xor_shift(x, 13) * np.int32(0xC2B2AE35 - 2**32)
    return _xor_shift(x, 16)


def _xor_shift(x: Tensor, bits: int) -> Tensor:
    return x ^ (ops.right_shift(x, bits) & (2 ** (32 - bits) - 1))

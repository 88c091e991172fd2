"""Packed hashes from codes."""

from typing import Any

import numpy as np
from keras import ops

from ..baselines import Hyperplanes, fit_itq, fit_planes
from ..core.tensors import BuiltLayer


class Hasher(BuiltLayer):
    """Codes [n, size] to packed hashes, uint8 [n, ceil(bits / 8)]."""

    def __init__(self, planes: Hyperplanes) -> None:
        super().__init__()
        bit = np.arange(planes.normals.shape[1])
        place_values = np.zeros((len(bit), bit[-1] // 8 + 1))
        place_values[bit, bit // 8] = 2 ** (bit % 8)
        self.centre = self.add_constant(planes.centre)
        self.normals = self.add_constant(planes.normals)
        self.offsets = self.add_constant(np.broadcast_to(planes.offsets, len(bit)))
        self.place_values = self.add_constant(place_values)

    def call(self, code: Any) -> Any:
        """The same bytes as `Hyperplanes.hash`."""
        bits = ops.greater(ops.matmul(code - self.centre, self.normals), -self.offsets.value)
        return ops.cast(ops.matmul(ops.cast(bits, "float32"), self.place_values), "uint8")


def fit_hasher(
    codes: np.ndarray, bits: int, seed: int, old_hashes: np.ndarray | None = None
) -> Hasher:
    """A binary code is its own hash. Any other is cut by ITQ, or so as to keep `old_hashes`."""
    if codes.shape[1] == bits and np.isin(codes.round(4), (-1, 0, 1)).all():
        return Hasher(Hyperplanes(np.full(bits, 0.5), np.eye(bits)))
    if old_hashes is not None:
        old_bits = np.unpackbits(old_hashes, axis=1, count=bits, bitorder="little")
        return Hasher(fit_planes(codes, old_bits))
    return Hasher(fit_itq(codes, bits, seed))

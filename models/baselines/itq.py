"""Hashes from real numbers, by iterative quantization (Gong and Lazebnik 2011)."""

from typing import NamedTuple

import numpy as np

from ..rows import Rows
from .fitting import fit_pca

ITERATIONS = 50


class Hyperplanes(NamedTuple):
    """Each bit tells which side of a plane through `centre` a point lies on."""

    centre: np.ndarray
    """float32 [numbers]."""
    normals: np.ndarray
    """float32 [numbers, bits]."""

    def hash(self, points: np.ndarray) -> np.ndarray:
        """uint8 [rows, ceil(bits / 8)]. As in Faiss, the first bit is a byte's lowest."""
        return np.packbits((points - self.centre) @ self.normals > 0, axis=1, bitorder="little")


def fit_itq(points: np.ndarray, bits: int, seed: int = 0) -> Hyperplanes:
    """Turns the leading principal components to bring the points nearest to a cube's corners.

    With more bits than numbers there is no such cube, and the planes are random.
    """
    random = np.random.default_rng(seed)
    numbers = points.shape[1]
    if bits > numbers:
        return Hyperplanes(points.mean(axis=0), random.standard_normal((numbers, bits), np.float32))
    pca = fit_pca(Rows.of(points), bits)
    projected = pca.encode(points)
    rotation = np.linalg.qr(random.standard_normal((bits, bits), np.float32))[0]
    for _ in range(ITERATIONS):
        left, _, right = np.linalg.svd(projected.T @ np.sign(projected @ rotation))
        rotation = left @ right
    return Hyperplanes(pca.mean, pca.components.T @ rotation)

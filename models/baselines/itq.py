"""Hashes from real numbers, by iterative quantization (Gong and Lazebnik 2011)."""

from typing import Any, NamedTuple

import numpy as np

from ..rows import Rows
from .fitting import fit_pca

ITERATIONS = 50
ITQ_ROWS = 10_000
"""The gate fits it on this many."""
RIDGE = 1e-6


class Hyperplanes(NamedTuple):
    """Each bit tells which side of a plane a point lies on."""

    centre: np.ndarray
    """float32 [numbers]."""
    normals: np.ndarray
    """float32 [numbers, bits]."""
    offsets: Any = 0
    """[bits], for planes that do not pass through `centre`."""

    def hash(self, points: np.ndarray) -> np.ndarray:
        """uint8 [rows, ceil(bits / 8)]. As in Faiss, the first bit is a byte's lowest."""
        sides = (points - self.centre) @ self.normals + self.offsets
        return np.packbits(sides > 0, axis=1, bitorder="little")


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


def fit_planes(points: np.ndarray, bits: np.ndarray) -> Hyperplanes:
    """The planes that best give the points these bits, [rows, bits]: logistic regressions."""
    from scipy.optimize import minimize
    from scipy.special import expit

    centre, deviation = points.mean(axis=0), points.std(axis=0)
    deviation = np.maximum(deviation, deviation.max() / 1000 or 1)
    inputs = np.column_stack([(points - centre) / deviation, np.ones(len(points))])

    def loss_and_gradient(flat: np.ndarray) -> tuple[float, np.ndarray]:
        logits = inputs @ flat.reshape(inputs.shape[1], -1)
        loss = (np.logaddexp(0, logits) - bits * logits).sum() / len(bits)
        gradient = inputs.T @ (expit(logits) - bits) / len(bits)
        return loss + RIDGE * flat @ flat / 2, gradient.ravel() + RIDGE * flat

    start = np.zeros(inputs.shape[1] * bits.shape[1])
    found = minimize(
        loss_and_gradient, start, method="L-BFGS-B", jac=True, options={"maxiter": 100}
    )
    weights = found.x.reshape(inputs.shape[1], -1).astype(np.float32)
    return Hyperplanes(centre, weights[:-1] / deviation[:, None], weights[-1])

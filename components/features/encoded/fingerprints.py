"""A picture's fingerprint: which way its edges run, in each part of it and at two scales.

It is a small GIST (Oliva and Torralba 2001). It ignores colour, brightness and size, and its
parts overlap so widely that a crop hardly moves an edge from one to the next.
"""

import math
from typing import Any

import numpy as np
import tensorflow as tf
from scipy.fft import dct
from scipy.linalg import circulant

from ....schemas.dataset import Feature
from ..base import Tensors
from ..images import Image
from .base import Encoded

SIDES = (64, 24)
DIRECTIONS, CELLS = 16, 3
BLUR = 0.6
"""The standard deviation of a pixel's or a cell's weights, in its own widths."""
LUMA = (0.299, 0.587, 0.114)


class Fingerprint(Encoded, Image):
    """Near copies of a picture have near fingerprints."""

    @classmethod
    def claims(cls, feature: Feature) -> bool:
        return feature.encoder.fingerprint

    @property
    def size(self) -> int:
        return len(SIDES) * DIRECTIONS * CELLS**2

    def transform(self, raw: Tensors) -> Any:
        shape = self.feature.picture_shape
        pixels: Any = tf.reshape(self.flat(raw, self.feature), (-1, *shape))
        grey = tf.tensordot(pixels[..., :3], LUMA, 1) if shape[2] >= 3 else pixels[..., 0]
        vectors = tf.concat([_edges(_pooled(grey, side)) for side in SIDES], 1)
        return self.length * tf.math.l2_normalize(vectors, 1)

    def describe(self, feature: Feature) -> str:
        return f"a fingerprint of {self.size} numbers"


def _edges(grey: Any) -> Any:
    """Takes [n, side, side], and gives each cell's strength of each direction, at unit length."""
    across = grey[:, 1:-1, 2:] - grey[:, 1:-1, :-2]
    down = grey[:, 2:, 1:-1] - grey[:, :-2, 1:-1]
    angles = np.linspace(0, 2 * math.pi, DIRECTIONS, False, dtype=np.float32)[:, None, None]
    across, down = across[:, None], down[:, None]
    strength = tf.sqrt(tf.square(across) + tf.square(down)) + 1e-3
    cosines = (across * np.cos(angles) + down * np.sin(angles)) / strength
    cells = tf.sqrt(_pooled(strength * tf.exp(DIRECTIONS**2 / 12 * (cosines - 1)), CELLS))
    return tf.math.l2_normalize(tf.reshape(cells, (-1, DIRECTIONS * CELLS**2)), 1) @ _sharpening()


def _sharpening() -> np.ndarray:
    """A matrix that weighs each pattern over directions and cells by the root of its frequency.

    Pictures differ most in the slowest patterns, which would else claim most of a hash's bits.
    """
    turns = np.abs(np.fft.fftfreq(DIRECTIONS, 1 / DIRECTIONS)).clip(1)
    over_directions = circulant(np.fft.ifft(turns**0.5).real)
    cosines: Any = dct(np.eye(CELLS), norm="ortho", axis=0)
    gains = (1 + np.hypot(*np.mgrid[:CELLS, :CELLS]).ravel()) ** 0.5
    over_cells = np.kron(cosines, cosines).T * gains
    return np.kron(over_directions, over_cells).astype(np.float32)


def _pooled(planes: Any, side: int) -> Any:
    """Resamples the last two axes to `side`, with Gaussian weights."""

    def weights(old: int) -> np.ndarray:
        apart = (np.arange(old) + 0.5) / old - (np.arange(side)[:, None] + 0.5) / side
        bells = np.exp(-0.5 * np.square(apart * min(side, old) / BLUR))
        return (bells / bells.sum(axis=1, keepdims=True)).astype(np.float32)

    return tf.matmul(weights(planes.shape[-2]), planes) @ weights(planes.shape[-1]).T

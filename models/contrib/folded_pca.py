"""PCA for sequences of any length: a linear map that folds each piece into the code so far."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .. import api
from ..api import Block, Reconstruct, Rows

MAX_PIECES = 8
MAX_CELLS = 2**23


def piece_steps(steps: int) -> int:
    """How many steps are folded in at once, if the longest sequence in training has `steps`."""
    return math.ceil(steps / MAX_PIECES)


@dataclass(frozen=True)
class FoldedPca:
    """The PCA of every beginning of every sequence, each read backwards from its last piece.

    One more piece moves such a history down by a piece. In the components' terms that is a
    square matrix, so the code can be updated without the history.
    """

    matrix: np.ndarray
    """[size + cells of a piece, size]. It folds `[code, piece]`, and its transpose unfolds."""
    rms: np.ndarray
    """[size]: each unit's root mean square."""

    @classmethod
    def fit(cls, steps: np.ndarray, size: int) -> "FoldedPca":
        """`steps` is [rows, steps, channels], with NaN for missing."""
        limit = max(MAX_CELLS // (MAX_PIECES * steps[0].size), 16)
        pieces, real = _pieces(steps[:limit], piece_steps(steps.shape[1]))
        _, count, cells = pieces.shape
        histories = np.concatenate(
            [
                np.pad(pieces[real[:, last], last::-1], [(0, 0), (0, count - 1 - last), (0, 0)])
                for last in range(count)
            ]
        ).reshape(-1, count * cells)
        # With each history beside its negative, PCA removes no mean, which could not be folded.
        pca = api.fit_pca(Rows.of(np.concatenate([histories, -histories])), size)
        spare = (0, size - len(pca.variances))
        basis, variances = np.pad(pca.components.T, [(0, 0), spare]), np.pad(pca.variances, spare)
        return cls(
            np.concatenate([basis[:-cells].T @ basis[cells:], basis[:cells]]),
            np.sqrt(np.maximum(variances, 0.01)),
        )

    def reconstruct(self, steps: np.ndarray) -> np.ndarray:
        """Folds and unfolds [rows, steps, channels], with any count of steps."""
        rows, count, channels = steps.shape
        size = len(self.rms)
        pieces, real = _pieces(steps, (len(self.matrix) - size) // channels)
        code = np.zeros((rows, size), np.float32)
        for index in range(pieces.shape[1]):
            folded = np.hstack([code, pieces[:, index]]) @ self.matrix
            code = np.where(real[:, index, None], folded, code)
        for index in reversed(range(pieces.shape[1])):
            earlier, pieces[:, index] = np.split(code @ self.matrix.T, [size], axis=1)
            code = np.where(real[:, index, None], earlier, code)
        return pieces.reshape(rows, -1, channels)[:, :count]


def folded_pca(training: Rows, blocks: Sequence[Block], size: int) -> Reconstruct:
    """Fits a `FoldedPca` to rows that hold just one sequence."""
    shape = (-1, *blocks[0].shape)
    pca = FoldedPca.fit(training.sample(2048).x.reshape(shape), size)
    return lambda x: pca.reconstruct(x.reshape(shape)).reshape(x.shape)


def _pieces(steps: np.ndarray, length: int) -> tuple[np.ndarray, np.ndarray]:
    """[rows, pieces, cells] with zero for missing, and which pieces lie within their sequence."""
    padded = np.pad(steps, [(0, 0), (0, -steps.shape[1] % length), (0, 0)], constant_values=np.nan)
    pieces = padded.reshape(len(steps), -1, length * steps.shape[2])
    real = np.logical_or.accumulate(np.isfinite(pieces).any(axis=2)[:, ::-1], axis=1)[:, ::-1]
    return np.nan_to_num(pieces), real

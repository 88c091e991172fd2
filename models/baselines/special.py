"""The gate's rivals for the bodies that plain PCA would meet on unequal terms."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import svds

from ...schemas.blocks import ID_UNIT, Block
from ..measures import Subject, squared_errors
from ..rows import Rows
from .fitting import fit_pca
from .folded import FoldedPca
from .pca import Pca, centred

MOST_CELLS = 2**24
MOST_REGRESSORS = 256
DAMPING = 5
"""An id's mean is taken as if it had this many more cells, all average."""

Rebuild = Callable[[np.ndarray], np.ndarray]


def regression_and_pca(training: Rows, blocks: Sequence[Block], size: int) -> Rebuild:
    """Each half of a row by ridge regression on the other, and the PCA of what that leaves."""
    x = _sample(training, blocks)
    halves = np.split(np.arange(x.shape[1]), [x.shape[1] // 2])
    regressions = []
    for own, other in zip(halves, halves[::-1], strict=True):
        source, target = _pca(x[:, other], MOST_REGRESSORS), _pca(x[:, own], 1)
        inputs = source.encode(x[:, other])
        # Principal components are uncorrelated, so each has a regression to itself.
        ridge = np.square(inputs).sum(axis=0) + source.total_variance + 1e-12
        slopes = inputs.T @ centred(x[:, own], target.mean) / ridge[:, None]
        regressions.append((other, source, slopes, target.mean))

    def predicted(x: np.ndarray) -> np.ndarray:
        return np.hstack([pca.encode(x[:, cells]) @ a + b for cells, pca, a, b in regressions])

    rest = _pca(x - predicted(x), size)
    return lambda x: (guess := predicted(x)) + rest.decode(rest.encode(x - guess))


def folded_pca(training: Rows, blocks: Sequence[Block], size: int) -> Rebuild:
    shape = (-1, *blocks[0].shape)
    pca = FoldedPca.fit(training.sample(2048).x.reshape(shape), size)
    return lambda x: pca.reconstruct(x.reshape(shape)).reshape(x.shape)


def truncated_svd(training: Rows, blocks: Sequence[Block], rank: int) -> Rebuild:
    """Of the ratings less the mean, each column's mean and each row's. An empty cell is zero."""
    x = np.concatenate([load().x for load in training.loaders])
    x = x[np.isfinite(x[:, 0])]
    shape = blocks[1].ids, blocks[2].ids
    (rows, columns), mean = _ids(x), x[:, 0].mean()
    column_means = _damped_means(columns, x[:, 0] - mean, shape[1])
    rest = x[:, 0] - mean - column_means[columns]
    row_means = _damped_means(rows, rest, shape[0])
    # A cell may be given twice, and many share the id of the rare.
    cells, place, counts = np.unique(
        rows * shape[1] + columns, return_inverse=True, return_counts=True
    )
    values = np.bincount(place, rest - row_means[rows]) / counts
    # ARPACK needs more rows and columns than the rank.
    roomy = [max(size, rank + 1) for size in shape]
    matrix = sparse.csr_array((values, np.divmod(cells, shape[1])), roomy)
    factors: Any = svds(matrix + 1e-9 * sparse.eye(roomy[0], roomy[1]), rank, random_state=0)
    left, strengths, right = factors

    def rebuild(x: np.ndarray) -> np.ndarray:
        rows, columns = _ids(x)
        interaction = np.sum(left[rows] * strengths * right.T[columns], axis=1)
        value = mean + row_means[rows] + column_means[columns] + interaction
        return np.column_stack([value, x[:, 1:]]).astype(np.float32)

    return rebuild


class Rival(NamedTuple):
    name: str
    fit: Callable[[Rows, Sequence[Block], int], Rebuild]

    def subject(self, pca: Subject, training: Rows, blocks: Sequence[Block], size: int) -> Subject:
        return _Rebuilding(pca, self.fit(training, blocks, size))


RIVALS = {
    "gated": Rival("regression and PCA", regression_and_pca),
    "recursive": Rival("folded PCA", folded_pca),
    "dual": Rival("truncated SVD", truncated_svd),
}
"""By the kind of body."""


@dataclass(frozen=True)
class _Rebuilding:
    """PCA's side, with the rival's reconstructions and the scores that follow from them."""

    pca: Subject
    rebuild: Rebuild

    def answer(self, x: np.ndarray) -> dict[str, np.ndarray]:
        rebuilt = self.rebuild(x)
        own = {"reconstruction": rebuilt, "score": squared_errors(x, rebuilt)}
        return {**self.pca.answer(x), **own}

    def sample(self, seeds: np.ndarray) -> np.ndarray:
        return self.pca.sample(seeds)


def _sample(training: Rows, blocks: Sequence[Block]) -> np.ndarray:
    return training.sample(max(MOST_CELLS // sum(block.width for block in blocks), 256)).x


def _pca(x: np.ndarray, components: int) -> Pca:
    return fit_pca(Rows.of(x), components)


def _ids(x: np.ndarray) -> np.ndarray:
    return np.round(x[:, 1:].T / ID_UNIT).astype(np.int64)


def _damped_means(ids: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    return np.bincount(ids, values, count) / (np.bincount(ids, minlength=count) + DAMPING)

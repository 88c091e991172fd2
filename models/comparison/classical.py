"""The classical ways to make a short code, from scikit-learn."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit
from sklearn import decomposition, manifold
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neural_network import BernoulliRBM
from sklearn.preprocessing import MinMaxScaler

from ..rows import Chunk

LINEAR_ROWS = 20_000
QUADRATIC_ROWS = 2000
NEIGHBOURS = 12
RBM_BATCH, RBM_STEPS = 100, 4000


class Embedding(NamedTuple):
    """Codes [n, size], and rows [n, width] from them if the method has an inverse."""

    codes: np.ndarray
    reconstruction: np.ndarray | None = None


class Method(NamedTuple):
    """One classical method, and how to fit it."""

    title: str
    max_rows: int | None
    """None if it cannot place a new row, and so is fitted on the very rows that it encodes."""
    embed: Callable[[Chunk, np.ndarray, int, int], Embedding]
    """Takes training rows, rows to encode, the code size and a seed. No cell is missing."""
    note: str = ""


def _with_inverse(fitted: Any, x: np.ndarray) -> Embedding:
    codes = fitted.transform(x)
    return Embedding(codes, fitted.inverse_transform(codes))


def _pca(training: Chunk, x: np.ndarray, size: int, seed: int) -> Embedding:
    return _with_inverse(decomposition.PCA(size, random_state=seed).fit(training.x), x)


def _factors(training: Chunk, x: np.ndarray, size: int, seed: int) -> Embedding:
    fitted = decomposition.FactorAnalysis(size, max_iter=50, random_state=seed).fit(training.x)
    codes = fitted.transform(x)
    return Embedding(codes, codes @ fitted.components_ + fitted.mean_)


def _lda(training: Chunk, x: np.ndarray, size: int, seed: int) -> Embedding:
    known = training.labels >= 0
    classes = len(np.unique(training.labels[known]))
    if classes < 2:
        raise ValueError("it needs labels of two classes")
    lda = LinearDiscriminantAnalysis(n_components=min(size, classes - 1))
    return Embedding(lda.fit(training.x[known], training.labels[known]).transform(x))


def _kernel_pca(training: Chunk, x: np.ndarray, size: int, seed: int) -> Embedding:
    """The kernel's width is the rows' mean squared distance."""
    gamma = 1 / (2 * float(training.x.var(axis=0).sum()) or 1)
    kernel = decomposition.KernelPCA(
        size, kernel="rbf", gamma=gamma, alpha=1e-3, fit_inverse_transform=True, random_state=seed
    )
    return _with_inverse(kernel.fit(training.x.astype(np.float64)), x)


def _mds(training: Chunk, x: np.ndarray, size: int, seed: int) -> Embedding:
    """SMACOF starts from classical scaling, which is PCA."""
    start = _pca(training, x, size, seed).codes
    mds = manifold.MDS(size, n_init=1, max_iter=30)
    return Embedding(np.asarray(mds.fit_transform(x.astype(np.float64), init=start)))


def _isomap(training: Chunk, x: np.ndarray, size: int, seed: int) -> Embedding:
    isomap = manifold.Isomap(n_neighbors=NEIGHBOURS, n_components=size, eigen_solver="dense")
    return Embedding(isomap.fit(training.x).transform(x))


def _lle(training: Chunk, x: np.ndarray, size: int, seed: int) -> Embedding:
    lle = manifold.LocallyLinearEmbedding(
        n_neighbors=max(NEIGHBOURS, size + 1), n_components=size, eigen_solver="dense"
    )
    return Embedding(lle.fit(training.x).transform(x))


def _eigenmaps(training: Chunk, x: np.ndarray, size: int, seed: int) -> Embedding:
    spectral = manifold.SpectralEmbedding(size, n_neighbors=NEIGHBOURS, random_state=seed)
    return Embedding(spectral.fit_transform(x))


def _rbm(training: Chunk, x: np.ndarray, size: int, seed: int) -> Embedding:
    """Its visible units are probabilities, so each column is scaled to 0 to 1."""
    scaler = MinMaxScaler(clip=True).fit(training.x)
    batch = min(RBM_BATCH, len(training.x))
    epochs = RBM_STEPS * batch // len(training.x)
    rbm = BernoulliRBM(size, batch_size=batch, n_iter=epochs, random_state=seed)
    codes = rbm.fit(scaler.transform(training.x)).transform(scaler.transform(x))
    visible = expit(codes @ rbm.components_ + rbm.intercept_visible_)
    return Embedding(codes, scaler.inverse_transform(visible))


SAW_TEST_ROWS = "fitted on the test rows too"

METHODS = {
    "pca": Method("PCA", LINEAR_ROWS, _pca),
    "factor-analysis": Method("factor analysis", LINEAR_ROWS, _factors),
    "lda": Method("LDA", LINEAR_ROWS, _lda, "fitted on the labels"),
    "kernel-pca": Method("kernel PCA", QUADRATIC_ROWS, _kernel_pca),
    "mds": Method("MDS", None, _mds, SAW_TEST_ROWS),
    "isomap": Method("Isomap", QUADRATIC_ROWS, _isomap),
    "lle": Method("LLE", QUADRATIC_ROWS, _lle),
    "eigenmaps": Method("Laplacian eigenmaps", None, _eigenmaps, SAW_TEST_ROWS),
    "rbm": Method("RBM", LINEAR_ROWS, _rbm),
}

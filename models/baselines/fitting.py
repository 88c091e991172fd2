"""Fitting PCA as passes over the data, each a sum over chunks, so that Beam can run them."""

from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple, Protocol

import numpy as np

from ..rows import Rows
from .pca import Pca, centred

Sums = tuple[np.ndarray, ...]

MAX_EXACT_WIDTH = 1200
"""Past this many columns, no square matrix is formed."""
NEGLIGIBLE = 1e-6
"""A share of the greatest variance that float32 arithmetic cannot tell from none."""


class Pass(Protocol):
    """The first pass is given the state None, and the last one returns the `Pca`."""

    def measure(self, x: np.ndarray, state: Any) -> Sums:
        """One chunk's part. The caller adds up the parts of all chunks, array by array."""
        ...

    def finish(self, sums: Sums, state: Any) -> Any: ...


def passes(rows: int, width: int, components: int) -> list[Pass]:
    """How to find `components` components, or as many as the data has."""
    directions = 2 * components + 16
    if width <= max(MAX_EXACT_WIDTH, directions):
        return [Covariance(components)]
    # Rows span no more directions than there are of them. A few more keep the sketch exact.
    directions = min(directions, rows + 16)
    return [FirstSketch(directions), PowerStep(), PowerStep(), LastSketch(components)]


def fit_pca(rows: Rows, components: int) -> Pca:
    """Fits PCA in this process, with one chunk in memory at a time.

    Args:
        rows: float32 [rows, width]. A missing cell is NaN, and counts as its column's mean.
        components: How many to keep, if the data has that many.
    """
    state: Any = None
    for step in passes(rows.count, rows.sample(1).x.shape[1], components):
        parts = (step.measure(load().x, state) for load in rows.loaders)
        state = step.finish(reduce(lambda a, b: tuple(map(np.add, a, b)), parts), state)
    return state


@dataclass(frozen=True)
class Covariance:
    """The exact answer in one pass.

    The means that fill the gaps are known only at the end, so the gaps' products are kept apart.
    """

    components: int

    def measure(self, x: np.ndarray, state: None) -> Sums:
        missing = np.isnan(x)
        values = np.where(missing, 0, x).astype(np.float64)
        incomplete = missing.any(axis=1)
        gaps = missing[incomplete].astype(np.float64)
        products = values.T @ values, values[incomplete].T @ gaps, gaps.T @ gaps
        return np.array(len(x)), values.sum(axis=0), *products

    def finish(self, sums: Sums, state: None) -> Pca:
        rows, totals, value_by_value, value_by_gap, gap_by_gap = sums
        mean = totals / np.maximum(rows - gap_by_gap.diagonal(), 1)
        mixed = value_by_gap * mean
        scatter = value_by_value + mixed + mixed.T + (gap_by_gap - rows) * np.outer(mean, mean)
        variances, vectors = np.linalg.eigh(scatter / max(rows - 1, 1))
        variances = variances[::-1].clip(0)
        moments = Moments(int(rows), mean, float(variances.sum()))
        return _pca(moments, vectors.T[::-1], variances, _rank(variances)).first(self.components)


class Moments(NamedTuple):
    rows: int
    mean: np.ndarray
    total_variance: float


class Sketch(NamedTuple):
    """The state of randomized subspace iteration (Halko, Martinsson and Tropp 2011)."""

    moments: Moments
    basis: np.ndarray
    """[width, directions], orthonormal."""


@dataclass(frozen=True)
class FirstSketch:
    """The moments, and a start for the basis. A start needs no centring."""

    directions: int

    def measure(self, x: np.ndarray, state: None) -> Sums:
        missing = np.isnan(x)
        values = np.where(missing, 0, x)
        start = np.random.default_rng(0).standard_normal((x.shape[1], self.directions), np.float32)
        return (
            np.array(len(x)),
            missing.sum(axis=0),
            values.sum(axis=0, dtype=np.float64),
            np.square(values).sum(axis=0, dtype=np.float64),
            values.T @ (values @ start),
        )

    def finish(self, sums: Sums, state: None) -> Sketch:
        rows, gaps, totals, squares, product = sums
        mean = totals / np.maximum(rows - gaps, 1)
        variance = float((squares - totals * mean).clip(0).sum() / max(rows - 1, 1))
        return Sketch(Moments(int(rows), mean.astype(np.float32), variance), _orthonormal(product))


class _ScatterTimesBasis:
    def measure(self, x: np.ndarray, state: Sketch) -> Sums:
        offsets = centred(x, state.moments.mean)
        return (offsets.T @ (offsets @ state.basis),)


class PowerStep(_ScatterTimesBasis):
    def finish(self, sums: Sums, state: Sketch) -> Sketch:
        return state._replace(basis=_orthonormal(sums[0]))


@dataclass(frozen=True)
class LastSketch(_ScatterTimesBasis):
    """Nyström's estimate `C Q (Q' C Q)^-1 Q' C` of the covariance, which is worth another step."""

    components: int

    def finish(self, sums: Sums, state: Sketch) -> Pca:
        moments, basis = state
        product = sums[0].astype(np.float64) / max(moments.rows - 1, 1)
        values, vectors = np.linalg.eigh(basis.T @ product)
        real = values > NEGLIGIBLE * max(values[-1], 0)
        root = product @ (vectors / np.sqrt(np.where(real, values, np.inf)))
        directions, deviations, _ = np.linalg.svd(root, full_matrices=False)
        rank = min(moments.rows - 1, len(basis)) if real.all() else _rank(deviations**2)
        return _pca(moments, directions.T, deviations**2, rank).first(self.components)


def _orthonormal(columns: np.ndarray) -> np.ndarray:
    return np.linalg.qr(columns)[0].astype(np.float32)


def _rank(variances: np.ndarray) -> int:
    return int((variances > NEGLIGIBLE * variances.max()).sum())


def _pca(moments: Moments, directions: np.ndarray, variances: np.ndarray, rank: int) -> Pca:
    # A direction's sign is arbitrary: fix it, so that it does not follow the order of the chunks.
    largest = np.take_along_axis(directions, np.abs(directions).argmax(axis=1)[:, None], axis=1)
    return Pca(
        mean=moments.mean.astype(np.float32),
        components=(directions * np.sign(largest)).astype(np.float32),
        variances=variances.astype(np.float32),
        total_variance=moments.total_variance,
        rank=rank,
        rows=moments.rows,
    )

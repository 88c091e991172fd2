"""A fitted principal component analysis."""

import io
from dataclasses import asdict, dataclass, replace

import numpy as np


def centred(x: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """`x - mean`, where a missing cell counts as its column's mean."""
    offsets = x - mean
    offsets[np.isnan(offsets)] = 0
    return offsets


@dataclass(frozen=True)
class Pca:
    """A fitted PCA, with the same `encode`, `decode` and `sample` as an autoencoder."""

    mean: np.ndarray
    """float32 [width]."""
    components: np.ndarray
    """float32 [k, width]: orthonormal, the direction of most variance first."""
    variances: np.ndarray
    """float32 [k]: the variance along each component."""
    total_variance: float
    rank: int
    """How many directions the data varies in. For wide data it may be an upper bound."""
    rows: int

    @property
    def other_variance(self) -> float:
        """The mean variance of the directions that the components leave out."""
        count, width = self.components.shape
        return max(self.total_variance - float(self.variances.sum()), 0) / max(width - count, 1)

    def first(self, count: int) -> "Pca":
        """The same fit, with no more than `count` components."""
        return replace(self, components=self.components[:count], variances=self.variances[:count])

    def encode(self, x: np.ndarray) -> np.ndarray:
        """Rows [n, width] to codes [n, k]. A missing cell counts as its column's mean."""
        return centred(x, self.mean) @ self.components.T

    def decode(self, code: np.ndarray) -> np.ndarray:
        """Codes [n, k] to rows [n, width]."""
        return code @ self.components + self.mean

    def sample(self, seeds: np.ndarray) -> np.ndarray:
        """One row per seed from probabilistic PCA (Tipping and Bishop 1999)."""
        deviation = np.sqrt(self.other_variance)
        noise = np.empty((len(seeds), len(self.mean)), np.float32)
        for row, seed in zip(noise, np.asarray(seeds).astype(np.uint64), strict=True):
            np.random.default_rng(seed).standard_normal(dtype=np.float32, out=row)
        stretched = (noise @ self.components.T) * (np.sqrt(self.variances) - deviation)
        return (self.decode(stretched) + deviation * noise).astype(np.float32)

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        np.savez(buffer, **asdict(self))
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Pca":
        with np.load(io.BytesIO(data)) as saved:
            fields = {name: value if value.ndim else value.item() for name, value in saved.items()}
        return cls(**fields)

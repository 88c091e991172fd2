"""The two classical anomaly scores: PCA's error, and the Mahalanobis distance."""

from dataclasses import dataclass

import numpy as np

from .pca import Pca, centred

MIN_VARIANCE = 1e-4
RIDGE = 0.01
"""Added to each variance, as a share of their mean, since a constant column has none."""


@dataclass(frozen=True)
class LinearDistance:
    """The length of a row's offset from the mean, with a gain for each principal direction."""

    pca: Pca
    gains: np.ndarray
    """[components]."""
    other_gain: float
    """That of the directions which the components leave out."""

    @classmethod
    def mahalanobis(cls, pca: Pca) -> "LinearDistance":
        """Divides each direction by its standard deviation."""
        added = RIDGE * pca.total_variance / len(pca.mean) + MIN_VARIANCE
        return cls(pca, (pca.variances + added) ** -0.5, (pca.other_variance + added) ** -0.5)

    @classmethod
    def reconstruction_error(cls, pca: Pca) -> "LinearDistance":
        """Counts only what the components leave out."""
        return cls(pca, np.zeros_like(pca.variances), 1.0)

    def predict(self, x: np.ndarray) -> dict[str, np.ndarray]:
        """The `score` of each row [n, width]. A missing cell counts for nothing."""
        offsets, components = centred(x, self.pca.mean), self.pca.components
        along = offsets @ components.T * (self.gains - self.other_gain)
        scaled = np.where(np.isnan(x), 0, self.other_gain * offsets + along @ components)
        return {"score": np.linalg.norm(scaled, axis=1)}


def detection_baselines(pca: Pca, components: int) -> dict[str, LinearDistance]:
    """Both scores by name. PCA's error is that of the first `components`."""
    return {
        "PCA's error": LinearDistance.reconstruction_error(pca.first(components)),
        "the Mahalanobis distance": LinearDistance.mahalanobis(pca),
    }

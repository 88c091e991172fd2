"""A Gaussian of the patches for each region of a picture, as in PaDiM (Defard et al. 2020).

The Mahalanobis distance from one is what the best linear denoising autoencoder of that region
would take off a patch, weighed by direction. So it has a closed form, and needs no training.
"""

from typing import NamedTuple

import numpy as np

PRIOR_PICTURES = 20
"""Each covariance is shrunk as if so many more pictures had varied alike in all directions."""
FLOOR = 0.02
MIN_VARIANCE = 1e-4


class Moments(NamedTuple):
    """Sums over some pictures, in which a region's patches share one picture's weight."""

    pictures: int
    sums: np.ndarray
    """[regions, features]."""
    products: np.ndarray
    """[regions, features, features]."""

    @classmethod
    def of(cls, patches: np.ndarray) -> "Moments":
        """Takes [regions, pictures, patches in one, features]."""
        regions, pictures, each, features = patches.shape
        flat = patches.reshape(regions, -1, features).astype(np.float32)
        products = flat.transpose(0, 2, 1) @ flat
        return cls(pictures, flat.sum(1, np.float64) / each, products.astype(np.float64) / each)

    def plus(self, other: "Moments", sign: int = 1) -> "Moments":
        """Those of both sets of pictures, or with a `sign` of -1, of these without the others."""
        return Moments(*(own + sign * theirs for own, theirs in zip(self, other, strict=True)))  # pyright: ignore[reportArgumentType]


class Gaussians(NamedTuple):
    """Each region's mean [regions, features] and whitening [regions, features, features]."""

    means: np.ndarray
    whitenings: np.ndarray

    @classmethod
    def of(cls, moments: Moments) -> "Gaussians":
        """Fits them to the pictures that `moments` are of."""
        count, features = max(moments.pictures, 1), moments.sums.shape[1]
        means = moments.sums / count
        scatters = moments.products - count * means[:, :, None] * means[:, None]
        variances = np.einsum("rii->r", scatters) / (count * features)
        # A region that never varies, such as a black margin, is given a little of the others' play.
        variances += FLOOR * variances.mean() + MIN_VARIANCE
        prior = PRIOR_PICTURES * variances[:, None, None] * np.eye(features)
        roots = np.linalg.cholesky((scatters + prior) / (count + PRIOR_PICTURES))
        whitenings = np.linalg.inv(roots).transpose(0, 2, 1)
        return cls(means.astype(np.float32), np.ascontiguousarray(whitenings, np.float32))

    def distances(self, patches: np.ndarray) -> np.ndarray:
        """Takes [regions, pictures, patches in one, features], and drops the last axis."""
        offsets = patches.reshape(len(patches), -1, patches.shape[3]) - self.means[:, None]
        return np.linalg.norm(offsets @ self.whitenings, axis=2).reshape(patches.shape[:3])

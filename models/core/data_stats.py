"""What is known of the data before the first step."""

from dataclasses import dataclass

import numpy as np

from ..baselines import Pca
from ..rows import Chunk


def baseline_components(pca: Pca, code_size: int) -> int:
    """How many components to compare a code with. At full rank PCA would make no error."""
    return code_size if code_size < pca.rank else max(pca.rank // 2, 1)


@dataclass(frozen=True)
class DataStats:
    """What the members of the slots set their first weights from, in `adapt`."""

    pca: Pca
    """Fitted on all training rows."""
    sample: Chunk
    """Up to 2,048 training rows, as `sample.x` [rows, width] and `sample.labels` [rows]."""
    active_units: int
    """How many of the code's numbers a row is expected to use."""
    old_codes: np.ndarray | None = None
    """The sample's codes from the served version, if the new ones must start near them."""

    @property
    def variance(self) -> float:
        """The data's variance, as a mean over the cells of a row."""
        return max(self.pca.total_variance, 1e-12) / len(self.pca.mean)

    @property
    def error(self) -> float:
        """The size of a row's squared error that a model can expect. It is PCA's, but never 0."""
        kept = float(self.pca.variances[: baseline_components(self.pca, self.active_units)].sum())
        total = self.variance * len(self.pca.mean)
        return max(total - kept, total / 100)

    @property
    def cell_error(self) -> float:
        """`error` for one cell."""
        return self.error / len(self.pca.mean)

    def stds(self, directions: np.ndarray) -> np.ndarray:
        """The standard deviation along each column, kept far enough from 0 to divide by."""
        variances = self.pca.variances @ np.square(self.pca.components @ directions)
        return np.sqrt(np.maximum(variances, self.variance / 100))

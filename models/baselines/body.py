"""A body's own baseline, for a job at which plain PCA would be no fair comparison."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...schemas.blocks import Block
from ...schemas.model_options import ModelOptions
from ...schemas.slots.registry import BODIES, load_plugins
from ..measures import Predictor, squared_errors
from ..rows import Rows

Reconstruct = Callable[[np.ndarray], np.ndarray]
"""Takes rows [rows, width] to their reconstructions."""


class BodyBaseline(NamedTuple):
    """The method that the gate compares a body with, in PCA's place.

    Attributes:
        name: What the summary calls it.
        fit: Takes the training rows, their blocks and the code's size.
    """

    name: str
    fit: Callable[[Rows, Sequence[Block], int], Reconstruct]

    def predictor(
        self, pca: Predictor, training: Rows, blocks: Sequence[Block], size: int
    ) -> Predictor:
        """Fits it. Reconstructions and scores are its own; codes, hashes and samples are PCA's."""
        return _Predictor(pca, self.fit(training, blocks, size))


def body_baseline(options: ModelOptions) -> BodyBaseline | None:
    """Returns the baseline of the body that the settings choose, or None if that is PCA."""
    kind = options.recipe().body.kind
    if kind not in BODIES.built_in:
        load_plugins(options.plugins)
    return BODIES[kind].baseline


@dataclass(frozen=True)
class _Predictor:
    pca: Predictor
    reconstruct: Reconstruct

    def predict(self, x: np.ndarray) -> dict[str, np.ndarray]:
        reconstruction = self.reconstruct(x)
        own = {"reconstruction": reconstruction, "score": squared_errors(x, reconstruction)}
        return {**self.pca.predict(x), **own}

    def impute(self, x: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(x), self.reconstruct(x), x)

    def sample(self, seeds: np.ndarray) -> np.ndarray:
        return self.pca.sample(seeds)

"""PCA as a predictor, so that the gate measures it as it does a model."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...schemas.blocks import Block, spans
from ...schemas.results.model_summary import ModelSummary
from ..measures import Predictor, squared_errors
from ..rows import Chunk
from .itq import Hyperplanes, fit_itq
from .pca import Pca
from .regression import Regression


def pca_predictor(
    pca: Pca, summary: ModelSummary, blocks: Sequence[Block], training_sample: Chunk
) -> Predictor:
    """PCA at the model's size, with ITQ for hashes and probabilistic PCA for samples and holes."""
    for_hashes = pca.first(summary.bits)
    planes = fit_itq(for_hashes.encode(training_sample.x), summary.bits)
    return PcaPredictor(pca.first(summary.pca_components), for_hashes, planes, blocks, pca)


@dataclass(frozen=True)
class PcaPredictor:
    pca: Pca
    for_hashes: Pca
    planes: Hyperplanes
    blocks: Sequence[Block]
    for_regression: Pca

    def predict(self, x: np.ndarray) -> dict[str, np.ndarray]:
        code = self.pca.encode(x)
        reconstruction = self.pca.decode(code)
        return {
            "code": code,
            "reconstruction": reconstruction,
            "hash": self.planes.hash(self.for_hashes.encode(x)),
            "score": squared_errors(x, reconstruction),
        }

    def impute(self, x: np.ndarray) -> np.ndarray:
        return np.asarray(Regression(self.for_regression).impute(x))

    def sample(self, seeds: np.ndarray) -> np.ndarray:
        x = self.pca.sample(seeds)
        for block, span in zip(self.blocks, spans(self.blocks), strict=True):
            if block.is_bounded:
                x[:, span] = x[:, span].clip(0, 1)
        return x

"""A model that has not been exported, as the gate's measures take it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.batches import in_batches


@dataclass(frozen=True)
class InMemoryPredictor:
    heads: Any

    def predict(self, x: np.ndarray) -> dict[str, np.ndarray]:
        return in_batches(self._predict, x)

    def impute(self, x: np.ndarray) -> np.ndarray:
        return in_batches(self.heads.impute, x)

    def search(self, x: np.ndarray) -> dict[str, np.ndarray]:
        outputs = in_batches(self.heads.query, x)
        return outputs | {"decoded": in_batches(self.heads.point, outputs["code"])}

    def sample(self, seeds: np.ndarray) -> np.ndarray:
        return in_batches(self.heads.autoencoder.sample, seeds)

    def _predict(self, x: Any) -> dict[str, Any]:
        return {
            "code": self.heads.autoencoder.encode(x),
            "reconstruction": self.heads.autoencoder.reconstruct(x),
            "hash": self.heads.hash(x),
            "score": self.heads.score(x)["score"],
        }

"""The gate for a model that scores a picture by its worst patches.

Its baseline is PCA's error on the same patches. Where no label marks real faults, each test
picture is given a few made-up ones that are small and local, as real ones are.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ...models.measures.detection import MIN_MADE_UP, basis_of, is_labelled, misranked_share
from ...models.measures.faults import with_faults
from ...schemas.dataset import Feature
from ..artifacts.predictors import SavedModelPredictor

BASELINE = "PCA's error on the patches"
MAX_TRIES = 3
MAX_MADE_UP = 1000


class Inspected(NamedTuple):
    """One batch of test pictures, as each predictor scored them."""

    labels: np.ndarray
    scores: dict[str, np.ndarray]
    faulty: dict[str, np.ndarray]
    """[pictures or fewer, tries]: their scores with a made-up fault."""

    @classmethod
    def of(
        cls,
        models: Mapping[str, SavedModelPredictor],
        tensors: dict[str, np.ndarray],
        labels: np.ndarray,
        test_rows: int,
        feature: Feature,
    ) -> tuple["Inspected", dict[str, np.ndarray]]:
        """Also gives all the outputs of the first of `models`, whose patches the baseline has."""

        def scores(found: Sequence[dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
            named = {name: own["score"] for name, own in zip(models, found, strict=True)}
            return named | {BASELINE: found[0]["baseline"]}

        found = [model.inspect(tensors) for model in models.values()]
        tries = int(np.clip(MIN_MADE_UP // test_rows, 1, MAX_TRIES))
        some = np.arange(int(np.ceil(len(labels) * min(MAX_MADE_UP / test_rows, 1)))).repeat(tries)
        changed = {name: cells[some] for name, cells in tensors.items()}
        changed[feature.detail_tensor] = with_faults(changed[feature.detail_tensor])
        faulty = scores([model.inspect(changed) for model in models.values()])
        faulty = {name: each.reshape(-1, tries) for name, each in faulty.items()}
        return cls(labels, scores(found), faulty), found[0]


def missed_faults(batches: Sequence[Inspected]) -> tuple[dict[str, np.ndarray], str]:
    """Each predictor's losses, whose mean is 1 - ROC-AUC, and what they rest on."""
    labels, losses = np.concatenate([batch.labels for batch in batches]), {}
    for name in batches[0].scores:
        scores = np.concatenate([batch.scores[name] for batch in batches])
        faulty = np.concatenate([batch.faulty[name] for batch in batches])
        if is_labelled(labels):
            faulty, scores = scores[labels == 1, None], scores[labels < 1]
        losses[name] = misranked_share(faulty.ravel(), scores).reshape(faulty.shape).mean(axis=1)
    return losses, basis_of(labels)

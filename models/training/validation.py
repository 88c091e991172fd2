"""The gate's measure, taken on the validation rows as training goes."""

from collections.abc import Mapping

import numpy as np

from ...schemas.goals import GOALS
from ...schemas.model_options import ModelOptions
from ...schemas.slots.recipe import Recipe
from ..autoencoder import Autoencoder
from ..backends import backend
from ..measures import MEASURES, Predictor, Sample
from ..rows import Rows

MAX_CELLS = 2**21
MAX_PAIRED_ROWS = 1000

LOSS_MEASURES = {"hinge": "separation", "correntropy": "robust_error"}
PENALTY_MEASURES = {
    "laplacian": "lost_neighbours",
    "stress": "stress",
    "relations": "similarity_error",
}


def gate_measure(options: ModelOptions, recipe: Recipe) -> str:
    """Returns the name of the measure that the gate decides by: the goal's, or the model's own."""
    return GOALS[options.goal].measure(recipe) or own_measure(recipe)


def own_measure(recipe: Recipe) -> str:
    """What the model gives up squared error for, if anything."""
    if recipe.code.kind == "binary":
        return recipe.hash_measure
    if recipe.loss.kind in LOSS_MEASURES:
        return LOSS_MEASURES[recipe.loss.kind]
    if getattr(recipe.penalties.get("laplacian"), "graph", None) == "labels":
        return "mixed_classes"
    for penalty, measure in PENALTY_MEASURES.items():
        if penalty in recipe.penalties:
            return measure
    otherwise = recipe.corruption.measure if recipe.is_corrupted else recipe.body.measure
    return recipe.code.measure or otherwise


class Validation:
    """The model as a `Predictor`.

    Scores, and the hashes of a plain code, are fitted after training. Until then the model's own
    measure stands in for theirs.
    """

    def __init__(
        self, model: Autoencoder, options: ModelOptions, rows: Rows, training: Rows
    ) -> None:
        name = gate_measure(options, model.recipe)
        if name in ("detection", "imputation", "monitoring", "recall", "retrieval"):
            name = own_measure(model.recipe)
        self._model, self._name, self._measure = model, name, MEASURES[name]
        paired = self._measure.shortfall or name in (*PENALTY_MEASURES.values(), "sample_distance")
        count = MAX_PAIRED_ROWS if paired else int(np.clip(MAX_CELLS // model.width, 256, 8192))
        x, labels = rows.sample(count)
        if name == "retrieval":
            # Hashes are made without labels, so labels do not choose between them either.
            labels = np.full_like(labels, -1)
        self._sample = self._measure.with_search(Sample(x, labels, model.blocks, options), training)
        self._predict = backend.compiled(
            lambda x: (model.encode(x), model.reconstruct(x)), model.variables, xla=False
        )
        self._draw = backend.compiled(model.sample, model.variables, xla=False)

    def losses(self, other: Predictor | None = None) -> np.ndarray:
        """The model's, or another predictor's on the same rows."""
        if other is not None:
            return self._measure(other, self._sample)
        if self._name == "sample_distance":
            self._model.calibrate(self._sample.x)
        return self._measure(self, self._sample)

    def predict(self, x: np.ndarray) -> Mapping[str, np.ndarray]:
        code, reconstruction = map(np.asarray, self._predict(x))
        packed = np.packbits(code > 0, axis=1, bitorder="little")
        return {"code": code, "reconstruction": reconstruction, "hash": packed}

    def impute(self, x: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(x), self.predict(x)["reconstruction"], x)

    def sample(self, seeds: np.ndarray) -> np.ndarray:
        return np.asarray(self._draw(seeds))

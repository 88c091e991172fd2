"""The served version whose codes and hashes a retrained model is to keep."""

from typing import NamedTuple

import numpy as np

from ...schemas.results.model_summary import ModelSummary
from ...schemas.slots.recipe import Recipe
from ..measures import Subject


class Predecessor(NamedTuple):
    """It has the new model's code size, and takes rows in the new model's units."""

    subject: Subject
    summary: ModelSummary

    def codes(self, x: np.ndarray) -> np.ndarray:
        return self.subject.answer(x)["code"]


def can_be_aligned(recipe: Recipe) -> bool:
    """An affine map would spoil bits, sparse codes and bounded ones."""
    code = recipe.code
    return code.kind != "binary" and code.activation == "linear" and not recipe.is_sparse

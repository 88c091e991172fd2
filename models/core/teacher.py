"""The served version, as the teacher whose codes and hashes a retrained model is to keep."""

from typing import NamedTuple

import numpy as np

from ...schemas.results.model_summary import ModelSummary
from ...schemas.slots.recipe import Recipe
from ...schemas.slots.registry import CODES
from ..measures import Predictor


class Teacher(NamedTuple):
    """It has the new model's code size, and takes rows in the new model's units."""

    predictor: Predictor
    summary: ModelSummary

    def codes(self, x: np.ndarray) -> np.ndarray:
        """Its codes [rows, code size] for transformed rows [rows, width]."""
        return self.predictor.predict(x)["code"]


def can_be_aligned(recipe: Recipe) -> bool:
    """Whether an affine map may follow the code.

    It would spoil binary, sparse or bounded codes, and might spoil a plugin's.
    """
    code = recipe.code
    is_real = code.kind in CODES.built_in and code.kind != "binary"
    return is_real and code.activation == "linear" and not recipe.is_sparse

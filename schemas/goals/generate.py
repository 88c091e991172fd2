"""New rows like those of the data."""

from typing import Any

from ..errors import InputError
from ..slots.presets import DEFAULT
from ..slots.recipe import Recipe
from .base import Goal

MAX_MIXTURE_CODE_SIZE = 128
"""The cost of a mixture prior grows with the square of the code's size."""


class Generate(Goal):
    """A variational model, gated by a two-sample distance against probabilistic PCA.

    A table's rows are drawn a cell at a time instead, by a masked autoencoder.
    """

    preset = "variational"
    conv_budget = 2
    cells_budget = 2
    validates_by_likelihood = True
    panel = "samples"
    command = ("sample", "-n", "100")
    writes_images = True

    def needs_preset(self, recipe: Recipe) -> bool:
        return recipe.sampling is None

    def check(self, recipe: Recipe) -> None:
        if recipe.sampling is None:
            raise InputError(
                "The goal generate needs a model that can sample. Leave out code.kind."
            )

    def models_cells(self, recipe: Recipe) -> bool:
        """Someone who names another model wants that one's samples."""
        return recipe.code.kind == self.preset and {DEFAULT, self.preset}.issuperset(recipe.presets)

    def code_defaults(self, recipe: Recipe, code_size: int) -> dict[str, Any]:
        if recipe.code.kind == "variational" and code_size <= MAX_MIXTURE_CODE_SIZE:
            return {"prior": "mixture", "components": 20}
        return {}

    def measure(self, recipe: Recipe) -> str:
        return "sample_distance"

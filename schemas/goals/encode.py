"""Short codes from which rows can be reconstructed."""

from ..results.units import VectorRule
from ..slots.recipe import Recipe
from .base import Goal


class Encode(Goal):
    """Codes of a size that suits the data, gated by reconstruction error against PCA."""

    conv_budget = 1.4
    augments_images = True
    reports_neighbours = True

    def vector_rule(self, recipe: Recipe) -> VectorRule:
        """Unit vectors are embeddings. Any other array may be a table, with columns of any unit."""
        return "unit"

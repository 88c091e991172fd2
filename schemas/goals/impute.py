"""A table's empty cells, filled."""

from collections.abc import Sequence

from ..blocks import Block, cell_blocks
from ..errors import InputError
from ..slots.recipe import Recipe
from .base import Goal


class Impute(Goal):
    """A masked autoencoder, gated by its error on hidden cells against regression through PCA."""

    cells_budget = 2
    panel = "filled"
    command = ("impute", "DATA")

    def check_rows(self, blocks: Sequence[Block]) -> None:
        if not cell_blocks(blocks):
            raise InputError(
                "The goal impute fills the numbers and categories of a table, and this data has "
                "none. Use --goal denoise --set corruption.kind=masking, and then `reconstruct`."
            )

    def models_cells(self, recipe: Recipe) -> bool:
        return True

    def effort(self, recipe: Recipe, blocks: Sequence[Block]) -> float:
        # The default autoencoder fills no cell.
        return 1 if recipe.presets else 0.25

    def measure(self, recipe: Recipe) -> str:
        return "imputation"

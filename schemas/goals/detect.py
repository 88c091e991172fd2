"""Anomaly scores."""

from collections.abc import Sequence

from ..blocks import Block, is_table
from ..results.encoders import PictureView
from ..slots.recipe import Recipe
from .base import Goal


class Detect(Goal):
    """A denoising model, gated by the ROC-AUC of its scores against two linear distances."""

    preset = "denoising"
    takes_any_noise = True
    scores_thoroughly = True
    panel = "anomalies"
    command = ("score", "DATA")

    def needs_preset(self, recipe: Recipe) -> bool:
        return not recipe.is_corrupted and recipe.body.needs_noise_to_detect

    def models_cells(self, recipe: Recipe) -> bool:
        return True

    def effort(self, recipe: Recipe, blocks: Sequence[Block]) -> float:
        # Other networks than the default autoencoder make most of a table's score.
        return 0.25 if is_table(blocks) and recipe.presets == (self.preset,) else 1

    def picture_view(self, recipe: Recipe, has_backbone: bool) -> PictureView:
        """A fault is small, and is lost in the error of a whole picture."""
        return "patches"

    def measure(self, recipe: Recipe) -> str:
        return "detection"

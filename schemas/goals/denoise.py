"""Clean rows from noisy ones."""

from ..errors import InputError
from ..slots.recipe import Recipe
from .base import Goal


class Denoise(Goal):
    """A denoising model, gated against PCA by its error on rows with the noise of its training."""

    preset = "denoising"
    takes_any_noise = True
    augments_images = True
    panel = "denoised"
    command = ("reconstruct", "DATA")
    writes_images = True

    def needs_preset(self, recipe: Recipe) -> bool:
        return not recipe.is_corrupted

    def check(self, recipe: Recipe) -> None:
        if not recipe.is_corrupted:
            raise InputError("The goal denoise needs noise to train on. Leave out corruption.kind.")

    def measure(self, recipe: Recipe) -> str:
        return recipe.corruption.measure

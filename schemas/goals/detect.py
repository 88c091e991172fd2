"""Anomaly scores."""

from ..slots.recipe import Recipe
from .base import Goal


class Detect(Goal):
    """A denoising model, gated by the ROC-AUC of its scores against that of PCA's error."""

    preset = "denoising"
    takes_any_noise = True
    scorer = "neighbours"
    panel = "anomalies"
    command = ("score", "DATA")

    def needs_preset(self, recipe: Recipe) -> bool:
        return not recipe.is_corrupted and recipe.body.needs_noise_to_detect

    def measure(self, recipe: Recipe) -> str:
        return "detection"

"""Alerts on series in time."""

from ..slots.recipe import Recipe
from .base import Goal


class Monitor(Goal):
    """A forecast of each next point, gated by the ROC-AUC of its scores on the latest rows."""

    preset = "basic"
    max_steps = 2000
    follows_time = True
    command = ("events", "DATA")

    def needs_preset(self, recipe: Recipe) -> bool:
        """One dense layer is the fastest body, and a live monitor runs it on every point."""
        return not (recipe.presets or recipe.body.model_fields_set)

    def measure(self, recipe: Recipe) -> str:
        return "monitoring"

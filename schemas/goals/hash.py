"""Hashes to search by."""

from ..slots.combinations import conflicts
from ..slots.recipe import Recipe
from .base import Goal


class Hash(Goal):
    """A binary code, gated by how well it retrieves a row's matches, against ITQ."""

    preset = "hashing"
    panel = "neighbours"
    command = ("hash", "DATA")

    def needs_preset(self, recipe: Recipe) -> bool:
        """A code that cannot be made binary is hashed by ITQ instead."""
        is_plain = recipe.code.kind == "plain"
        return is_plain and not any(conflicts(recipe.changed(code={"kind": "binary"})))

    def measure(self, recipe: Recipe) -> str:
        return "retrieval"

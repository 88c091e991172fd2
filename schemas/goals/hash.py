"""Hashes to search by."""

from ..results.encoders import PictureView
from ..results.units import VectorRule
from ..slots.combinations import conflicts
from ..slots.recipe import Recipe
from .base import Goal


class Hash(Goal):
    """A binary code, gated against ITQ by how well it finds a row's neighbours, or its topic."""

    panel = "neighbours"
    command = ("hash", "DATA")
    sizes_are_bits = True
    reports_neighbours = True

    def preset_for(self, recipe: Recipe) -> str:
        return "hashing" if recipe.matches_topics else "binary"

    def needs_preset(self, recipe: Recipe) -> bool:
        """A code that cannot be made binary is hashed by ITQ instead."""
        is_plain = recipe.code.kind == "plain"
        return is_plain and not any(conflicts(recipe.changed(code={"kind": "binary"})))

    def measure(self, recipe: Recipe) -> str:
        return recipe.hash_measure

    def picture_view(self, recipe: Recipe, has_backbone: bool) -> PictureView:
        """Pixels say next to nothing of what a photograph shows, but a fingerprint finds copies."""
        wants_pixels = has_backbone or recipe.matches_topics or recipe.body.image is not None
        return "whole" if wants_pixels else "fingerprint"

    def vector_rule(self, recipe: Recipe) -> VectorRule:
        return "" if recipe.matches_topics else "any"

"""Visual inspection: a picture's anomaly score from its worst patches, with a map of them."""

from .fitting import MAX_PICTURES, fit_inspector
from .inspector import Inspector
from .patches import Patches, pixel_patches, with_neighbours

__all__ = [
    "MAX_PICTURES",
    "Inspector",
    "Patches",
    "fit_inspector",
    "pixel_patches",
    "with_neighbours",
]

"""Heat maps of where a picture is faulty, drawn over the picture."""

import io

import numpy as np
from PIL import Image

MAX_SIDE = 1024
HALF_HEAT = 4
"""The map's value that gets the middle colour. It is fixed, so that maps can be compared."""
DIMMING = 0.45
HEAT_COLOURS = np.array([[0, 0, 0], [200, 30, 30], [255, 210, 0], [255, 255, 255]])


def heat_map(picture: bytes | np.ndarray, heat: np.ndarray) -> np.ndarray:
    """Gives uint8 [height, width, 3]: the picture in dim grey, and from red to white where hot.

    Args:
        picture: A PNG or JPEG file, which is empty if the picture is missing, or uint8 pixels.
        heat: [rows, columns] over the whole picture, as the `score` signature's `map` has it.
    """
    grey = _grey(picture) if len(picture) else Image.new("L", (heat.shape[1], heat.shape[0]))
    grey.thumbnail((MAX_SIDE, MAX_SIDE))
    enlarged = np.asarray(Image.fromarray(heat).resize(grey.size, Image.Resampling.BILINEAR))
    warmth = np.square(enlarged) / (np.square(enlarged) + HALF_HEAT**2)
    stops = np.linspace(0, 1, len(HEAT_COLOURS))
    colours = np.stack([np.interp(warmth, stops, channel) for channel in HEAT_COLOURS.T], -1)
    dimmed = DIMMING * np.asarray(grey) * (1 - warmth)
    return (colours + dimmed[..., None]).clip(0, 255).astype(np.uint8)


def _grey(picture: bytes | np.ndarray) -> Image.Image:
    if isinstance(picture, bytes):
        return Image.open(io.BytesIO(picture)).convert("L")
    return Image.fromarray(np.atleast_3d(picture)[..., :3].mean(axis=2).astype(np.uint8))

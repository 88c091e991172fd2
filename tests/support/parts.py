"""Made-up pictures: washers, with or without a scratch, and scenes."""

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter

SCRATCH = np.s_[14:16, 24:40]
"""Where it lies on a washer of 64 x 64."""


def washers(count, seed=0, scratched=False):
    """uint8 [count, 64, 64, 1], each a little off centre and with its own grain."""
    random = np.random.default_rng(seed)
    down, across = np.mgrid[:64, :64][:, None] - 32 + random.uniform(-1, 1, (2, count, 1, 1))
    is_metal = abs(np.hypot(down, across) - 18) < 12
    pixels = np.where(is_metal, random.normal(150, 3, (count, 1, 1)), 40)
    pixels += random.normal(0, 4, pixels.shape)
    pixels[(slice(None), *SCRATCH)] -= 60 * scratched
    return pixels.clip(0, 255).astype(np.uint8)[..., None]


def scenes(count, seed=0):
    """Colour pictures of 96 x 128, with soft shapes and hard edges."""
    noise = np.random.default_rng(seed).normal(size=(count, 96, 128, 3))
    fields = gaussian_filter(noise, (0, 10, 10, 0))
    fields /= fields.std()
    pixels = 110 + 25 * fields + 40 * np.sign(fields[..., :1])
    return list(map(Image.fromarray, pixels.clip(0, 255).astype(np.uint8)))


def write_pictures(folder, pictures):
    folder.mkdir(parents=True)
    for number, pixels in enumerate(pictures):
        Image.fromarray(np.squeeze(pixels)).save(folder / f"{number:03}.png")
    return folder

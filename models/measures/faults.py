"""Made-up faults in pictures: scratches, stains, and pieces that are out of place."""

import numpy as np

SIZES = (0.04, 0.12)
"""The least and greatest half length of a fault, as a share of the picture's side."""
CONTRASTS = (25, 70)
"""In levels of 255."""


def with_faults(pictures: np.ndarray) -> np.ndarray:
    """Gives each of uint8 [n, height, width, channels] one fault, of the three kinds in turn."""
    height, width = sides = np.array(pictures.shape[1:3])
    down, across = np.mgrid[:height, :width]
    random, faulty = np.random.default_rng(0), pictures.astype(np.float32)
    for number, picture in enumerate(faulty):
        (y, x), angle = sides * random.uniform(0.15, 0.85, 2), random.uniform(0, np.pi)
        offsets = (across - x + 1j * (down - y)) * np.exp(1j * angle)
        length = max(random.uniform(*SIZES) * np.sqrt(height * width), 2)
        is_scratch, is_stain = number % 3 == 0, number % 3 == 1
        breadth = 1.2 if is_scratch else length / 2
        inside = np.hypot(offsets.real / length, offsets.imag / breadth) <= 1
        if is_scratch or is_stain:
            picture[inside] += random.uniform(*CONTRASTS) * (
                -1 if picture[inside].mean() > 80 else 1
            )
        else:
            elsewhere = np.roll(picture, (sides * random.uniform(0.2, 0.8, 2)).astype(int), (0, 1))
            picture[inside] = elsewhere[inside]
    return faulty.clip(0, 255).round().astype(np.uint8)

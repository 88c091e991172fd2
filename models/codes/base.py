"""What a code is."""

import numpy as np

from ...schemas.slots.recipe import Recipe
from ..backends import Tensor
from ..core.noise import Noise
from ..core.start import Start
from ..core.tensors import Part
from ..penalties import Penalty


class Code(Part):
    """The encoder's raw outputs, and the decoder's inputs, have a spread of about 1."""

    def __init__(self, recipe: Recipe, size: int) -> None:
        super().__init__()
        self.settings = recipe.code
        self.size = size
        self.outputs = size
        """How many raw numbers it wants from the encoder."""

    def penalties(self, recipe: Recipe) -> dict[str, Penalty]:
        """Makes the terms that give it its shape."""
        return {}

    def start(self, start: Start) -> np.ndarray:
        """The linear map that it starts as, [width, size]: here, the principal components."""
        components = start.pca.components[: self.size]
        return np.pad(components.T, [(0, 0), (0, self.size - len(components))])

    def settle(self, raw: Tensor) -> Tensor:
        """The code that users get."""
        return raw

    def draw(self, raw: Tensor, noise: Noise) -> Tensor:
        """The code that the decoder is trained on."""
        return self.settle(raw)

    def standardised(self, code: Tensor) -> Tensor:
        return code

    def prior(self, noise: Noise) -> Tensor:
        return noise.normal(self.size)

    def active_units(self, codes: np.ndarray) -> float | None:
        """How many units carry something, for a code that may leave some idle."""
        return None


def mixed_components(start: Start, size: int) -> np.ndarray:
    """A frame in the leading components, so that each unit starts with a like share.

    It is random, or else the one that comes nearest to the old codes.
    """
    count = min(size, len(start.pca.components), max(start.pca.rank, 1))
    frame = np.linalg.qr(np.random.default_rng(0).standard_normal((size, count), np.float32))[0]
    if start.old_codes is not None:
        scores = start.pca.first(count).encode(start.sample.x)
        left, _, right = np.linalg.svd(start.old_codes.T @ scores, full_matrices=False)
        frame = left @ right
    return start.pca.components[:count].T @ frame.T

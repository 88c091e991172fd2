"""The base class of the codes."""

from typing import Any

import numpy as np

from ...schemas.slots.recipe import Recipe
from ...schemas.slots.settings import CodeSettings
from ..backends import Tensor
from ..core.data_stats import DataStats
from ..core.noise import Noise
from ..core.tensors import BuiltLayer
from ..penalties.base import Penalty


class Code(BuiltLayer):
    """What lies between the encoder and the decoder. A subclass usually writes `activate`.

    The encoder's raw outputs, and the decoder's inputs, have a standard deviation of about 1.

    Args:
        recipe: The settings of all slots. `self.settings` is the code's own.
        size: How many numbers a code has.
    """

    settings_class: type[CodeSettings] = CodeSettings
    """A subclass of `CodeSettings` adds the code's own settings and conflicts."""

    def __init__(self, recipe: Recipe, size: int) -> None:
        super().__init__()
        self.recipe, self.size = recipe, size
        self.settings: Any = recipe.code
        self.outputs = size
        """How many raw numbers it wants from the encoder."""
        self.setup()

    def setup(self) -> None:
        """Creates any weights."""

    def adapt(self, stats: DataStats) -> np.ndarray:
        """Sets whatever depends on the data, and returns the linear map to start as.

        The map is [width, size], and by default the principal components.
        """
        components = stats.pca.components[: self.size]
        return np.pad(components.T, [(0, 0), (0, self.size - len(components))])

    def penalties(self, recipe: Recipe) -> dict[str, Penalty]:
        """Creates the terms of the objective that shape this code, by name."""
        return {}

    def activate(self, raw: Tensor) -> Tensor:
        """Takes the encoder's outputs [rows, outputs] to the code that users get, [rows, size]."""
        return raw

    def sample(self, raw: Tensor, noise: Noise) -> Tensor:
        """Replaces `activate` for the code that the decoder is trained on."""
        return self.activate(raw)

    def standardise(self, code: Tensor) -> Tensor:
        """Takes codes [rows, size] to the decoder's inputs."""
        return code

    def prior(self, noise: Noise) -> Tensor:
        """Draws codes [rows, size] for new rows, if the settings class says `has_prior`."""
        return noise.normal(self.size)

    def active_units(self, codes: np.ndarray) -> float | None:
        """Counts the units that carry information, for a code that may leave some unused."""
        return None


def mixed_components(stats: DataStats, size: int) -> np.ndarray:
    """Returns [width, size]: a rotation of the leading components, so that all units start alike.

    It is random, or else the one that comes nearest to the old codes.
    """
    count = min(size, len(stats.pca.components), max(stats.pca.rank, 1))
    rotation = np.linalg.qr(np.random.default_rng(0).standard_normal((size, count), np.float32))[0]
    if stats.old_codes is not None:
        scores = stats.pca.first(count).encode(stats.sample.x)
        left, _, right = np.linalg.svd(stats.old_codes.T @ scores, full_matrices=False)
        rotation = left @ right
    return stats.pca.components[:count].T @ rotation.T

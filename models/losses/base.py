"""The base class of the reconstruction losses."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from keras import ops

from ...schemas.blocks import Block
from ...schemas.slots.settings import LossSettings
from ..backends import Tensor
from ..core.data_stats import DataStats
from ..core.noise import Noise
from ..core.step import Step
from ..core.tensors import BuiltLayer, straight_through
from .cells import Groups, per_cell, simplex_threshold


class Loss(BuiltLayer):
    """The reconstruction loss. A subclass writes `per_row`.

    Unless it overrides `expected`, the decoder's outputs are in the input's own units.

    Args:
        settings: An instance of `settings_class`.
        blocks: The layout of a row.
    """

    settings_class: type[LossSettings] = LossSettings
    """A subclass of `LossSettings` adds the loss's own settings and conflicts."""

    def __init__(self, settings: Any, blocks: Sequence[Block]) -> None:
        super().__init__()
        self.settings, self.blocks = settings, blocks
        self.categories = Groups(blocks, "categorical")
        self.is_bounded = per_cell(blocks, [block.is_bounded for block in blocks])
        self.residual_std = self.add_statistic("residual_std", value=0.1)
        self.setup()

    def setup(self) -> None:
        """Creates any weights."""

    def adapt(self, stats: DataStats) -> None:
        """Sets whatever depends on the data, once, before training."""

    def per_squared_error(self, stats: DataStats) -> float:
        """About how much this loss grows with a unit of squared error. It scales penalties."""
        return 1

    def per_row(self, step: Step) -> Tensor:
        """Returns [rows]: a sum over each row's observed cells."""
        raise NotImplementedError

    def expected(self, outputs: Tensor) -> Tensor:
        """Takes outputs [rows, width] to the nearest valid rows, which never raises the error.

        Gradients pass straight through, so an output that is clipped can still come back.
        """
        if not (self.settings.project and self.is_bounded.any()):
            return outputs
        shifted = self.categories.subtract(ops.stop_gradient(outputs), simplex_threshold)
        limit = np.where(self.is_bounded, 0, np.inf).astype(np.float32)
        return straight_through(ops.minimum(ops.maximum(shifted, -limit), 1 + limit), outputs)

    def sample(self, outputs: Tensor, noise: Noise) -> Tensor:
        """Draws rows [rows, width] from the distribution that the outputs describe."""
        return self.expected(outputs) + self.residual_std * noise.normal(outputs.shape[-1])

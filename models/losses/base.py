"""What a loss is."""

from collections.abc import Sequence

import numpy as np
from keras import ops

from ...schemas.blocks import Block
from ...schemas.slots.settings import LossSettings
from ..backends import Tensor
from ..core.noise import Noise
from ..core.start import Start
from ..core.step import Step
from ..core.tensors import Part, statistic, straight_through
from .cells import Groups, cells_of, simplex_threshold


class Loss(Part):
    """Unless a subclass says otherwise, outputs are in the input's own units."""

    def __init__(self, settings: LossSettings, blocks: Sequence[Block]) -> None:
        super().__init__()
        self.settings = settings
        self.categories = Groups(blocks, "category")
        self.shares = cells_of(blocks, "category", "image", "text")
        self.residual_spread = statistic(self, "residual_spread", start=0.1)

    def start(self, start: Start) -> None:
        """Sets whatever the settings left to the data."""

    def per_squared_error(self, start: Start) -> float:
        """About how much this loss grows with each unit of squared error."""
        return 1

    def per_row(self, step: Step) -> Tensor:
        """[rows]: a sum over each row's observed cells."""
        raise NotImplementedError

    def expected(self, outputs: Tensor) -> Tensor:
        """The nearest row that can occur, which is never further from the truth than `outputs`.

        Gradients pass straight through, so an output that is clipped can still come back.
        """
        if not (self.settings.project and self.shares.any()):
            return outputs
        shifted = self.categories.less(ops.stop_gradient(outputs), simplex_threshold)
        limit = np.where(self.shares, 0, np.inf).astype(np.float32)
        return straight_through(ops.minimum(ops.maximum(shifted, -limit), 1 + limit), outputs)

    def draw(self, outputs: Tensor, noise: Noise) -> Tensor:
        """A row from the distribution that the outputs describe."""
        return self.expected(outputs) + self.residual_spread * noise.normal(outputs.shape[-1])

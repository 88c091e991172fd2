"""How strongly a cell's value suggests that it is wrong."""

import numpy as np
from keras import ops

from ..backends import Tensor
from ..core.tensors import BuiltLayer
from .bins import Bins

ANY_BIN = 0.1
"""The share of wrong values that fall in any bin alike, however rare it is."""
NEAR_MISS = 0.01
"""How likely a wrong number is to be next to the right one, beside one that is far from it."""
TAIL_RATE = 3.0
"""The surprise of each standard deviation by which a number lies outside its range."""


class Surprise(BuiltLayer):
    """`log(1 + P(value | it is wrong) / P(value | it is right))`, given the row's other cells.

    A wrong value is taken to be one that the column holds elsewhere, and that differs from the
    right one by enough to matter. So a rare value is no surprise where nothing speaks against it.
    """

    def __init__(self, bins: Bins) -> None:
        super().__init__()
        self.bins = bins
        shares = np.asarray(bins.shares)
        wrong = (1 - ANY_BIN) * shares + ANY_BIN * (shares > 0) / bins.sizes[:, None]
        # Each bin's place on a line, where the values of a category lie far apart.
        places = np.tile(100 * np.arange(bins.size, dtype=np.float32), (bins.cells, 1))
        places[: bins.numbers] = np.asarray(bins.knots).mean(axis=2)
        weights = np.asarray(_matters(places[:, :, None] - places[:, None])) * wrong[:, None]
        self.wrong, self.places = self.add_constant(wrong), self.add_constant(places)
        self.totals = self.add_constant(weights.sum(axis=2))

    def of(self, x: Tensor, log_probabilities: Tensor) -> Tensor:
        """Takes rows and their cells' distributions [rows, cells, bins]. Gives [rows, cells]."""
        bins = self.bins
        chosen, numbers = ops.one_hot(bins.of(x), bins.size), x[:, : bins.numbers]
        places = ops.sum(chosen * self.places, axis=2)[:, bins.numbers :]
        places = ops.concatenate([numbers, places], axis=1)[..., None]
        by_right_value = ops.exp(log_probabilities) * _matters(places - self.places) / self.totals
        if_wrong = ops.sum(chosen * self.wrong, axis=2) * ops.sum(by_right_value, axis=2)
        log_ratio = ops.log(if_wrong) - ops.sum(chosen * log_probabilities, axis=2)
        excess = ops.abs(numbers - bins.clipped(numbers))
        excess = ops.pad(excess, [(0, 0), (0, bins.cells - bins.numbers)])
        return ops.where(bins.observed(x), ops.softplus(log_ratio + TAIL_RATE * excess), 0.0)


def _matters(difference: Tensor) -> Tensor:
    """Rises to 1 as the difference passes a standard deviation."""
    return NEAR_MISS + (1 - NEAR_MISS) * ops.square(1 - ops.exp(-ops.square(difference) / 2))

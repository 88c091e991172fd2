"""The scaling under which a detector compares rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from keras import ops
from scipy.special import ndtr, ndtri
from scipy.stats import rankdata

from ...schemas.blocks import Block
from .fitted_layer import FittedLayer

LEVELS = ndtr(np.linspace(-2, 2, 16))
"""The quantiles at which a column's line bends."""
RANK_WEIGHT = 0.3
RANGE_LENGTH = 4
MIN_RANGE = 2
"""No column with a spread of 1 has less, so this applies only to constant ones."""
CATEGORY_WEIGHT = 2
"""Makes a value that training never saw stand out among the numbers."""
DECIMALS = 2
"""Values that round alike are ties, which bounds how steep a line can be."""


class QuantileScaler(FittedLayer):
    """Turns each number into a blend of its normal score and its place in its column's range.

    The normal score is a broken line through the column's quantiles. It stretches where values
    crowd, so a skewed column shows more than its few large values. The straight part keeps a far
    value far. Numbers are the first block of a row.
    """

    def __init__(self, x: np.ndarray, blocks: Sequence[Block]) -> None:
        super().__init__()
        self.numbers = blocks[0].width if blocks[0].is_numbers else 0
        weights = [CATEGORY_WEIGHT if block.is_category else 1.0 for block in blocks]
        scales = np.repeat(weights, [block.width for block in blocks])
        numbers = np.sort(x[:, : self.numbers].round(DECIMALS), axis=0)
        scales[: self.numbers] = RANGE_LENGTH / np.ptp(numbers, axis=0).clip(MIN_RANGE)

        places = (LEVELS * len(x)).astype(int)
        knots = numbers[places]
        heights = RANK_WEIGHT * ndtri((rankdata(numbers, axis=0)[places] - 0.5) / len(x))
        widths = np.diff(knots, axis=0)
        self.scales = self.add_constant(scales)
        self.knots = self.add_constant(knots[:-1])
        self.widths = self.add_constant(widths)
        self.slopes = self.add_constant(np.diff(heights, axis=0) / np.where(widths > 0, widths, 1))

    def call(self, x: Any) -> Any:
        along = ops.minimum(ops.relu(x[:, None, : self.numbers] - self.knots), self.widths)
        bends = ops.sum(along * self.slopes, axis=1)
        return x * self.scales + ops.pad(bends, [(0, 0), (0, x.shape[1] - self.numbers)])

"""A table's cells as choices among bins: a category's values, or ranges of a number."""

from collections.abc import Sequence

import numpy as np
from keras import ops

from ...schemas.blocks import Block, spans
from ...schemas.results.domain import EXTREMES
from ..backends import Tensor
from ..core.tensors import BuiltLayer

MAX_BINS = 48
MIN_ROWS_PER_BIN = 10
KNOTS = 5
"""The quantiles that describe the values within a bin."""
PSEUDO_COUNT = 0.1


class Bins(BuiltLayer):
    """Converts rows [rows, width] to bins [rows, cells] and back. The numbers come first.

    A number has a bin for each common value, and about equal shares of the rest in further bins.
    Its first and last bins are for values outside its range. Cells are padded to `size` bins.

    Attributes:
        shares: [cells, size]: each bin's share of the training rows, and 0 for padding.
        knots: [numbers, size, KNOTS]: quantiles within each bin, from its least value to its most.
        starts: [cells]: each cell's first column in a row.
        cell_of: [width]: each column's cell.
    """

    def __init__(self, x: np.ndarray, blocks: Sequence[Block]) -> None:
        super().__init__()
        self.numbers = blocks[0].width if blocks[0].is_numbers else 0
        categories = spans(blocks)[bool(self.numbers) :]
        numbers = [_bins_of(column[~np.isnan(column)]) for column in x[:, : self.numbers].T]
        counts = [own for own, _ in numbers] + [np.nansum(x[:, s], axis=0) for s in categories]
        self.sizes = np.array([len(own) for own in counts])
        self.cells, self.size = len(counts), int(self.sizes.max())

        shares = np.zeros((self.cells, self.size))
        for row, own in zip(shares, counts, strict=True):
            row[: len(own)] = (own + PSEUDO_COUNT) / (own + PSEUDO_COUNT).sum()
        knots = np.zeros((self.numbers, self.size, KNOTS))
        edges = np.full((self.numbers, self.size - 1), np.inf)
        for cell, (_, own) in enumerate(numbers):
            knots[cell] = np.pad(own, [(0, self.size - len(own)), (0, 0)], "edge")
            edges[cell, : len(own) - 1] = (own[:-1, -1] + own[1:, 0]) / 2
            edges[cell, 0] -= 1e-4  # The least value itself is inside the range.
            edges[cell, len(own) - 2] += 1e-4
        self.shares, self.knots, self.edges = map(self.add_constant, (shares, knots, edges))

        widths = np.where(np.arange(self.cells) < self.numbers, 1, self.sizes)
        self.width, self.starts = int(widths.sum()), np.cumsum(widths) - widths
        self.cell_of = np.repeat(np.arange(self.cells), widths)

    def of(self, x: Tensor) -> Tensor:
        """int32 [rows, cells]: each cell's bin, which is 0 where it is missing."""
        numbers = ops.sum(ops.cast(x[:, : self.numbers, None] > self.edges, "int32"), axis=2)
        indices = np.zeros((self.width, self.cells), np.float32)
        indices[range(self.width), self.cell_of] = np.arange(self.width) - self.starts[self.cell_of]
        categories = ops.matmul(ops.cast(x > 0.5, "float32"), indices[:, self.numbers :])
        return ops.concatenate([numbers, ops.cast(categories, "int32")], axis=1)

    def observed(self, x: Tensor) -> Tensor:
        """bool [rows, cells]: the cell is not missing."""
        return ops.logical_not(ops.isnan(ops.take(x, self.starts, axis=1)))

    def clipped(self, numbers: Tensor) -> Tensor:
        """The numbers [rows, numbers], moved into their ranges."""
        return ops.minimum(ops.maximum(numbers, self.knots[:, 0, 0]), self.knots[:, -1, -1])

    def rows(self, probabilities: Tensor, levels: Tensor | None = None) -> Tensor:
        """Takes distributions [rows, cells, size] to rows [rows, width] of values that occur.

        A cell gets its quantile at `levels` [rows, cells]. Without them a number gets its median,
        and a category its likeliest value. The bin for rare values has no name, and is passed over.
        """
        is_rare = np.arange(self.size) == self.sizes[:, None] - 1
        is_rare[: self.numbers] = False
        probabilities = ops.where(is_rare, 0.0, probabilities)
        ends = ops.cumsum(probabilities, axis=2)
        wanted = ends[..., -1:] * (0.5 if levels is None else levels[..., None])
        bins = ops.sum(ops.cast(ends < wanted, "int32"), axis=2)
        if levels is None:
            likeliest = ops.cast(ops.argmax(probabilities, axis=2), "int32")
            bins = ops.where(np.arange(self.cells) < self.numbers, bins, likeliest)
        chosen = ops.one_hot(bins, self.size)

        left = ops.sum(chosen * (ends - wanted) / (probabilities + 1e-30), axis=2)
        place = (KNOTS - 1) * (1 - ops.clip(left[:, : self.numbers, None], 0, 1))
        weights = ops.relu(1 - ops.abs(place - np.arange(KNOTS, dtype=np.float32)))
        knots = ops.einsum("rcb,cbk->rck", chosen[:, : self.numbers], self.knots)
        columns = self.cell_of * self.size + np.arange(self.width) - self.starts[self.cell_of]
        flat = ops.reshape(chosen, (-1, self.cells * self.size))
        one_hot = ops.take(flat, columns[self.numbers :], axis=1)
        return ops.concatenate([ops.sum(weights * knots, axis=2), one_hot], axis=1)


def _bins_of(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The counts [bins] and knots [bins, KNOTS] of one number."""
    values = np.sort(values) if len(values) else np.zeros(1)
    outside = min(EXTREMES, (len(values) - 1) // 2)
    low, high = values[outside], values[-1 - outside]
    inside = values[(values >= low) & (values <= high)]
    counts = np.unique(inside, return_counts=True)[1]
    wanted = int(np.clip(len(inside) // MIN_ROWS_PER_BIN, 2, MAX_BINS))
    # Values that would fill a bin have one each, and the others share what bins are left.
    ordered = np.sort(counts)[::-1][:wanted]
    even = (len(inside) - np.cumsum(ordered) + ordered) / (wanted - np.arange(len(ordered)))
    weights = np.minimum(counts / (even.min() if len(counts) > wanted else 1), 1)
    numbers = (np.cumsum(weights) - weights / 2).astype(int)
    is_last = (np.diff(numbers) > 0) | (weights[:-1] == 1) | (weights[1:] == 1)
    parts = np.split(inside, np.cumsum(counts)[:-1][is_last])
    knots = [np.quantile(part, np.linspace(0, 1, KNOTS), method="nearest") for part in parts]
    return (
        np.array([np.sum(values < low), *map(len, parts), np.sum(values > high)]),
        np.array([np.full(KNOTS, low), *knots, np.full(KNOTS, high)]),
    )

"""For ratings: an autoencoder for the matrix's rows, and one for its columns (Zhuang et al. 2017).

An example is one cell: its value, its row's id and its column's. A batch of them is a sparse
matrix, and an encoder's first layer is a sum over the cells of each of its rows or columns.
"""

from collections.abc import Sequence

import keras
import numpy as np
from keras import ops

from ...schemas.blocks import ID_UNIT, Block
from ...schemas.errors import InputError
from ...schemas.slots.recipe import Recipe
from ...schemas.slots.settings import BodySettings, PenaltySettings
from ..backends import Tensor
from ..bodies.base import Body, Pace
from ..core.start import Start
from ..core.step import Step
from ..core.tensors import Part, squares, statistic
from ..penalties import Penalty

DAMPING = 5
"""Each id counts as having this many more cells, all average, so that a few say little."""
FOLDS = 8
"""In training, a cell's codes are made from the cells of the other folds. Leaving out the one cell
alone would give its value away, as the difference from a sum that can be learnt by heart."""
DECAY = 3
"""The precision of the weights' Gaussian prior."""
PACE = Pace(batch_size=2**18, steps=300, learning_rate=0.05)
"""A batch holds all cells where it can, since a code is a sum over those in the batch."""


class Side(Part):
    """The autoencoder of the matrix's rows, or of its columns.

    As batch normalisation keeps its statistics, it keeps each id's sum from training for later.
    """

    def __init__(self, ids: int, others: int, size: int) -> None:
        super().__init__()
        small = keras.initializers.RandomNormal(stddev=0.1)
        self.size = size
        self.inputs = self.add_weight((others, 2 * size), small, name="inputs")
        self.outputs = self.add_weight((others, size), "zeros", name="outputs")
        self.mixing = self.add_weight((size + 1, size), "identity", name="mixing")
        self.bias = self.add_weight((size,), "zeros", name="bias")
        self.sums = statistic(self, "sums", (ids, size + 1))

    def code(self, own: Tensor) -> Tensor:
        return self._code(ops.take(self.sums, own, axis=0))

    def learn(self, own: Tensor, other: Tensor, value: Tensor, kept: Tensor) -> Tensor:
        """Codes that leave each cell's own value out, as a held-out cell's must.

        `kept` is the share of the earlier sums that stands for the cells outside this batch.
        """
        by_value, by_presence = ops.split(ops.take(self.inputs, other, axis=0), 2, axis=1)
        # The first unit starts as the mean value. The last cell counts the cells.
        parts = value * (by_value + np.eye(1, self.size, dtype=np.float32)) + by_presence
        parts = ops.concatenate([parts, ops.ones_like(value)], axis=1)
        group = own * FOLDS + ops.cumsum(ops.ones_like(own)) % FOLDS
        by_group = ops.segment_sum(parts, group, FOLDS * self.sums.shape[0])
        sums = kept * self.sums + ops.sum(ops.reshape(by_group, (-1, FOLDS, self.size + 1)), axis=1)
        self.sums.assign(ops.stop_gradient(sums))
        return self._code(ops.take(sums, own, axis=0) - ops.take(by_group, group, axis=0))

    def rebuilt(self, code: Tensor, other: Tensor) -> Tensor:
        """[rows]: the decoder's value for one cell of each code's row or column."""
        return code[:, 0] + ops.sum(code * ops.take(self.outputs, other, axis=0), axis=1)

    def _code(self, sums: Tensor) -> Tensor:
        count = ops.stop_gradient(sums[:, -1:])
        return ops.matmul(sums / (count + DAMPING), self.mixing) + self.bias


class Dual(Body):
    """The code is the row's `u` followed by the column's `v`, and the value `u . v + u_0 + v_0`."""

    usual_code_size = 32
    can_copy = False
    suits_xla = False

    def __init__(
        self, blocks: Sequence[Block], settings: BodySettings, code_size: int, outputs: int
    ) -> None:
        super().__init__(blocks, settings, code_size, outputs)
        if [(block.kind, block.width) for block in blocks] != [("numbers", 1), *[("id", 1)] * 2]:
            raise InputError(
                "dual is for ratings: a row id, a column id and a value that is a plain number. "
                "Name those columns as in --ratings user,item,stars."
            )
        if code_size % 2:
            raise InputError("dual gives half of the code to each id. Set an even --code-size.")
        self.components, (_, rows, columns) = code_size // 2, (block.ids for block in blocks)
        self.sides = [Side(rows, columns, self.components), Side(columns, rows, self.components)]
        self.cells = statistic(self, "cells", start=1)

    def penalties(self, recipe: Recipe) -> dict[str, Penalty]:
        return {"sides": Sides(self, recipe)}

    def start(self, start: Start) -> None:
        self.cells.assign(start.pca.rows)

    def pace(self, rows: int) -> Pace:
        return PACE

    def encode(self, x: Tensor, length: Tensor | None) -> Tensor:
        return ops.concatenate([side.code(own) for side, own, _ in self._with_ids(x)], axis=1)

    def encode_in_training(self, x: Tensor, length: Tensor | None) -> Tensor:
        value = x[:, :1]
        kept = ops.relu(1 - ops.sum(ops.ones_like(value)) / self.cells)
        codes = [side.learn(own, other, value, kept) for side, own, other in self._with_ids(x)]
        return ops.concatenate(codes, axis=1)

    def decode(self, code: Tensor, length: Tensor | None) -> Tensor:
        """A code does not say whose it is, so both ids are unknown."""
        row, column = ops.split(code, 2, axis=1)
        value = ops.sum(row * column, axis=1, keepdims=True) + row[:, :1] + column[:, :1]
        return ops.pad(value, [(0, 0), (0, 2)])

    def rebuild(self, code: Tensor, x: Tensor, length: Tensor | None) -> Tensor:
        return ops.concatenate([self.decode(code, length)[:, :1], x[:, 1:]], axis=1)

    def own_errors(self, step: Step) -> Tensor:
        """[rows]: the squared error of each cell in both autoencoders' own reconstructions."""
        codes, value = ops.split(step.code, 2, axis=1), step.target[:, 0]
        pairs = zip(self._with_ids(step.target), codes, strict=True)
        misses = [side.rebuilt(code, other) - value for (side, _, other), code in pairs]
        return squares(ops.stack(misses, axis=1)) * step.observed[:, 0]

    def decay(self) -> Tensor:
        """Twice the weights' negative log prior, shared out among the training cells."""
        tables = (table for side in self.sides for table in (side.inputs, side.outputs))
        mixing = sum(ops.sum(ops.square(side.mixing)) for side in self.sides)
        return (DECAY * sum(ops.sum(ops.square(table)) for table in tables) + mixing) / self.cells

    def work(self) -> int:
        return 100 * self.sides[0].size

    def _with_ids(self, x: Tensor) -> list[tuple[Side, Tensor, Tensor]]:
        rows, columns = (
            ops.cast(ops.clip(ops.round(x[:, cell] / ID_UNIT), 0, side.sums.shape[0] - 1), "int32")
            for cell, side in enumerate(self.sides, 1)
        )
        return [(self.sides[0], rows, columns), (self.sides[1], columns, rows)]


class Sides(Penalty):
    """Both autoencoders' own errors, and a decay that is stronger for noisier ratings."""

    asks_for_a_property = False

    def __init__(self, body: Dual, recipe: Recipe) -> None:
        super().__init__(PenaltySettings(weight=1), recipe)
        self.own_errors, self.decay = body.own_errors, body.decay

    def value(self, step: Step) -> Tensor:
        noise = ops.stop_gradient(ops.mean(squares(step.residual)))
        return ops.mean(self.own_errors(step)) + noise * self.decay()

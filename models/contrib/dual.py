"""For ratings: an autoencoder for the matrix's rows, and one for its columns (Zhuang et al. 2017).

An example is one cell: its value, its row's id and its column's. A batch of them is a sparse
matrix, and an encoder's first layer is a sum over the cells of each of its rows or columns.
"""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
from keras import ops
from scipy import sparse
from scipy.sparse.linalg import svds

from .. import api
from ..api import Block, Penalty, Recipe, Reconstruct, Rows, Tensor

DAMPING = 5
"""Each id counts as having this many more cells, all average, so that a few say little."""
FOLDS = 8
"""In training, a cell's codes are made from the cells of the other folds. Leaving out the one cell
alone would give its value away, as the difference from a sum that can be memorised."""
DECAY = 3
"""The precision of the weights' Gaussian prior."""
TRAINING = api.TrainingDefaults(batch_size=2**18, steps=300, learning_rate=0.05)
"""A batch holds all cells where it can, since a code is a sum over those in the batch."""


def truncated_svd(training: Rows, blocks: Sequence[Block], rank: int) -> Reconstruct:
    """Fits the ratings less their mean, each column's and each row's. An empty cell is zero."""
    x = np.concatenate([load().x for load in training.loaders])
    x = x[np.isfinite(x[:, 0])]
    shape = blocks[1].ids, blocks[2].ids
    (rows, columns), mean = _ids(x), x[:, 0].mean()
    column_means = _damped_means(columns, x[:, 0] - mean, shape[1])
    rest = x[:, 0] - mean - column_means[columns]
    row_means = _damped_means(rows, rest, shape[0])
    # A cell may be given twice, and many share the id of the rare.
    cells, cell_of_rating, counts = np.unique(
        rows * shape[1] + columns, return_inverse=True, return_counts=True
    )
    values = np.bincount(cell_of_rating, rest - row_means[rows]) / counts
    # ARPACK needs more rows and columns than the rank.
    padded = [max(size, rank + 1) for size in shape]
    matrix = sparse.csr_array((values, np.divmod(cells, shape[1])), padded)
    factors: Any = svds(matrix + 1e-9 * sparse.eye(padded[0], padded[1]), rank, random_state=0)
    left, singular_values, right = factors

    def reconstruct(x: np.ndarray) -> np.ndarray:
        rows, columns = _ids(x)
        interaction = np.sum(left[rows] * singular_values * right.T[columns], axis=1)
        value = mean + row_means[rows] + column_means[columns] + interaction
        return np.column_stack([value, x[:, 1:]]).astype(np.float32)

    return reconstruct


def _ids(x: np.ndarray) -> np.ndarray:
    return np.round(x[:, 1:].T / api.ID_UNIT).astype(np.int64)


def _damped_means(ids: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    return np.bincount(ids, values, count) / (np.bincount(ids, minlength=count) + DAMPING)


class Side(api.BuiltLayer):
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
        self.sums = self.add_statistic("sums", (ids, size + 1))

    def encode(self, own: Tensor) -> Tensor:
        """Takes ids, int32 [rows], to their codes [rows, size]."""
        return self._code(ops.take(self.sums, own, axis=0))

    def encode_in_training(self, own: Tensor, other: Tensor, value: Tensor, kept: Tensor) -> Tensor:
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

    def decode(self, code: Tensor, other: Tensor) -> Tensor:
        """[rows]: the decoder's value for one cell of each code's row or column."""
        return code[:, 0] + ops.sum(code * ops.take(self.outputs, other, axis=0), axis=1)

    def _code(self, sums: Tensor) -> Tensor:
        count = ops.stop_gradient(sums[:, -1:])
        return ops.matmul(sums / (count + DAMPING), self.mixing) + self.bias


class Dual(api.Body):
    """The code is the row's `u` followed by the column's `v`, and the value `u . v + u_0 + v_0`."""

    baseline = api.BodyBaseline("truncated SVD", truncated_svd)
    default_code_size = 32
    can_copy = False
    suits_xla = False

    def setup(self) -> None:
        value, *ids = self.blocks
        if not (value.is_numbers and value.width == 1 and [b.is_id for b in ids] == [True, True]):
            raise api.InputError(
                "dual is for ratings: a row id, a column id and a value that is a plain number. "
                "Name those columns as in --ratings user,item,stars."
            )
        if self.code_size % 2:
            raise api.InputError("dual gives half of the code to each id. Set an even --code-size.")
        rank = self.baseline_size = self.code_size // 2
        rows, columns = (block.ids for block in ids)
        self.sides = [Side(rows, columns, rank), Side(columns, rows, rank)]
        self.cells = self.add_statistic("cells", value=1)

    def penalties(self, recipe: Recipe) -> dict[str, Penalty]:
        return {"sides": Sides(self, recipe)}

    def adapt(self, stats: api.DataStats) -> None:
        self.cells.assign(stats.pca.rows)

    def training_defaults(self, rows: int) -> api.TrainingDefaults:
        return TRAINING

    def encode(self, x: Tensor, length: Tensor | None) -> Tensor:
        return ops.concatenate([side.encode(own) for side, own, _ in self._with_ids(x)], axis=1)

    def encode_in_training(self, x: Tensor, length: Tensor | None) -> Tensor:
        value = x[:, :1]
        kept = ops.relu(1 - ops.sum(ops.ones_like(value)) / self.cells)
        codes = [
            side.encode_in_training(own, other, value, kept)
            for side, own, other in self._with_ids(x)
        ]
        return ops.concatenate(codes, axis=1)

    def decode(self, code: Tensor, length: Tensor | None) -> Tensor:
        """A code does not say whose it is, so both ids are unknown."""
        row, column = ops.split(code, 2, axis=1)
        value = ops.sum(row * column, axis=1, keepdims=True) + row[:, :1] + column[:, :1]
        return ops.pad(value, [(0, 0), (0, 2)])

    def reconstruct(self, code: Tensor, x: Tensor, length: Tensor | None) -> Tensor:
        return ops.concatenate([self.decode(code, length)[:, :1], x[:, 1:]], axis=1)

    def own_errors(self, step: api.Step) -> Tensor:
        """[rows]: the squared error of each cell in both autoencoders' own reconstructions."""
        codes, value = ops.split(step.code, 2, axis=1), step.target[:, 0]
        pairs = zip(self._with_ids(step.target), codes, strict=True)
        errors = [side.decode(code, other) - value for (side, _, other), code in pairs]
        return api.squared_norm(ops.stack(errors, axis=1)) * step.observed[:, 0]

    def decay(self) -> Tensor:
        """Twice the weights' negative log prior, shared out among the training cells."""
        tables = (table for side in self.sides for table in (side.inputs, side.outputs))
        mixing = sum(ops.sum(ops.square(side.mixing)) for side in self.sides)
        return (DECAY * sum(ops.sum(ops.square(table)) for table in tables) + mixing) / self.cells

    def multiplications(self) -> int:
        return 100 * self.sides[0].size

    def _with_ids(self, x: Tensor) -> list[tuple[Side, Tensor, Tensor]]:
        rows, columns = (
            ops.cast(
                ops.clip(ops.round(x[:, cell] / api.ID_UNIT), 0, side.sums.shape[0] - 1), "int32"
            )
            for cell, side in enumerate(self.sides, 1)
        )
        return [(self.sides[0], rows, columns), (self.sides[1], columns, rows)]


class Sides(Penalty):
    """Both autoencoders' own errors, and a decay that is stronger for noisier ratings."""

    asks_for_a_property = False

    def __init__(self, body: Dual, recipe: Recipe) -> None:
        super().__init__(api.PenaltySettings(weight=1), recipe)
        self.own_errors, self.decay = body.own_errors, body.decay

    def value(self, step: api.Step) -> Tensor:
        noise = ops.stop_gradient(ops.mean(api.squared_norm(step.residual)))
        return ops.mean(self.own_errors(step)) + noise * self.decay()

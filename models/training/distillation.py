"""Training a code to stay near the served version's (Hinton, Vinyals and Dean 2015).

A map after training is not enough: two networks place a table's categories in different ways.
"""

from typing import Any

from keras import ops

from ..autoencoder import Autoencoder
from ..backends import Tensor
from ..core.data_stats import DataStats
from ..core.step import Batch
from ..core.teacher import Teacher, can_be_aligned
from ..core.tensors import EPSILON, squared_norm
from .loop import Objective

FREE_DISPLACEMENT = 0.1
"""The share of their spread that real codes may move at no cost, so that they can improve."""
RIDGE = 1e-4
WEIGHT, WEIGHT_OF_BITS = 3, 20
"""In units of the expected loss. A far better model can still pay for a large move."""


class Distillation:
    """An objective with one more term. Each row that it is fed ends with its old code."""

    def __init__(
        self, objective: Objective, model: Autoencoder, stats: DataStats, predecessor: Teacher
    ) -> None:
        self._objective, self._model = objective, model
        self._unit = stats.error * model.reconstruction_loss.per_squared_error(stats)
        self._variance = float(predecessor.codes(stats.sample.x).var(axis=0).sum()) + EPSILON
        self.steps: Any = model.steps
        self.term_names, self.graphs = [*objective.term_names, "old_codes"], objective.graphs
        self.variables, self.trainable_variables = model.variables, model.trainable_variables

    def terms(self, batch: Batch) -> Tensor:
        width = self._model.width
        partners = {graph: rows[:, :width] for graph, rows in batch.partners.items()}
        plain = Batch(batch.x[:, :width], batch.labels, partners)
        mismatch = self._mismatch(self._model.step(plain).raw_of(plain.x), batch.x[:, width:])
        return ops.append(self._objective.terms(plain), self._unit * mismatch[None])

    def _mismatch(self, raw: Tensor, old_code: Tensor) -> Tensor:
        if self._model.is_binary:
            losses = ops.binary_crossentropy(old_code, 2 * raw, from_logits=True)
            return WEIGHT_OF_BITS * ops.mean(losses)
        code = self._model.code.activate(raw)
        if can_be_aligned(self._model.recipe):
            moved = _unexplained(code, old_code)
        else:
            moved = ops.mean(squared_norm(code - old_code))
        return WEIGHT * ops.relu(moved / self._variance - FREE_DISPLACEMENT**2)


def _unexplained(code: Tensor, old_code: Tensor) -> Tensor:
    """The old codes' variance that no affine map of the new ones gives, as one will be applied."""
    rows, size = ops.cast(ops.shape(code)[0], "float32"), code.shape[1]
    code, old_code = (c - ops.mean(c, axis=0) for c in (code, old_code))
    # A run that diverges must reach the check that names it, and not fail in the solver.
    fixed = ops.stop_gradient(ops.where(ops.abs(code) < 1 / EPSILON, code, 0))
    scatter = ops.matmul(ops.transpose(fixed), fixed)
    scatter += (RIDGE * ops.trace(scatter) / size + EPSILON) * ops.eye(size)
    coefficients = ops.solve(scatter, ops.matmul(ops.transpose(fixed), old_code))
    # The regression uses up as many rows as it has terms.
    return ops.sum(squared_norm(ops.matmul(code, coefficients) - old_code)) / ops.maximum(
        rows - size - 1, 1
    )

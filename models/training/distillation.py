"""Training a code to match the served version's, where no map after training can."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from keras import ops

from ..autoencoder import Autoencoder
from ..backends import Tensor
from ..start import Start
from ..step import Batch
from ..tensors import TINY
from .objective import Objective

WEIGHT = 20
"""Of an unrelated code, in units of the expected loss. Keeping the codes comes first."""


class Distilled:
    """An objective with one more term. Each row that it is fed ends with its old code."""

    def __init__(self, objective: Objective, model: Autoencoder, start: Start) -> None:
        self._objective, self._model = objective, model
        self._weight = WEIGHT * start.error * model.likeness.per_squared_error(start)
        self._variance = float(np.asarray(start.old_codes).var(axis=0).sum()) + TINY
        self.steps: Any = model.steps
        self.term_names = [*objective.term_names, "old_codes"]
        self.graphs: Sequence[Any] = objective.graphs
        self.variables, self.trainable_variables = model.variables, model.trainable_variables

    def terms(self, batch: Batch) -> Tensor:
        model, width = self._model, self._model.width
        partners = {graph: rows[:, :width] for graph, rows in batch.partners.items()}
        plain = Batch(batch.x[:, :width], batch.labels, partners)
        raw = model.step(plain).raw_of(plain.x)
        mismatch = ops.mean(model.code.mismatch(raw, batch.x[:, width:], self._variance))
        return ops.append(self._objective.terms(plain), self._weight * mismatch[None])

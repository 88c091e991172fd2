"""The parts of a training step, and the loop that takes many steps in one compiled call."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import keras
import numpy as np
from keras import ops

from ...schemas.errors import InputError
from ..backends import Tensor, backend
from ..core.step import Batch, Graph
from .data.batch_sampler import Batches
from .muon import Muon
from .plan import Plan

MAX_ROWS = 2**20

Step = Callable[[Batches, Tensor, Tensor], Tensor]
"""Takes the step of that number at that learning rate, and gives the terms."""


class Objective(Protocol):
    """A sum of named terms: an autoencoder, one of its layers, or a wrapper of either."""

    steps: Any

    @property
    def term_names(self) -> Sequence[str]: ...
    @property
    def graphs(self) -> Sequence[Graph]: ...
    @property
    def variables(self) -> list[Any]: ...
    @property
    def trainable_variables(self) -> list[Any]: ...
    def terms(self, batch: Batch) -> Tensor: ...


def terms_and_gradients(objective: Objective, batch: Batch) -> tuple[Tensor, list[Tensor]]:
    """The terms, and the gradient of their sum by each trainable variable."""
    return backend.gradients(
        lambda: objective.terms(batch), objective.trainable_variables, objective.variables
    )


def optimizer_for(plan: Plan, trainable: Sequence[Any]) -> Any:
    """A built optimizer for these variables. Weight decay applies to kernels alone."""
    optimizer = _named(plan)
    optimizer.exclude_from_weight_decay([v for v in trainable if not v.name.endswith("kernel")])
    optimizer.build(trainable)
    return optimizer


def _named(plan: Plan) -> Any:
    if own := {"adamw": backend.AdamW, "muon": Muon}.get(plan.optimizer):
        return own(plan.learning_rate, plan.weight_decay, beta_2=0.99, epsilon=1e-10)
    config = {"learning_rate": plan.learning_rate}
    try:
        return keras.optimizers.get({"class_name": plan.optimizer, "config": config})
    except (ValueError, TypeError):
        raise InputError(
            f"There is no optimizer {plan.optimizer!r}. Use lbfgs, cg, or one that Keras names, "
            "such as adamw, adam, rmsprop, adagrad or sgd."
        ) from None


def max_steps(plan: Plan) -> int:
    """The steps in one compiled call. An accelerator takes more, so as not to wait for Python."""
    limit = 1024 if plan.devices.is_accelerator else 128
    return int(np.clip(MAX_ROWS // plan.batch_size, 1, limit))


class Loop:
    """Compiles `step` into a loop of up to `most` steps, which may assign the `state` variables."""

    def __init__(self, step: Step, terms: int, state: Sequence[Any], most: int, xla: bool) -> None:
        self._step, self._terms, self._state, self._most = step, terms, state, most
        self._compiled = backend.compiled(self._steps, state, xla)

    def run(self, batches: Batches, rates: np.ndarray) -> np.ndarray:
        """Gives each term's sum over the steps. It stops early at one that is not finite."""
        count = np.array(len(rates), np.int32)
        # Padded to one shape, so that it is compiled once.
        rows = np.resize(batches.rows, (self._most, *batches.rows.shape[1:]))
        table = self._compiled(batches._replace(rows=rows), np.resize(rates, self._most), count)
        # Summed here, in float64, so that the figures do not follow the size of the calls.
        return np.asarray(table).sum(axis=0, dtype=np.float64)

    def _steps(self, batches: Batches, rates: Tensor, count: Tensor) -> Tensor:
        places = np.arange(self._most, dtype=np.int32)[:, None]

        def condition(step: Tensor, table: Tensor) -> Tensor:
            return ops.logical_and(step < count, ops.all(ops.isfinite(table)))

        def one(step: Tensor, table: Tensor) -> tuple[Tensor, Tensor]:
            terms = self._step(batches, step, rates[step])
            return step + 1, ops.where(ops.equal(places, step), terms, table)

        first = ops.zeros((), "int32"), ops.zeros((self._most, self._terms))
        return backend.loop(condition, one, first, self._state)[1]

"""Optimizers, each of which takes many steps in one call."""

from collections.abc import Sequence
from typing import Any, Protocol

import keras
import numpy as np
from keras import ops
from scipy.optimize import minimize

from ...schemas.errors import InputError
from ..backends import Tensor, backend
from ..step import Batch, Graph
from .feed import Batches
from .plan import SCIPY_METHODS, Plan

SCIPY_ITERATIONS = 20


class Objective(Protocol):
    """An autoencoder, or one of its layers in pretraining."""

    steps: Any

    @property
    def term_names(self) -> list[str]: ...
    @property
    def graphs(self) -> Sequence[Graph]: ...
    @property
    def variables(self) -> list[Any]: ...
    @property
    def trainable_variables(self) -> list[Any]: ...
    def terms(self, batch: Batch) -> Tensor: ...


class Descent(Protocol):
    state: list[Any]
    """The objective's variables and the optimizer's."""
    most_steps: int

    def run(self, batches: Batches, rates: np.ndarray) -> np.ndarray:
        """Gives each term's sum over the steps. It stops early at one that is not finite."""
        ...


def descent_for(objective: Objective, plan: Plan) -> Descent:
    return (BySciPy if plan.optimizer in SCIPY_METHODS else ByKeras)(objective, plan)


class ByKeras:
    """One compiled loop holds the gathering of batches, the gradients and the updates."""

    most_steps = 128

    def __init__(self, objective: Objective, plan: Plan) -> None:
        self._objective = objective
        self._optimizer = _optimizer(plan, objective.trainable_variables)
        self.state = [*objective.variables, *self._optimizer.variables]
        self._compiled = backend.compiled(self._steps, self.state, plan.xla)

    def run(self, batches: Batches, rates: np.ndarray) -> np.ndarray:
        count = len(rates)
        rows = np.resize(batches.rows, (self.most_steps, *batches.rows.shape[1:]))
        rates = np.resize(rates, self.most_steps)
        sums = self._compiled(batches._replace(rows=rows), rates, np.array(count, np.int32))
        return np.asarray(sums)

    def _steps(self, batches: Batches, rates: Tensor, count: Tensor) -> Tensor:
        objective, trainable = self._objective, self._objective.trainable_variables

        def goes_on(step: Tensor, sums: Tensor) -> Tensor:
            return ops.logical_and(step < count, ops.all(ops.isfinite(sums)))

        def one(step: Tensor, sums: Tensor) -> tuple[Tensor, Tensor]:
            batch = batches.at(step, objective.graphs)
            objective.steps.assign_add(1)
            terms, slopes = backend.gradients(lambda: objective.terms(batch), trainable, self.state)
            self._optimizer.learning_rate = rates[step]
            self._optimizer.apply(slopes, trainable)
            return step + 1, sums + terms

        first = ops.zeros((), "int32"), ops.zeros((len(objective.term_names),))
        return backend.loop(goes_on, one, first, self.state)[1]


def _optimizer(plan: Plan, trainable: Sequence[Any]) -> Any:
    tuned = {"adamw": {"weight_decay": plan.weight_decay, "beta_2": 0.99, "epsilon": 1e-10}}
    config = {"learning_rate": plan.learning_rate, **tuned.get(plan.optimizer, {})}
    try:
        optimizer: Any = keras.optimizers.get({"class_name": plan.optimizer, "config": config})
    except (ValueError, TypeError):
        raise InputError(
            f"There is no optimizer {plan.optimizer!r}. Use lbfgs, cg, or one that Keras names, "
            "such as adamw, adam, rmsprop, adagrad or sgd."
        ) from None
    optimizer.exclude_from_weight_decay([v for v in trainable if not v.name.endswith("kernel")])
    optimizer.build(trainable)
    return optimizer


class BySciPy:
    """L-BFGS or conjugate gradient. A step is some iterations on one large batch and one draw of
    noise, as in Hinton and Salakhutdinov (2006)."""

    most_steps = 1

    def __init__(self, objective: Objective, plan: Plan) -> None:
        self._objective, self._method = objective, SCIPY_METHODS[plan.optimizer]
        self._trainable = objective.trainable_variables
        self.state = list(objective.variables)
        self._compiled = backend.compiled(self._slope_at, self.state, plan.xla)

    def run(self, batches: Batches, rates: np.ndarray) -> np.ndarray:
        self._objective.steps.assign_add(1)

        def evaluate(point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            terms, slope = self._compiled(point.astype(np.float32), batches)
            return np.asarray(terms, np.float64), np.asarray(slope, np.float64)

        def total(point: np.ndarray) -> tuple[float, np.ndarray]:
            terms, slope = evaluate(point)
            return terms.sum(), slope

        point = np.concatenate([variable.numpy().ravel() for variable in self._trainable])
        options = {"maxiter": SCIPY_ITERATIONS}
        return evaluate(minimize(total, point, method=self._method, jac=True, options=options).x)[0]

    def _slope_at(self, point: Tensor, batches: Batches) -> tuple[Tensor, Tensor]:
        ends = np.cumsum([np.prod(variable.shape, dtype=int) for variable in self._trainable])
        for variable, part in zip(self._trainable, ops.split(point, ends[:-1]), strict=True):
            variable.assign(ops.reshape(part, variable.shape))
        batch = batches.at(0, self._objective.graphs)
        terms, slopes = backend.gradients(
            lambda: self._objective.terms(batch), self._trainable, self.state
        )
        return terms, ops.concatenate([ops.ravel(slope) for slope in slopes])

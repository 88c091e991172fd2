"""Running optimizer steps, many in one call: with a Keras optimizer, or with SciPy's."""

from dataclasses import replace
from typing import Any, Protocol

import numpy as np
from keras import ops
from scipy.optimize import minimize

from ...schemas.errors import InputError
from ..backends import Tensor, backend
from ..core.replica import as_replica
from .data.batch_sampler import Batches
from .loop import Loop, Objective, max_steps, optimizer_for, terms_and_gradients
from .plan import SCIPY_METHODS, Plan

SCIPY_ITERATIONS = 20


class StepRunner(Protocol):
    """Takes up to `max_steps` steps on an objective in one call."""

    state: list[Any]
    """The objective's variables and the optimizer's."""
    max_steps: int

    def run(self, batches: Batches, rates: np.ndarray) -> np.ndarray:
        """Takes a step for each learning rate in `rates` [steps], until a term is not finite.

        Returns each term's sum over the steps, [terms].
        """
        ...


def step_runner_for(objective: Objective, plan: Plan) -> StepRunner:
    """The step runner that suits the plan's optimizer and devices."""
    if plan.optimizer in SCIPY_METHODS:
        return SciPyStepRunner(objective, plan)
    plan = replace(plan, xla=plan.xla or plan.devices.is_accelerator)
    if plan.devices.strategy is None:
        return KerasStepRunner(objective, plan)
    # It imports TensorFlow, which JAX's users may not have.
    from .distributed.workers import DistributedStepRunner

    return DistributedStepRunner(objective, plan)


class KerasStepRunner:
    """On one device, where one compiled loop holds the gathering of batches and all else."""

    def __init__(self, objective: Objective, plan: Plan) -> None:
        self._objective, self._plan = objective, plan
        self._optimizer = optimizer_for(plan, objective.trainable_variables)
        self.state = [*objective.variables, *self._optimizer.variables]
        self.max_steps = max_steps(plan)
        terms = len(objective.term_names)
        self._loop = Loop(self._step, terms, self.state, self.max_steps, plan.xla)

    def run(self, batches: Batches, rates: np.ndarray) -> np.ndarray:
        return self._loop.run(batches, rates)

    def _step(self, batches: Batches, step: Tensor, rate: Tensor) -> Tensor:
        objective = self._objective
        objective.steps.assign_add(1)
        with as_replica(0, self._plan.devices, self._plan.xla):
            terms, gradients = terms_and_gradients(objective, batches.at(step, objective.graphs))
        self._optimizer.learning_rate = rate
        self._optimizer.apply(gradients, objective.trainable_variables)
        return terms


class SciPyStepRunner:
    """L-BFGS or conjugate gradient. A step is some iterations on one large batch and one draw of
    noise, as in Hinton and Salakhutdinov (2006). Its line search needs float32."""

    max_steps = 1

    def __init__(self, objective: Objective, plan: Plan) -> None:
        if plan.devices.kind == "tpu" or plan.devices.broadcast:
            raise InputError(
                f"The optimizer {plan.optimizer} runs on one CPU or GPU. Use adamw on a TPU or "
                "on several workers."
            )
        self._objective, self._method = objective, SCIPY_METHODS[plan.optimizer]
        self._trainable = objective.trainable_variables
        self._devices, self._xla = replace(plan.devices, mixed=False), plan.xla
        self.state = list(objective.variables)
        self._compiled = backend.compiled(self._gradient_at, self.state, plan.xla)

    def run(self, batches: Batches, rates: np.ndarray) -> np.ndarray:
        self._objective.steps.assign_add(1)
        # The only whole numbers among the variables are the seeds of layers such as Dropout.
        seeds = [(variable, variable.numpy()) for variable in self.state if "int" in variable.dtype]

        def evaluate(point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            for variable, seed in seeds:
                variable.assign(seed)
            terms, gradient = self._compiled(point.astype(np.float32), batches)
            return np.asarray(terms, np.float64), np.asarray(gradient, np.float64)

        def total(point: np.ndarray) -> tuple[float, np.ndarray]:
            terms, gradient = evaluate(point)
            return terms.sum(), gradient

        point = np.concatenate([variable.numpy().ravel() for variable in self._trainable])
        options = {"maxiter": SCIPY_ITERATIONS}
        return evaluate(minimize(total, point, method=self._method, jac=True, options=options).x)[0]

    def _gradient_at(self, point: Tensor, batches: Batches) -> tuple[Tensor, Tensor]:
        ends = np.cumsum([np.prod(variable.shape, dtype=int) for variable in self._trainable])
        for variable, part in zip(self._trainable, ops.split(point, ends[:-1]), strict=True):
            variable.assign(ops.reshape(part, variable.shape))
        with as_replica(0, self._devices, self._xla):
            terms, gradients = terms_and_gradients(
                self._objective, batches.at(0, self._objective.graphs)
            )
        return terms, ops.concatenate([ops.ravel(gradient) for gradient in gradients])

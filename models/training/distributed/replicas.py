"""A job's steps under one of TensorFlow's strategies."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from ...backends import Tensor
from ..data.batch_sampler import Batches
from ..loop import Loop, max_steps, optimizer_for
from .traced_step import TracedStep


class Replicas:
    """They train mirrored copies of the variables, so the model itself is never distributed."""

    def __init__(self, job: TracedStep) -> None:
        plan, spec = job.plan, job.spec
        self._strategy, self._outline = plan.devices.strategy, spec
        with self._strategy.scope():
            self._copies = [
                keras.Variable("zeros", **variable, aggregation="only_first_replica")
                for variable in spec.variables
            ]
            self._trained = [self._copies[place] for place in spec.trained]
            self._optimizer = optimizer_for(plan, self._trained)
        self._state = [*self._copies, *self._optimizer.variables]
        # Only a TPU's strategy can compile the exchange between replicas, and it does so itself.
        self._gradients = tf.function(job.gradients, autograph=False, jit_compile=plan.xla)
        most = max_steps(plan)
        self._loop = Loop(self._step, spec.terms, self._state, most, xla=False)

    def run(self, batches: Batches, rates: np.ndarray, values: Sequence[np.ndarray]) -> np.ndarray:
        """Steps on from these values of the objective's variables and the optimizer's."""
        for variable, value in zip(self._state, values, strict=True):
            variable.assign(value)
        return self._loop.run(batches, rates)

    def values(self) -> list[np.ndarray]:
        return [variable.numpy() for variable in self._state]

    def _step(self, batches: Batches, step: Tensor, rate: Tensor) -> Tensor:
        def share(context: Any) -> tuple[Tensor, list[Tensor]]:
            number = context.replica_id_in_sync_group
            cells = batches.share(number, context.num_replicas_in_sync).cells(step)
            return tf.constant(number), cells

        self._optimizer.learning_rate = rate
        shares = self._strategy.experimental_distribute_values_from_function(share)
        terms = self._strategy.run(self._replica_step, shares)
        return self._strategy.experimental_local_results(terms)[0]

    def _replica_step(self, number: Tensor, cells: list[Tensor]) -> Tensor:
        values = [tf.convert_to_tensor(variable) for variable in self._copies]
        terms, assigned, gradients = self._gradients(number, cells, values)
        replica: Any = tf.distribute.get_replica_context()
        # All then hold the same terms, and so leave the loop at the same step.
        # The seeds of layers such as Dropout are whole numbers, and alike on every replica.
        floats = [value for value in assigned if value.dtype.is_floating]
        terms, *means = replica.all_reduce("mean", [terms, *floats])
        for place, value in zip(self._outline.assigned, assigned, strict=True):
            self._copies[place].assign(means.pop(0) if value.dtype.is_floating else value)
        # The optimizer sums the replicas' gradients.
        shares = [gradient / replica.num_replicas_in_sync for gradient in gradients]
        self._optimizer.apply(shares, self._trained)
        return terms

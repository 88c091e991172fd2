"""Training on several devices, of this machine or of several.

The chief alone holds the model. It validates, keeps the time, writes checkpoints and decides when
to stop. The other workers take the steps that it orders, so there is nothing to disagree about.
"""

import weakref
from functools import cache

import numpy as np
from keras import ops

from ....schemas.devices import Device
from ...backends import backend
from ...backends.broadcast import explaining_lost_worker
from ..data.batch_sampler import Batches
from ..loop import Objective, max_steps, optimizer_for
from ..plan import Plan
from .replicas import Replicas
from .traced_step import TracedStep


class DistributedStepRunner:
    """Runs steps on all replicas, and copies the results to the model after each call."""

    def __init__(self, objective: Objective, plan: Plan) -> None:
        self._objective, self._plan = objective, plan
        optimizer = optimizer_for(plan, objective.trainable_variables)
        self.state = [*objective.variables, *optimizer.variables]
        self.max_steps = max_steps(plan)
        self._job: TracedStep | None = None

    def run(self, batches: Batches, rates: np.ndarray) -> np.ndarray:
        self._job = self._job or TracedStep.of(self._objective, self._plan, batches)
        values = [variable.numpy() for variable in self.state]
        with explaining_lost_worker():
            replicas = _chief().order(self._job, batches, rates, values)
            sums = replicas.run(batches, rates, values)
        for variable, value in zip(self.state, replicas.values(), strict=True):
            variable.assign(value)
        return sums


class Chief:
    """It remembers the job and the chunk that the workers have, and sends only what is new."""

    def __init__(self) -> None:
        self._job: TracedStep | None = None
        self._chunk: weakref.ref | None = None

    def order(
        self, job: TracedStep, batches: Batches, rates: np.ndarray, values: list[np.ndarray]
    ) -> Replicas:
        """Has the other workers take these steps, and gives its own replicas to take them too."""
        if broadcast := job.plan.devices.broadcast:
            orders = {"steps": [batches.rows, rates, *values]}
            if job is not self._job:
                orders["job"] = job.packed()
            if not self._chunk or self._chunk() is not batches.x:
                orders["chunk"] = [np.asarray(batches.x), np.asarray(batches.labels)]
                self._chunk = weakref.ref(batches.x)
            broadcast.send(orders)
        if job is not self._job:
            self._job, self._replicas = job, Replicas(job)
        return self._replicas


_chief = cache(Chief)


def work(device: Device = "auto") -> None:
    """Serves as a worker for the chief that `TF_CONFIG` names, and returns when the chief ends.

    Args:
        device: `auto`, `cpu` or `gpu`. Every worker needs the same devices as the chief.
    """
    devices = backend.devices(device)
    replicas, chunk = None, []
    with explaining_lost_worker():
        while orders := devices.broadcast.receive():
            if "job" in orders:
                replicas = Replicas(TracedStep.unpacked(orders["job"], devices))
            if "chunk" in orders:
                chunk.clear()  # So that two are never on the device at once.
                chunk.extend(map(ops.convert_to_tensor, orders["chunk"]))
            rows, rates, *values = orders["steps"]
            assert replicas is not None
            replicas.run(Batches(chunk[0], chunk[1], rows), rates, values)

"""The one loop: many steps in a single compiled call, on one device or under a strategy."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from keras import ops

from ..backends import Tensor, backend
from .data.feed import Batches
from .plan import Plan

MAX_ROWS = 2**20

Step = Callable[[Batches, Tensor, Tensor], Tensor]
"""Takes the step of that number at that learning rate, and gives the terms."""


def max_steps(plan: Plan) -> int:
    """The steps in one compiled call. An accelerator takes more, so as not to wait for Python."""
    usual = 1024 if plan.devices.is_accelerator else 128
    return int(np.clip(MAX_ROWS // plan.batch_size, 1, usual))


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

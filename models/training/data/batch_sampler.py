"""Batches, as row numbers into the one chunk that lies on the device."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from keras import ops

from ...backends import Tensor
from ...baselines import Pca
from ...core.step import Batch, Graph
from ...rows import Rows
from .neighbour_graph import Partners


class Batches(NamedTuple):
    """Several steps' batches, as indexes into one chunk: `x` [rows, width] and `labels` [rows]."""

    x: Tensor
    labels: Tensor
    rows: Tensor
    """int32 [steps, 1 + graphs, batch size]: each step's rows, and then their partners."""

    def at(self, step: Tensor, graphs: Sequence[Graph]) -> Batch:
        return batch_of(self.cells(step), graphs)

    def cells(self, step: Tensor) -> list[Tensor]:
        """A step's labels, its rows, and their partners in each graph."""
        numbers = ops.unstack(ops.take(self.rows, step, axis=0), self.rows.shape[1])
        return [ops.take(self.labels, numbers[0]), *(ops.take(self.x, n, axis=0) for n in numbers)]

    def share(self, replica: int, replicas: int) -> "Batches":
        """The part of each batch that one of several replicas takes."""
        size = self.rows.shape[2] // replicas
        return self._replace(rows=self.rows[:, :, replica * size : (replica + 1) * size])


def batch_of(cells: Sequence[Tensor], graphs: Sequence[Graph]) -> Batch:
    """A layer in pretraining asks for no graph, though it shares the model's feed."""
    labels, x, *partners = cells
    return Batch(x, labels, dict(zip(graphs, partners, strict=False)))


class BatchSampler:
    """Visits the chunks in a new order each epoch, and each one's rows in a new order.

    What it gives follows from the seed and its `position` alone, so a run can resume exactly.
    """

    def __init__(
        self,
        rows: Rows,
        batch_size: int,
        graphs: Sequence[Graph],
        pca: Pca | None,
        seed: int,
        targets: Callable[[np.ndarray], np.ndarray] | None = None,
    ) -> None:
        """`pca` is for the graphs. `targets` gives further columns to put after each row."""
        self._rows, self._batch_size, self._graphs = rows, batch_size, graphs
        self._pca, self._seed, self._targets = pca, seed, targets
        self._chunk, self._visit, self._capacity = -1, -1, 0
        self.position = (0, 0)
        """The visit, and the step within it."""

    def take(self, most: int) -> Batches:
        """Up to `most` steps: fewer when the chunk runs out and another must be loaded."""
        taken = []
        while most and not (taken and len(self._rows.loaders) > 1):
            visit, step = self.position
            self._begin(visit)
            taken.append(self._order[step : step + most])
            step, most = step + len(taken[-1]), most - len(taken[-1])
            self.position = (visit, step) if step < len(self._order) else (visit + 1, 0)
        return Batches(self._x, self._labels, np.concatenate(taken))

    def _begin(self, visit: int) -> None:
        if visit == self._visit:
            return
        epoch, turn = divmod(visit, len(self._rows.loaders))
        chunk = np.random.default_rng([self._seed, epoch]).permutation(len(self._rows.loaders))[
            turn
        ]
        if chunk != self._chunk:
            self._load(int(chunk))
        random = np.random.default_rng([self._seed, epoch, turn + 1])
        # The last batch is filled up from the first, so that all have one shape.
        steps = math.ceil(self._count / self._batch_size)
        own = np.resize(random.permutation(self._count), steps * self._batch_size)
        rows = np.stack([own, *(partners.of(own, random) for partners in self._partners)])
        self._order = rows.reshape(len(rows), steps, -1).swapaxes(0, 1).astype(np.int32)
        self._visit = visit

    def _load(self, number: int) -> None:
        self._x = self._labels = None  # So that two chunks are never on the device at once.
        chunk = self._rows.loaders[number]()
        self._chunk, self._count = number, len(chunk.x)
        self._partners = [Partners(graph, chunk, self._pca) for graph in self._graphs if self._pca]
        x, labels = chunk
        if self._targets:
            x = np.hstack([x, self._targets(x)])
        if len(self._rows.loaders) > 1:
            # A new shape would mean compiling again.
            if len(x) > self._capacity:
                self._capacity = len(x) + len(x) // 8
            spare = (0, self._capacity - len(x))
            x, labels = np.pad(x, [spare, (0, 0)]), np.pad(labels, spare)
        self._x, self._labels = ops.convert_to_tensor(x), ops.convert_to_tensor(labels, "int32")

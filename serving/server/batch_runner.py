"""Runs several requests as one, or a large one in parts, and gives each its own rows back."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from grpc import StatusCode

from .. import limits
from ..errors import ServingError
from ..saved_model import Signature
from ..tensors import Tensors, concatenate, size_in_bytes, split_rows


class Task(NamedTuple):
    """One request's inputs, and their count of rows."""

    inputs: Tensors
    rows: int


@dataclass(frozen=True)
class BatchRunner:
    """Runs a batch of tasks through a signature, at most `max_rows` rows at a time."""

    strict: bool
    """Every output must have the batch axis, as under TF Serving's `--enable_batching`."""
    max_rows: int | None
    """None for a model that is not known to answer each row without regard to the others."""

    @property
    def merges(self) -> bool:
        """Whether several requests may share a batch."""
        return self.strict or self.max_rows is not None

    def run(self, signature: Signature, tasks: list[Task]) -> Sequence[Tensors | Exception]:
        """Each task's outputs or error. If the batch fails, each runs alone to find the bad."""
        if len(tasks) > 1:
            with contextlib.suppress(Exception):
                return self._merged(signature, tasks)
        return [self._alone(signature, task) for task in tasks]

    def _merged(self, signature: Signature, tasks: list[Task]) -> list[Tensors]:
        inputs = concatenate([task.inputs for task in tasks])
        merged = Task(inputs, sum(task.rows for task in tasks))
        outputs = self._in_parts(signature, merged)
        _check_rows(outputs, merged.rows)
        results, start = [], 0
        for task in tasks:
            end = start + task.rows
            results.append({name: output[start:end] for name, output in outputs.items()})
            start = end
        return results

    def _alone(self, signature: Signature, task: Task) -> Tensors | Exception:
        try:
            outputs = self._in_parts(signature, task)
            if self.strict:
                _check_rows(outputs, task.rows)
        except Exception as error:
            return error
        return outputs

    def _in_parts(self, signature: Signature, task: Task) -> Tensors:
        if self.max_rows is None or task.rows < 2:
            return signature.run(task.inputs)
        first, *rest = split_rows(task.inputs, self.max_rows)
        results = [signature.run(first)]
        if rest and size_in_bytes(results[0]) * len(rest) > limits.MAX_RESPONSE_BYTES:
            raise ServingError(
                StatusCode.RESOURCE_EXHAUSTED,
                f"The answer would be over {limits.MAX_RESPONSE_BYTES:,} bytes. Send fewer rows.",
            )
        return concatenate([*results, *map(signature.run, rest)])


def shared_rows(tensors: Tensors) -> int | None:
    """The size of the first axis, or None unless all the tensors have the same."""
    first_axes = {array.shape[0] if array.ndim else None for array in tensors.values()}
    return first_axes.pop() if len(first_axes) == 1 else None


def _check_rows(outputs: Tensors, rows: int) -> None:
    if shared_rows(outputs) != rows:
        raise ServingError(
            StatusCode.FAILED_PRECONDITION,
            "Batched output tensor's 0th dimension does not equal the sum of the 0th dimension "
            "sizes of the input tensors",
        )

"""Runs concurrent requests to one version as one batch, and sheds load when too many wait."""

import asyncio
import contextlib
from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np
from grpc import StatusCode

from ..errors import ServingError, invalid
from ..saved_model import Signature
from ..tensors import Tensors
from .metrics import BATCH_ROWS
from .settings import Batching

MOST_WAITING_BYTES = 2**30


@dataclass
class _Request:
    inputs: Tensors
    rows: int
    answer: asyncio.Future[Tensors]


@dataclass
class _Batch:
    signature: Signature
    requests: list[_Request] = field(default_factory=list)
    rows: int = 0
    size: int = 0
    full: asyncio.Event = field(default_factory=asyncio.Event)


class Batcher:
    """A batch takes requests until a thread is free for it, so a lone request never waits."""

    def __init__(self, rules: Batching, *, merge: bool) -> None:
        self._rules = rules
        self._merge = merge
        self._threads = asyncio.Semaphore(rules.num_batch_threads)
        self._open: dict[Hashable, _Batch] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._waiting_batches = 0
        self._waiting_bytes = 0

    def submit(self, signature: Signature, inputs: Tensors) -> asyncio.Future[Tensors]:
        rows = _shared_rows(inputs)
        if self._rules.strict:
            self._check_strictly(rows)
        if self._waiting_bytes > MOST_WAITING_BYTES:
            raise _queue_full()
        request = _Request(inputs, rows or 0, asyncio.get_running_loop().create_future())
        if rows and self._merge:
            key = (signature, *[inputs[name].shape[1:] for name in signature.input_dtypes])
        else:
            key = object()
        batch = self._open.get(key)
        if batch is None or batch.rows + request.rows > self._rules.max_batch_size:
            batch = self._enqueue(key, signature)
        size = sum(array.nbytes for array in inputs.values())
        batch.requests.append(request)
        batch.rows += request.rows
        batch.size += size
        self._waiting_bytes += size
        if batch.rows >= self._rules.max_batch_size:
            batch.full.set()
        return request.answer

    async def drain(self) -> None:
        await asyncio.gather(*self._tasks)

    def _check_strictly(self, rows: int | None) -> None:
        if rows is None:
            raise invalid("Batching Run() input tensors must have equal 0th-dimension size")
        if rows > self._rules.max_batch_size and not self._rules.enable_large_batch_splitting:
            raise invalid(
                f"Task size {rows} is larger than maximum input batch size "
                f"{self._rules.max_batch_size}"
            )

    def _enqueue(self, key: Hashable, signature: Signature) -> _Batch:
        if self._waiting_batches >= self._rules.max_enqueued_batches:
            raise _queue_full()
        if key in self._open:
            self._open[key].full.set()
        batch = self._open[key] = _Batch(signature)
        self._waiting_batches += 1
        task = asyncio.create_task(self._run_in_turn(key, batch))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return batch

    async def _run_in_turn(self, key: Hashable, batch: _Batch) -> None:
        if self._rules.batch_timeout_micros > 0:
            with contextlib.suppress(asyncio.TimeoutError):
                await asyncio.wait_for(batch.full.wait(), self._rules.batch_timeout_micros / 1e6)
        async with self._threads:
            if self._open.get(key) is batch:
                del self._open[key]
            self._waiting_batches -= 1
            self._waiting_bytes -= batch.size
            requests = [request for request in batch.requests if not request.answer.done()]
            BATCH_ROWS.observe(batch.rows)
            outcomes = await asyncio.to_thread(self._outcomes, batch.signature, requests)
        for request, outcome in zip(requests, outcomes, strict=True):
            if request.answer.done():  # Its client gave up meanwhile.
                continue
            if isinstance(outcome, Exception):
                request.answer.set_exception(outcome)
            else:
                request.answer.set_result(outcome)

    def _outcomes(
        self, signature: Signature, requests: list[_Request]
    ) -> list[Tensors] | list[Tensors | Exception]:
        # If the batch fails each request runs alone, so that a bad one fails only itself.
        if len(requests) > 1:
            with contextlib.suppress(Exception):
                return _run_merged(signature, requests)
        return [self._outcome_alone(signature, request) for request in requests]

    def _outcome_alone(self, signature: Signature, request: _Request) -> Tensors | Exception:
        try:
            outputs = signature.run(request.inputs)
            if self._rules.strict:
                _check_rows(outputs, request.rows)
        except Exception as error:
            return error
        return outputs


def _run_merged(signature: Signature, requests: list[_Request]) -> list[Tensors]:
    outputs = signature.run(
        {
            name: np.concatenate([request.inputs[name] for request in requests])
            for name in signature.input_dtypes
        }
    )
    answers, start = [], 0
    _check_rows(outputs, sum(request.rows for request in requests))
    for request in requests:
        end = start + request.rows
        answers.append({name: output[start:end] for name, output in outputs.items()})
        start = end
    return answers


def _shared_rows(tensors: Tensors) -> int | None:
    first_axes = {array.shape[0] if array.ndim else None for array in tensors.values()}
    return first_axes.pop() if len(first_axes) == 1 else None


def _check_rows(outputs: Tensors, rows: int) -> None:
    if _shared_rows(outputs) != rows:
        raise ServingError(
            StatusCode.FAILED_PRECONDITION,
            "Batched output tensor's 0th dimension does not equal the sum of the 0th dimension "
            "sizes of the input tensors",
        )


def _queue_full() -> ServingError:
    return ServingError(
        StatusCode.UNAVAILABLE,
        "The batch scheduling queue to which this task was submitted is full",
    )

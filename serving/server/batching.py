"""Runs concurrent requests to one version as one batch, and sheds load when too many wait."""

import asyncio
from collections import Counter
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

from grpc import StatusCode

from .. import limits
from ..errors import ServingError, invalid_argument
from ..saved_model import Signature
from ..tensors import Tensors, concatenate, size_in_bytes, split_rows
from .config import BatchingConfig
from .metrics import BATCH_ROWS

# gRPC hands over one request at a time, so batches that started at once would stay tiny.
ENOUGH_REQUESTS = 32
ENOUGH_ROWS = 64
SECONDS_PER_REQUEST = 0.0005


@dataclass
class _Batch:
    signature: Signature
    expected: int
    """It starts on reaching this many requests."""
    tasks: dict[asyncio.Future[Tensors], Tensors] = field(default_factory=dict)
    """Each request's inputs, by the future that gets its outputs."""
    rows: int = 0
    size: int = 0
    ready: asyncio.Event = field(default_factory=asyncio.Event)


class BatchScheduler:
    """Merges one servable's requests into batches, and runs them on threads.

    A batch waits briefly for as many requests as were last under way together, so a lone client
    never waits. After that it still takes requests, until a thread is free for it.

    Args:
        config: The batching parameters.
        max_rows: The most rows to run at a time. It is None for a model that is not known to
            answer each row without regard to the others, which only a strict config batches.
    """

    def __init__(self, config: BatchingConfig, max_rows: int | None) -> None:
        self._config = config
        self._max_rows = max_rows
        self._threads = asyncio.Semaphore(config.num_batch_threads)
        self._open: dict[Hashable, _Batch] = {}
        self._running: set[asyncio.Task[None]] = set()
        self._in_flight: Counter[Signature] = Counter()
        self._last_concurrency: Counter[Signature] = Counter()
        self._waiting_batches = 0
        self._waiting_bytes = 0

    def submit(self, signature: Signature, inputs: Tensors) -> asyncio.Future[Tensors]:
        """Queues one request. The future gets its outputs, or its error."""
        rows = _shared_rows(inputs)
        if self._config.strict:
            self._check_strictly(rows)
        if self._waiting_bytes > limits.MAX_QUEUED_BYTES:
            raise _queue_full()
        rows, key = rows or 0, None
        if rows and (self._config.strict or self._max_rows):
            key = (signature, *[inputs[name].shape[1:] for name in signature.input_dtypes])
        batch = self._open.get(key)
        if batch is None or batch.rows + rows > self._config.max_batch_size:
            batch = self._enqueue(key, signature)

        size = size_in_bytes(inputs)
        future = asyncio.get_running_loop().create_future()
        batch.tasks[future] = inputs
        batch.rows += rows
        batch.size += size
        self._waiting_bytes += size
        self._in_flight[signature] += 1
        if key is None or self._is_ready(batch):
            batch.ready.set()
        return future

    async def drain(self) -> None:
        """Waits until the queued batches have run."""
        await asyncio.gather(*self._running)

    def _check_strictly(self, rows: int | None) -> None:
        if rows is None:
            raise invalid_argument(
                "Batching Run() input tensors must have equal 0th-dimension size"
            )
        if rows > self._config.max_batch_size and not self._config.enable_large_batch_splitting:
            raise invalid_argument(
                f"Task size {rows} is larger than maximum input batch size "
                f"{self._config.max_batch_size}"
            )

    def _is_ready(self, batch: _Batch) -> bool:
        if batch.rows >= self._config.max_batch_size:
            return True
        enough = len(batch.tasks) >= batch.expected or batch.rows >= ENOUGH_ROWS
        return enough and self._config.batch_timeout_micros == 0

    def _enqueue(self, key: Hashable, signature: Signature) -> _Batch:
        if self._waiting_batches >= self._config.max_enqueued_batches:
            raise _queue_full()
        batch = _Batch(signature, min(self._last_concurrency[signature], ENOUGH_REQUESTS))
        if key in self._open:
            self._open[key].ready.set()
        if key is not None:
            self._open[key] = batch
        self._waiting_batches += 1
        running = asyncio.create_task(self._run_in_turn(key, batch))
        self._running.add(running)
        running.add_done_callback(self._running.discard)
        return batch

    async def _run_in_turn(self, key: Hashable, batch: _Batch) -> None:
        loop = asyncio.get_running_loop()
        if not batch.ready.is_set():
            timeout = self._config.batch_timeout_micros / 1e6
            loop.call_later(timeout or batch.expected * SECONDS_PER_REQUEST, batch.ready.set)
            await batch.ready.wait()
        async with self._threads:
            if self._open.get(key) is batch:
                del self._open[key]
            self._waiting_batches -= 1
            self._waiting_bytes -= batch.size
            BATCH_ROWS.observe(batch.rows)
            # A future that is done already is one whose client gave up.
            live = {future: task for future, task in batch.tasks.items() if not future.done()}
            outcomes = await loop.run_in_executor(None, self._run, batch.signature, *live.values())
        self._last_concurrency[batch.signature] = self._in_flight[batch.signature]
        self._in_flight[batch.signature] -= len(batch.tasks)
        for future, outcome in zip(live, outcomes, strict=True):
            if future.done():
                continue
            if isinstance(outcome, Exception):
                future.set_exception(outcome)
            else:
                future.set_result(outcome)

    def _run(self, signature: Signature, *tasks: Tensors) -> Sequence[Tensors | Exception]:
        """Each task's outputs or error. If the batch fails, each runs alone to find the bad one."""
        if len(tasks) > 1:
            with suppress(Exception):
                outputs = self._run_in_parts(signature, concatenate(list(tasks)), check_rows=True)
                ends = accumulate(len(next(iter(task.values()))) for task in tasks)
                slices = [slice(*bounds) for bounds in pairwise([0, *ends])]
                return [{name: outputs[name][rows] for name in outputs} for rows in slices]
        return [self._run_alone(signature, task) for task in tasks]

    def _run_alone(self, signature: Signature, inputs: Tensors) -> Tensors | Exception:
        try:
            return self._run_in_parts(signature, inputs, check_rows=self._config.strict)
        except Exception as error:
            return error

    def _run_in_parts(self, signature: Signature, inputs: Tensors, *, check_rows: bool) -> Tensors:
        """`check_rows` refuses outputs that do not have a row for each row of the inputs."""
        rows = _shared_rows(inputs)
        first, *rest = split_rows(inputs, self._max_rows) if self._max_rows and rows else [inputs]
        outputs = signature.run(first)
        if rest and size_in_bytes(outputs) * len(rest) > limits.MAX_RESPONSE_BYTES:
            raise ServingError(
                StatusCode.RESOURCE_EXHAUSTED,
                f"The answer would be over {limits.MAX_RESPONSE_BYTES:,} bytes. Send fewer rows.",
            )
        outputs = concatenate([outputs, *map(signature.run, rest)])
        if check_rows and _shared_rows(outputs) != rows:
            raise ServingError(
                StatusCode.FAILED_PRECONDITION,
                "Batched output tensor's 0th dimension does not equal the sum of the 0th dimension "
                "sizes of the input tensors",
            )
        return outputs


def _shared_rows(tensors: Tensors) -> int | None:
    """The size of the first axis, or None unless all the tensors have the same."""
    first_axes = {array.shape[0] if array.ndim else None for array in tensors.values()}
    return first_axes.pop() if len(first_axes) == 1 else None


def _queue_full() -> ServingError:
    return ServingError(
        StatusCode.UNAVAILABLE,
        "The batch scheduling queue to which this task was submitted is full",
    )

"""Answers searches of the served models' indexes."""

import asyncio
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from threading import Event, Lock
from typing import Any, TypeVar

import numpy as np
import orjson
from grpc import StatusCode

from ...schemas.errors import InputError
from ...schemas.serving_options import SearchOptions
from ...schemas.signatures import DESCRIBE, HASH, bytes_twin
from .. import limits
from ..errors import ServingError, invalid_argument
from ..saved_model import Signature
from ..search.local_searcher import LocalSearcher
from ..search.searcher import Answers
from ..search.store.snapshot import NoIndexError
from ..tensors import Tensors, size_in_bytes

T = TypeVar("T")

Job = Callable[[LocalSearcher, Event], T]
"""The event is set once the caller has given up."""


class IndexServer:
    """The index in `base`, which may not exist yet.

    Each request reads the index's record again, so it sees every change that came before it.
    Searches have threads of their own, and cannot hold up a model's other requests.
    """

    def __init__(self, base: Path) -> None:
        self._base = base
        self._searcher: LocalSearcher | None = None
        self._opening = Lock()
        self._threads = ThreadPoolExecutor(os.cpu_count())
        self._waiting = self._waiting_bytes = 0

    async def run(self, spec: Any, size: int, job: Job[T]) -> T:
        """Runs `job` on a thread, for a request of `size` bytes with the `ModelSpec` `spec`."""
        if spec.version_label:
            raise invalid_argument("An index has one version of its model. Give no label.")
        is_full = self._waiting_bytes > limits.MAX_QUEUED_BYTES
        if is_full or self._waiting >= limits.MAX_QUEUED_SEARCHES:
            raise ServingError(StatusCode.UNAVAILABLE, "Too many searches are waiting.")
        version, abandoned = spec.version.value if spec.HasField("version") else None, Event()
        self._waiting += 1
        self._waiting_bytes += size
        try:
            return await asyncio.wrap_future(
                self._threads.submit(self._run, version, job, abandoned)
            )
        finally:
            abandoned.set()
            self._waiting -= 1
            self._waiting_bytes -= size

    def _run(self, version: int | None, job: Job[T], abandoned: Event) -> T:
        searcher = self._current()
        if version not in (None, searcher.record.version):
            raise ServingError(
                StatusCode.NOT_FOUND,
                f"The index was made by version {searcher.record.version}, not {version}.",
            )
        with input_errors_as_invalid():
            return job(searcher, abandoned)

    def _current(self) -> LocalSearcher:
        with self._opening:
            try:
                self._searcher = LocalSearcher.open(self._base, self._searcher)
                _ = self._searcher.index.model.saved_model
            except NoIndexError:
                self._searcher = None
                message = "The model has no index. Make one in the server's workspace with "
                raise ServingError(
                    StatusCode.NOT_FOUND, f"{message}`diabolo index DATA`."
                ) from None
            except InputError as error:
                raise ServingError(StatusCode.DATA_LOSS, str(error)) from None
            return self._searcher


@contextmanager
def input_errors_as_invalid() -> Iterator[None]:
    """Gives an `InputError` in the block the status of a malformed request."""
    try:
        yield
    except InputError as error:
        raise invalid_argument(str(error)) from None


def describe(searcher: LocalSearcher) -> Tensors:
    """What a client needs to read queries. The model's own `describe` keeps its secrets."""
    outputs = searcher.index.model.saved_model.predict(
        DESCRIBE, {"request": np.array([b""], object)}
    )
    return outputs | {"index": np.array([orjson.dumps(searcher.record.summary())], object)}


def query_signature(searcher: LocalSearcher, encoded: bool) -> Signature:
    """The signature whose inputs a search takes. `encoded` images are files, and not pixels."""
    return searcher.index.model.saved_model.signature(bytes_twin(HASH) if encoded else HASH)


def search(
    searcher: LocalSearcher, tensors: Tensors, options: SearchOptions, abandoned: Event
) -> Answers:
    """The matches of a caller's tensors, within the limits on an answer."""
    query_signature(searcher, searcher.model.has_encoded_images(tensors)).check(tensors)
    first_axes = {array.shape[:1] for array in tensors.values()}
    if len(first_axes) != 1 or () in first_axes:
        raise invalid_argument("Every input must have one entry for each query.")
    if options.radius is None:
        check_matches(first_axes.pop()[0] * min(options.max_matches or 0, searcher.record.rows))
    parts, matches, size = [], 0, 0
    for part in searcher.answers(tensors, options):
        if abandoned.is_set():
            raise ServingError(StatusCode.CANCELLED, "The caller has given up.")
        parts.append(part)
        matches += len(part.columns["query"])
        size += size_in_bytes(part.columns)
        check_matches(matches, size)
    return Answers.joined(parts)


def check_matches(count: int, size: int = 0) -> None:
    """Refuses an answer of `count` matches and `size` bytes, if that is too much."""
    if count > limits.MAX_MATCHES or size > limits.MAX_RESPONSE_BYTES:
        raise ServingError(
            StatusCode.RESOURCE_EXHAUSTED,
            f"The answer would have over {limits.MAX_MATCHES:,} matches or "
            f"{limits.MAX_RESPONSE_BYTES:,} bytes. Send fewer queries, or lower k or the radius.",
        )

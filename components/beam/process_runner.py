"""Beam's local runner, on processes that last from one step to the next.

Its own `multi_processing` mode starts new ones for every step, and each takes ten seconds to load.
"""

import importlib
import itertools
import json
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from types import SimpleNamespace
from typing import Any, ClassVar
from unittest import mock

import grpc
from apache_beam.internal import pickler
from apache_beam.options.pipeline_options import SetupOptions
from apache_beam.runners.portability.fn_api_runner import FnApiRunner, worker_handlers
from apache_beam.runners.portability.fn_api_runner.worker_handlers import (
    GrpcServer,
    GrpcWorkerHandler,
    WorkerHandler,
)
from apache_beam.runners.worker.sdk_worker import SdkHarness
from threadpoolctl import threadpool_limits

from ...schemas.errors import DiaboloError
from . import workers

ENVIRONMENT = "diabolo:env:processes:v1"
LOOPBACK = "127.0.0.1"
STEPS = ("example_gen", "statistics_gen", "transform.component", "baseline", "evaluator.component")
CACHE_BYTES = 256 << 20
"""For side inputs, such as the basis of a pass of PCA."""
GRACE_SECONDS = 0.05
"""For idle connections to close, once a step's work is done. Beam would give them five."""


class ProcessRunner(FnApiRunner):
    def run_via_runner_api(self, pipeline_proto: Any, options: Any) -> Any:
        pickle_library: Any = options.view_as(SetupOptions).pickle_library
        for environment in pipeline_proto.components.environments.values():
            environment.urn, environment.payload = ENVIRONMENT, pickle_library.encode()
        on_loopback = SimpleNamespace(server=_loopback_server)
        with (
            workers.started(self._num_workers),
            threadpool_limits(workers.threads_each(self._num_workers)),
            mock.patch.object(worker_handlers, "grpc", on_loopback),
            mock.patch.object(GrpcServer, "_DEFAULT_SHUTDOWN_TIMEOUT_SECS", GRACE_SECONDS),
        ):
            _Worker.homes = itertools.cycle([None, *workers.running])
            try:
                return super().run_via_runner_api(pipeline_proto, options)
            except Exception:
                for process in workers.running:
                    _check_alive(process)
                raise


def _loopback_server(*arguments: Any, **options: Any) -> Any:
    """Beam would take its workers from any address, unauthenticated, and has no setting for it."""
    server: Any = grpc.server(*arguments, **options)
    listen = server.add_insecure_port
    server.add_insecure_port = lambda _: listen(f"{LOOPBACK}:0")
    return server


class _Worker(GrpcWorkerHandler):
    homes: ClassVar[Iterator[workers.Process | None]]
    """None is this process."""

    def __init__(self, pickle_library: bytes, *context: Any) -> None:
        super().__init__(*context)
        self.order = self.control_address, self.worker_id, pickle_library.decode()
        self.stopped = threading.Event()

    def host_from_worker(self) -> Any:
        return LOOPBACK

    def start_worker(self) -> None:
        if (home := next(self.homes)) is None:
            _work(*self.order)
        else:
            threading.Thread(target=self._send_and_watch, args=[home], daemon=True).start()

    def stop_worker(self) -> None:
        self.stopped.set()

    def _send_and_watch(self, home: workers.Process) -> None:
        """Beam would wait for ever for a process that has died."""
        assert home.stdin is not None
        with suppress(BrokenPipeError):
            home.stdin.write(json.dumps(self.order).encode() + b"\n")
        while not self.stopped.wait(0.5):
            if home.poll() is not None:
                self.control_conn.abort(ConnectionError("The worker has ended."))
                self.data_conn.close()


WorkerHandler.register_environment(ENVIRONMENT, bytes)(_Worker)


def _check_alive(process: workers.Process) -> None:
    """A dying process's connections close a moment before it has a status."""
    with suppress(subprocess.TimeoutExpired):
        raise DiaboloError(
            f"A worker process ended with status {process.wait(1)}, perhaps for want of memory. "
            "Try a lower --direct_num_workers."
        )


def _work(address: str, worker_id: str, pickle_library: str) -> None:
    pickler.set_library(pickle_library)
    harness = SdkHarness(address, worker_id=worker_id, state_cache_size=CACHE_BYTES)
    threading.Thread(target=harness.run, daemon=True).start()


def load_steps() -> None:
    for step in STEPS:
        importlib.import_module(f"..{step}", __package__)


def take_orders() -> None:
    """The life of a worker process. It ends with its standard input, and so with its parent."""
    for line in sys.stdin:
        _work(*json.loads(line))

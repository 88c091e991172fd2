"""Beam's local runner, on processes that last from one step to the next and talk over loopback.

Beam's own `multi_processing` mode starts new processes for every step, at ten seconds each. It also
accepts workers from any address, unauthenticated, and has no setting for that.
"""

import itertools
import json
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import grpc
from apache_beam.internal import pickler
from apache_beam.options.pipeline_options import SetupOptions
from apache_beam.portability.api import beam_fn_api_pb2_grpc as services
from apache_beam.portability.python_urns import EMBEDDED_PYTHON
from apache_beam.runners.portability.fn_api_runner import FnApiRunner, worker_handlers
from apache_beam.runners.worker.data_plane import BeamFnDataServicer
from apache_beam.runners.worker.sdk_worker import SdkHarness
from apache_beam.utils.thread_pool_executor import shared_unbounded_instance
from threadpoolctl import threadpool_limits

from ..schemas.errors import DiaboloError
from . import beam_workers

LOOPBACK = "127.0.0.1"
CACHE_BYTES = 256 << 20
"""For side inputs, such as the basis of a pass of PCA."""
GRACE_SECONDS = 0.05
"""For idle connections to close once a step's work is done. Beam would give them five."""
SERVER_OPTIONS = [
    ("grpc.max_receive_message_length", -1),
    ("grpc.max_send_message_length", -1),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.http2.max_ping_strikes", 0),
]


class ProcessRunner(FnApiRunner):
    """Shares each job among `--direct_num_workers` processes, of which this is one."""

    def run_via_runner_api(self, pipeline_proto: Any, options: Any) -> Any:
        pickle_library: Any = options.view_as(SetupOptions).pickle_library
        for environment in pipeline_proto.components.environments.values():
            environment.urn, environment.payload = EMBEDDED_PYTHON, pickle_library.encode()
        threads = beam_workers.threads_per_process(self._num_workers)
        with beam_workers.started(self._num_workers), threadpool_limits(threads), _our_handler():
            try:
                return super().run_via_runner_api(pipeline_proto, options)
            except Exception:
                for process in beam_workers.running:
                    _check_alive(process)
                raise


@contextmanager
def _our_handler() -> Iterator[None]:
    """Takes over the embedded environment, the only one for which Beam opens no ports itself."""
    register: Any = worker_handlers.WorkerHandler.register_environment
    register(EMBEDDED_PYTHON, bytes)(_WorkerHandler)
    try:
        yield
    finally:
        register(EMBEDDED_PYTHON, None)(worker_handlers.EmbeddedWorkerHandler)


class _LoopbackServer:
    """Stands for Beam's `GrpcServer`: its control, data and state services, on one port."""

    def __init__(self, manager: Any) -> None:
        self.processes = itertools.cycle([None, *beam_workers.running])  # None is this process.
        self.control_handler = worker_handlers.BeamFnControlServicer(manager)
        self.data_plane_handler = BeamFnDataServicer(worker_handlers.DATA_BUFFER_TIME_LIMIT_MS)
        state_handler = worker_handlers.GrpcStateServicer(manager.state_servicer)
        pool: Any = shared_unbounded_instance()
        self.server = grpc.server(pool, options=SERVER_OPTIONS)
        services.add_BeamFnControlServicer_to_server(self.control_handler, self.server)
        services.add_BeamFnDataServicer_to_server(self.data_plane_handler, self.server)
        services.add_BeamFnStateServicer_to_server(state_handler, self.server)
        port = self.server.add_insecure_port(f"{LOOPBACK}:0")
        self.control_port = self.data_port = self.state_port = port
        self.server.start()

    def close(self) -> None:
        self.control_handler.done()
        self.server.stop(GRACE_SECONDS).wait()


class _WorkerHandler(worker_handlers.GrpcWorkerHandler):
    def __init__(self, pickle_library: bytes, state: Any, provision: Any, manager: Any) -> None:
        server: Any = manager._grpc_server or _LoopbackServer(manager)
        manager._grpc_server = server  # The manager closes it.
        super().__init__(state, provision, server)
        self.process = next(server.processes)
        self.job = self.control_address, self.worker_id, pickle_library.decode()
        self.stopped = threading.Event()

    def host_from_worker(self) -> Any:
        return LOOPBACK

    def start_worker(self) -> None:
        if self.process is None:
            _start_harness(*self.job)
        else:
            threading.Thread(target=self._send_and_watch, daemon=True).start()

    def stop_worker(self) -> None:
        self.stopped.set()

    def _send_and_watch(self) -> None:
        """Beam would wait for ever for a process that has died."""
        assert self.process and self.process.stdin
        with suppress(BrokenPipeError):
            self.process.stdin.write(json.dumps(self.job).encode() + b"\n")
        while not self.stopped.wait(0.5):
            if self.process.poll() is not None:
                self.control_conn.abort(ConnectionError("The worker has ended."))
                self.data_conn.close()


def _check_alive(process: beam_workers.Process) -> None:
    """A dying process's connections close a moment before it has a status."""
    with suppress(subprocess.TimeoutExpired):
        raise DiaboloError(
            f"A worker process ended with status {process.wait(1)}, perhaps for want of memory. "
            "Try a lower --direct_num_workers."
        )


def _start_harness(address: str, worker_id: str, pickle_library: str) -> None:
    pickler.set_library(pickle_library)
    harness = SdkHarness(address, worker_id=worker_id, state_cache_size=CACHE_BYTES)
    threading.Thread(target=harness.run, daemon=True).start()


def serve_jobs() -> None:
    """A worker process's main loop. It ends with its standard input, and so with its parent."""
    for line in sys.stdin:
        _start_harness(*json.loads(line))

"""Starts the model server, keeps its models up to date, and drains it on a signal."""

import asyncio
import gc
import logging
import signal
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

import grpc
import uvloop
from aiohttp import web

from ...schemas.errors import InputError
from ..errors import ServingError
from ..limits import MAX_GRPC_REQUEST_BYTES
from .config import ServerConfig
from .core import ServerCore
from .grpc_api import GrpcApi
from .rest_api import RestApi

GRPC_OPTIONS = [
    ("grpc.max_receive_message_length", MAX_GRPC_REQUEST_BYTES),
    ("grpc.so_reuseport", 0),
]
DRAIN_SECONDS = 30
OBJECTS_PER_COLLECTION = 2000

log = logging.getLogger(__name__)


class Ready(NamedTuple):
    """The addresses that the server listens on, and the versions that it has loaded."""

    grpc: str
    rest: str | None
    models: dict[str, list[int]]


def serve(config: ServerConfig, on_ready: Callable[[Ready], None]) -> None:
    """Takes over the process until SIGTERM or SIGINT, and then answers the requests under way."""
    # An abandoned request leaves its buffers in a reference cycle, so collect often. That is cheap
    # once the objects of TensorFlow's modules are set aside.
    gc.freeze()
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    uvloop.run(_serve(config, on_ready))


async def _serve(config: ServerConfig, on_ready: Callable[[Ready], None]) -> None:
    core, options, models = ServerCore(config), config.options, config.read_models()
    try:
        failures = await core.configure(models)
    except ServingError as error:
        raise InputError(error.message) from error
    if failures and not any(model.available for model in core.models.values()):
        raise InputError(failures[0].message)
    for failure in failures:
        log.warning("%s It is not served.", failure)

    async def follow_config() -> list[ServingError]:
        # Only a change applies, so that a reload by gRPC holds until the next one.
        nonlocal models
        if (latest := config.read_models()) == models:
            return []
        failures = await core.configure(latest)
        models = latest
        return failures

    grpc_api = GrpcApi(core)
    grpc_server = grpc.aio.server(options=GRPC_OPTIONS)
    await grpc_api.add_to(grpc_server, with_health=options.enable_grpc_healthcheck_service)
    rest_api = RestApi(core, options.rest_api_timeout_in_ms / 1000, config.metrics_path)
    rest_server = web.AppRunner(
        rest_api.application,
        access_log=None,
        shutdown_timeout=DRAIN_SECONDS,
        handler_cancellation=True,
    )
    await rest_server.setup()
    grpc_address, rest_address = await _listen(grpc_server, rest_server, config)

    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    polls = [
        asyncio.create_task(_poll(follow_config, config.model_poll_seconds)),
        asyncio.create_task(_poll(core.refresh, options.file_system_poll_wait_seconds)),
    ]
    loaded = {name: sorted(model.available) for name, model in core.models.items()}
    on_ready(Ready(grpc_address, rest_address, loaded))

    await stop.wait()
    log.info("Finishing the requests under way.")
    for poll in polls:
        poll.cancel()
    await grpc_api.health.enter_graceful_shutdown()
    await asyncio.gather(grpc_server.stop(DRAIN_SECONDS), rest_server.cleanup())


async def _listen(
    grpc_server: grpc.aio.Server, rest_server: web.AppRunner, config: ServerConfig
) -> tuple[str, str | None]:
    host = f"[{config.options.host}]" if ":" in config.options.host else config.options.host
    address, rest_address = f"{host}:{config.options.port}", None
    try:
        if config.tls is None:
            port = grpc_server.add_insecure_port(address)
        else:
            port = grpc_server.add_secure_port(address, _credentials(config.tls))
        if config.rest_port is not None:
            await web.TCPSite(rest_server, config.options.host, config.rest_port).start()
            rest_address = f"{host}:{rest_server.addresses[0][1]}"
    except (RuntimeError, OSError) as error:
        causes = "a port is in use" + (", or the TLS key is wrong" if config.tls else "")
        raise InputError(f"Cannot listen on {host}: {causes}. ({error})") from error
    await grpc_server.start()
    return f"{host}:{port}", rest_address


def _credentials(tls: Any) -> grpc.ServerCredentials:
    return grpc.ssl_server_credentials(
        [(tls.server_key.encode(), tls.server_cert.encode())],
        root_certificates=tls.custom_ca.encode() or None,
        require_client_auth=tls.client_verify,
    )


async def _poll(action: Callable[[], Awaitable[list[ServingError]]], seconds: float) -> None:
    """Repeats `action`, unless `seconds` is 0, and logs each failure once."""
    reported = None
    while seconds > 0:
        await asyncio.sleep(seconds)
        try:
            for failure in await action():
                log.warning("%s What was being served stays.", failure)
            reported = None
        except Exception as error:  # Whatever went wrong, later pushes must still be seen.
            if str(error) != reported:
                reported = str(error)
                log.warning("%s What was being served stays.", error)

"""Starts the server, keeps it up to date, and drains it on a signal."""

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
from ..limits import GRPC_REQUEST_BYTES
from .grpc_api import GrpcApi
from .repository import Repository
from .rest_api import RestApi
from .settings import Settings

DRAIN_SECONDS = 30
OBJECTS_PER_COLLECTION = 2000

log = logging.getLogger(__name__)


class Ready(NamedTuple):
    grpc: str
    rest: str | None
    models: dict[str, list[int]]


def serve(settings: Settings, on_ready: Callable[[Ready], None]) -> None:
    """Returns after SIGTERM or SIGINT, once the requests under way are answered."""
    # An abandoned request leaves its buffers in a reference cycle, so collect often. That is cheap
    # once the objects of TensorFlow's modules are set aside.
    gc.freeze()
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    uvloop.run(_serve(settings, on_ready))


async def _serve(settings: Settings, on_ready: Callable[[Ready], None]) -> None:
    repository = Repository(settings.loading, settings.batching, settings.models)
    config = settings.models()
    try:
        failures = await repository.configure(config)
    except ServingError as error:
        raise InputError(error.message) from error
    if failures and not any(model.available for model in repository.models.values()):
        raise InputError(failures[0].message)
    for failure in failures:
        log.warning("%s It is not served.", failure)

    async def follow_config() -> list[ServingError]:
        # Only a change applies, so that a reload by gRPC holds until the next one.
        nonlocal config
        if (latest := settings.models()) == config:
            return []
        failures = await repository.configure(latest)
        config = latest
        return failures

    grpc_api = GrpcApi(repository)
    options = [("grpc.max_receive_message_length", GRPC_REQUEST_BYTES), ("grpc.so_reuseport", 0)]
    grpc_server = grpc.aio.server(options=options)
    await grpc_api.add_to(grpc_server, with_health=settings.health)
    rest_api = RestApi(repository, settings.rest_timeout_seconds, settings.metrics_path)
    rest_server = web.AppRunner(
        rest_api.application,
        access_log=None,
        shutdown_timeout=DRAIN_SECONDS,
        handler_cancellation=True,
    )
    await rest_server.setup()
    grpc_address, rest_address = await _listen(grpc_server, rest_server, settings)

    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    polls = [
        asyncio.create_task(_repeat(action, seconds))
        for action, seconds in [
            (follow_config, settings.config_poll_seconds),
            (repository.refresh, settings.version_poll_seconds),
        ]
        if seconds > 0
    ]
    loaded = {name: sorted(model.available) for name, model in repository.models.items()}
    on_ready(Ready(grpc_address, rest_address, loaded))

    await stop.wait()
    log.info("Finishing the requests under way.")
    for poll in polls:
        poll.cancel()
    await grpc_api.health.enter_graceful_shutdown()
    await asyncio.gather(grpc_server.stop(DRAIN_SECONDS), rest_server.cleanup())


async def _listen(
    grpc_server: grpc.aio.Server, rest_server: web.AppRunner, settings: Settings
) -> tuple[str, str | None]:
    host = f"[{settings.host}]" if ":" in settings.host else settings.host
    address, rest_address = f"{host}:{settings.port}", None
    try:
        if settings.tls is None:
            port = grpc_server.add_insecure_port(address)
        else:
            port = grpc_server.add_secure_port(address, _credentials(settings.tls))
        if settings.rest_port is not None:
            await web.TCPSite(rest_server, settings.host, settings.rest_port).start()
            rest_address = f"{host}:{rest_server.addresses[0][1]}"
    except (RuntimeError, OSError) as error:
        causes = "a port is in use" + (", or the TLS key is wrong" if settings.tls else "")
        raise InputError(f"Cannot listen on {host}: {causes}. ({error})") from error
    await grpc_server.start()
    return f"{host}:{port}", rest_address


def _credentials(tls: Any) -> grpc.ServerCredentials:
    return grpc.ssl_server_credentials(
        [(tls.server_key.encode(), tls.server_cert.encode())],
        root_certificates=tls.custom_ca.encode() or None,
        require_client_auth=tls.client_verify,
    )


async def _repeat(action: Callable[[], Awaitable[list[ServingError]]], seconds: float) -> None:
    reported = None
    while True:
        await asyncio.sleep(seconds)
        try:
            for failure in await action():
                log.warning("%s What was being served stays.", failure)
            reported = None
        except Exception as error:  # Whatever went wrong, later pushes must still be seen.
            if str(error) != reported:
                reported = str(error)
                log.warning("%s What was being served stays.", error)

"""REST's answers when the server cannot keep up, from a server in this process."""

import asyncio
import json
from contextlib import asynccontextmanager

from aiohttp.test_utils import TestClient as HttpClient
from aiohttp.test_utils import TestServer as HttpServer

from diabolo.schemas.serving_options import ServerOptions
from diabolo.serving import limits
from diabolo.serving.server.config import BatchingConfig, ServerConfig
from diabolo.serving.server.core import ServerCore
from diabolo.serving.server.rest_api import SMALL_BODY_BYTES, RestApi
from support.serving import push


@asynccontextmanager
async def serving(saved, base, timeout=60, **batching):
    """Gives a function that asks for a pause, and gives the status and the answer."""
    push(saved.assorted, base, 1)
    options = ServerOptions(model_name="a", model_base_path=base, port=0, rest_api_port=0)
    config = ServerConfig(options)
    config.batching = BatchingConfig(**batching)
    core = ServerCore(config)
    await core.configure(config.read_models())

    async def pause(seconds, padding=0):
        body = json.dumps({"signature_name": "slow", "inputs": [seconds]}) + " " * padding
        response = await client.post("/v1/models/a:predict", data=body)
        return response.status, await response.json()

    async with HttpClient(HttpServer(RestApi(core, timeout, None).application)) as client:
        yield pause
    await core.models["a"].close()


def test_a_request_that_takes_too_long_is_504(saved, tmp_path):
    async def ask():
        async with serving(saved, tmp_path, timeout=0.05) as pause:
            return await pause(0.3)

    assert asyncio.run(ask()) == (504, {"error": "Timed out after 0.05 seconds."})


def test_a_full_queue_is_503_until_it_has_room(saved, tmp_path):
    async def ask():
        async with serving(saved, tmp_path, max_enqueued_batches=1, num_batch_threads=1) as pause:
            return await asyncio.gather(*(pause(0.2) for _ in range(10))), await pause(0)

    crowd, afterwards = asyncio.run(ask())
    assert {status for status, _ in crowd} == {200, 503}
    assert afterwards == (200, {"outputs": [0]})


def test_large_bodies_are_shed_before_small_ones(saved, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_QUEUED_BYTES", 2 * SMALL_BODY_BYTES)

    async def ask():
        async with serving(saved, tmp_path) as pause:
            return [(await pause(0, size * SMALL_BODY_BYTES))[0] for size in (3, 0, 1)]

    assert asyncio.run(ask()) == [503, 200, 200]

"""Good requests among malformed, oversized and abandoned ones, with the server's memory over time.

A good request that fails, or a bad one that gets the wrong status, ends it with an error.
"""

import argparse
import asyncio
import contextlib
import json
import random
import time
from collections import Counter
from pathlib import Path

import aiohttp
import grpc
import uvloop
from prometheus_client.parser import text_string_to_metric_families

from diabolo.schemas.addresses import DEFAULT_NAME
from diabolo.serving.limits import MAX_REST_BODY_BYTES
from diabolo.serving.local import LocalVersion
from diabolo.serving.messages import PREDICT_METHOD
from diabolo.storage.versions import find_version
from diabolo.storage.workspace import Workspace

from .support.serving_load import over_grpc, over_rest, serving

PREDICT_PATH = f"/v1/models/{DEFAULT_NAME}:predict"
METRICS_PATH = "/monitoring/prometheus/metrics"
REPORTS = 10


class BadClient:
    def __init__(self, channel, session, good_requests):
        self.predict = channel.unary_unary(PREDICT_METHOD)
        self.session = session
        self.good_requests = good_requests

    async def malformed(self):
        noise = random.randbytes(random.randrange(1, 2000))
        assert await self.predict(noise).code() != grpc.StatusCode.OK
        headers = random.choice([{}, {"Content-Encoding": "gzip"}])
        async with self.session.post(PREDICT_PATH, data=noise, headers=headers) as response:
            assert response.status == 400, response.status

    async def oversized(self):
        async def spaces():
            for _ in range(MAX_REST_BODY_BYTES // 2**20 + 1):
                yield b" " * 2**20

        async with self.session.post(PREDICT_PATH, data=spaces()) as response:
            assert response.status == 413, response.status

    async def abandoned(self):
        """Whole requests that are not waited for, and a body that stops half way."""

        async def stalling():
            yield b" " * 100_000
            await asyncio.Event().wait()

        requests = [*self.good_requests, lambda: self.session.post(PREDICT_PATH, data=stalling())]
        for send in requests:
            with contextlib.suppress(asyncio.TimeoutError):
                await asyncio.wait_for(send(), random.uniform(0, 0.005))


async def soak(addresses, inputs, seconds, pause):
    end, counts = time.monotonic() + seconds, Counter()

    async def repeat(kind, send, pause):
        while time.monotonic() < end:
            await send()
            counts[kind] += 1
            await asyncio.sleep(min(pause, end - time.monotonic()))

    async def report():
        async with session.get(METRICS_PATH) as response:
            metrics = {m.name: m for m in text_string_to_metric_families(await response.text())}
        resident = metrics["process_resident_memory_bytes"].samples[0].value
        print(json.dumps({"megabytes": round(resident / 2**20), **counts}), flush=True)

    async with (
        over_grpc(addresses, DEFAULT_NAME, inputs) as good_grpc,
        over_rest(addresses, DEFAULT_NAME, inputs) as good_rest,
        grpc.aio.insecure_channel(addresses["grpc"]) as channel,
        aiohttp.ClientSession(f"http://{addresses['rest']}") as session,
    ):
        bad = BadClient(channel, session, [good_grpc, good_rest])
        await asyncio.gather(
            *[repeat("good", send, pause) for send in [good_grpc, good_rest] * 2],
            repeat("malformed", bad.malformed, pause),
            repeat("abandoned", bad.abandoned, pause),
            repeat("oversized", bad.oversized, max(1, seconds / 20)),
            repeat("reports", report, seconds / REPORTS),
        )
        await report()


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.server_soak", description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("data")
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--pause", type=float, default=0.5, help="between a client's requests")
    arguments = parser.parse_args()
    model = LocalVersion(find_version(Workspace(arguments.workspace), DEFAULT_NAME))
    batch = next(iter(model.batches(arguments.data)))
    inputs = {name: tensor[:2] for name, tensor in batch.tensors.items()}
    with serving(arguments.workspace) as addresses:
        uvloop.run(soak(addresses, inputs, arguments.seconds, arguments.pause))


if __name__ == "__main__":
    main()

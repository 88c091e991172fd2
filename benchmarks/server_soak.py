"""Good requests among malformed, oversized and abandoned ones, with the server's memory over time.

python benchmarks/server_soak.py WORKSPACE DATA --seconds 600
"""

import asyncio
import contextlib
import random
import time
from collections import Counter

import aiohttp
import grpc
import uvloop
from prometheus_client.parser import text_string_to_metric_families
from server_load import over_grpc, over_rest, read_arguments, serving

from diabolo.serving.messages import PREDICT_METHOD
from diabolo.serving.server.settings import METRICS_PATH

PREDICT_PATH = "/v1/models/model:predict"
REPORTS = 10


async def soak(addresses, inputs, seconds):
    end, counts = time.monotonic() + seconds, Counter()

    async def repeat(kind, send, pause=0.0):
        while time.monotonic() < end:
            await send()  # A good request that fails ends the soak with its error.
            counts[kind] += 1
            await asyncio.sleep(pause)

    async with (
        over_grpc(addresses["grpc"], inputs) as good_grpc,
        over_rest(addresses["rest"], inputs) as good_rest,
        grpc.aio.insecure_channel(addresses["grpc"]) as channel,
        aiohttp.ClientSession(f"http://{addresses['rest']}") as session,
    ):

        async def malformed():
            noise = random.randbytes(random.randrange(1, 2000))
            assert await channel.unary_unary(PREDICT_METHOD)(noise).code() != grpc.StatusCode.OK
            headers = random.choice([{}, {"Content-Encoding": "gzip"}])
            async with session.post(PREDICT_PATH, data=noise, headers=headers) as response:
                assert response.status == 400, response.status

        async def oversized():
            async def spaces():
                for _ in range(129):
                    yield b" " * 2**20

            async with session.post(PREDICT_PATH, data=spaces()) as response:
                assert response.status == 413, response.status

        async def abandoned():
            for send in (good_grpc, good_rest):
                with contextlib.suppress(asyncio.TimeoutError):
                    await asyncio.wait_for(send(), random.uniform(0, 0.003))

        async def report():
            async with session.get(METRICS_PATH) as response:
                metrics = {m.name: m for m in text_string_to_metric_families(await response.text())}
            resident = metrics["process_resident_memory_bytes"].samples[0].value
            print(f"{resident / 2**20:.0f} MiB after {dict(counts)}", flush=True)

        await asyncio.gather(
            *[repeat("good", send) for send in [good_grpc, good_rest] * 4],
            repeat("malformed", malformed),
            repeat("abandoned", abandoned),
            repeat("oversized", oversized, pause=7),
            repeat("reports", report, pause=seconds / REPORTS),
        )


def main():
    arguments, _, batch = read_arguments(__doc__, seconds=600)
    with serving(arguments.workspace) as addresses:
        inputs = {name: tensor[:2] for name, tensor in batch.tensors.items()}
        uvloop.run(soak(addresses, inputs, arguments.seconds))


if __name__ == "__main__":
    main()

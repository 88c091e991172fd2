"""`diabolo serve` beside a plain grpcio server, on the `encode` signature of a pushed model.

python benchmarks/server_load.py WORKSPACE DATA

Each client sends its next request when the last is answered. Requests are serialized beforehand and
replies are not parsed, so that the load takes as little as it can of the cores that it shares.
"""

import argparse
import asyncio
import contextlib
import json
import subprocess
import sys
import time
from pathlib import Path

import aiohttp
import grpc
import numpy as np
import uvloop

from diabolo.schemas.workspace import Workspace
from diabolo.serving.local import LocalVersion
from diabolo.serving.messages import GRPC_OPTIONS, PREDICT_METHOD, PredictRequest
from diabolo.serving.tensors import write_tensor
from diabolo.serving.versions import find_version

LOADS = [(1, 1), (32, 1), (1, 1024), (4, 1024)]  # Clients, and rows in a request.
ROUNDS = 3


@contextlib.contextmanager
def started(*command):
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            yield json.loads(process.stdout.readline())
        finally:
            process.terminate()


@contextlib.asynccontextmanager
async def over_grpc(address, inputs):
    request = PredictRequest(model_spec={"name": "model", "signature_name": "encode"})
    for name, array in inputs.items():
        write_tensor(request.inputs.add(key=name).value, array, as_content=True)
    message = request.SerializeToString()
    async with grpc.aio.insecure_channel(address, GRPC_OPTIONS) as channel:
        call = channel.unary_unary(PREDICT_METHOD)
        yield lambda: call(message)


@contextlib.asynccontextmanager
async def over_rest(address, inputs):
    columns = {name: array.tolist() for name, array in inputs.items()}
    body = json.dumps({"signature_name": "encode", "inputs": columns}).encode()
    async with aiohttp.ClientSession(f"http://{address}", raise_for_status=True) as session:

        async def send():
            async with session.post("/v1/models/model:predict", data=body) as response:
                await response.read()

        yield send


@contextlib.asynccontextmanager
async def in_process(model, inputs):
    async def send():
        model.saved_model.predict("encode", inputs)

    yield send


async def measure(connection, clients, seconds):
    """Requests per second, and the median and 99th percentile of their milliseconds."""
    latencies = []

    async def client(send, end):
        while (sent := time.perf_counter()) < end:
            await send()
            latencies.append(time.perf_counter() - sent)

    async with connection as send:
        for _ in range(3):
            await send()
        start = time.perf_counter()
        await asyncio.gather(*[client(send, start + seconds) for _ in range(clients)])
        rate = len(latencies) / (time.perf_counter() - start)
    return rate, *np.percentile(latencies, [50, 99]) * 1000


def serving(workspace):
    serve = [Path(sys.executable).with_name("diabolo"), "serve", "-w", workspace]
    return started(*serve, "--json", "--port=0", "--rest_api_port=-1")


def read_arguments(description, seconds):
    """The command's arguments, the workspace's model, and the data's first batch."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("data")
    parser.add_argument("--seconds", type=float, default=seconds, help="of each round")
    arguments = parser.parse_args()
    model = LocalVersion(find_version(Workspace(arguments.workspace), "model"))
    return arguments, model, next(iter(model.batches(arguments.data)))


def main():
    arguments, model, batch = read_arguments(__doc__, seconds=1)
    peer = [sys.executable, Path(__file__).parent / "peers/plain_server.py", model.folder]
    with serving(arguments.workspace) as ours, started(*peer) as plain:
        print("| clients | rows | server | requests/s | ratio | p50 ms | p99 ms |")
        print("| --- " * 7 + "|")
        for clients, rows in LOADS:
            inputs = {name: t[np.arange(rows) % len(t)] for name, t in batch.tensors.items()}
            subjects = {
                "plain gRPC": (over_grpc, plain["grpc"]),
                "diabolo gRPC": (over_grpc, ours["grpc"]),
                "diabolo REST": (over_rest, ours["rest"]),
            }
            if rows > 1:
                subjects = {"in process": (in_process, model), **subjects}
            rounds = {name: [] for name in subjects}
            for _ in range(ROUNDS):
                for name, (connect, target) in subjects.items():
                    load = measure(connect(target, inputs), clients, arguments.seconds)
                    rounds[name].append(uvloop.run(load))
            medians = {name: np.median(figures, axis=0) for name, figures in rounds.items()}
            first_rate = next(iter(medians.values()))[0]
            for name, (rate, p50, p99) in medians.items():
                print(
                    f"| {clients} | {rows} | {name} | {rate:,.0f} | {rate / first_rate:.2f} "
                    f"| {p50:.2f} | {p99:.2f} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()

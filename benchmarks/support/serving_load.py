"""Load for a server: requests are serialized beforehand, to leave it the cores that it shares."""

import asyncio
import contextlib
import json
import subprocess
import time

import aiohttp
import grpc
import uvloop

from diabolo.serving.messages import PREDICT_METHOD, PredictRequest
from diabolo.serving.tensors import write_tensor

from .harness import DIABOLO


@contextlib.contextmanager
def started(*command):
    """A server that prints its addresses as a line of JSON once it is ready."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            yield json.loads(process.stdout.readline())
        finally:
            process.terminate()


def serving(workspace):
    return started(DIABOLO, "serve", "-w", workspace, "--json", "--port=0", "--rest_api_port=-1")


@contextlib.asynccontextmanager
async def over_grpc(addresses, name, inputs, signature="encode"):
    request = PredictRequest(model_spec={"name": name, "signature_name": signature})
    for key, array in inputs.items():
        write_tensor(request.inputs.add(key=key).value, array, as_content=True)
    message, options = request.SerializeToString(), [("grpc.max_receive_message_length", -1)]
    async with grpc.aio.insecure_channel(addresses["grpc"], options) as channel:
        call = channel.unary_unary(PREDICT_METHOD)
        yield lambda: call(message)


@contextlib.asynccontextmanager
async def over_rest(addresses, name, inputs, signature="encode"):
    columns = {key: array.tolist() for key, array in inputs.items()}
    body = json.dumps({"signature_name": signature, "inputs": columns}).encode()
    url = f"http://{addresses['rest']}/v1/models/{name}:predict"
    async with aiohttp.ClientSession(raise_for_status=True) as session:

        async def send():
            async with session.post(url, data=body) as response:
                return await response.read()

        yield send


@contextlib.asynccontextmanager
async def calling(function, *arguments):
    async def send():
        return function(*arguments)

    yield send


def calls_a_second(connection, clients, seconds):
    """Each client sends its next request when its last is answered."""

    async def client(send, end):
        calls = 0
        while time.perf_counter() < end:
            await send()
            calls += 1
        return calls

    async def measure():
        async with connection as send:
            await send()
            start = time.perf_counter()
            calls = await asyncio.gather(*[client(send, start + seconds) for _ in range(clients)])
            return sum(calls) / (time.perf_counter() - start)

    return uvloop.run(measure())

import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from grpc import StatusCode

from diabolo.schemas.errors import InputError
from diabolo.serving import Client
from diabolo.serving.errors import ServingError
from support.serving import push, toy_codes, toy_rows

ROWS = toy_rows(100)


def test_it_loads_no_heavy_library(server):
    program = f"""
import sys
from diabolo.serving import Client
assert not {{"pandas", "pyarrow", "faiss"}} & set(sys.modules)
print(Client("{server.address}").encode({{"Body Mass": [1], "wing": [2], "colour": ["red"]}}))
assert "tensorflow" not in sys.modules
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[[1. 2.]]\n"


def test_a_push_in_mid_call_starts_the_call_again(server, saved):
    push(saved.toys[1], server.bases / "moving", 1)
    server.await_version("moving", 1)
    started = []

    def job(version):
        started.append(version.number)
        if version.number == 1:
            push(saved.toys[2], server.bases / "moving", 2)
            server.await_version("moving", 1, "END")
        (batch,) = version.batches(ROWS)
        return version.predict("encode", batch.tensors)["code"]

    with Client(server.address, "moving") as client:
        np.testing.assert_array_equal(client.with_version(job), toy_codes(ROWS, 2))
    assert started == [1, 2]


def test_it_fits_its_requests_to_the_servers_batch_size(configured):
    with Client(configured.address, label="stable") as client:
        np.testing.assert_array_equal(client.encode(ROWS), toy_codes(ROWS, 1))


def test_shed_requests_are_sent_again(configured):
    def failures(retries):
        with Client(configured.address, "assorted", retries=retries) as client:
            with ThreadPoolExecutor(10) as threads:
                slow = {"seconds": np.full(8, 0.05)}
                calls = [threads.submit(client.predict, "slow", slow) for _ in range(10)]
            return {error.code for call in calls if (error := call.exception())}

    assert failures(retries=0) == {StatusCode.UNAVAILABLE}
    assert failures(retries=8) == set()


def test_a_request_has_a_deadline(server):
    client = Client(server.address, "assorted", timeout=0.05)
    with client, pytest.raises(ServingError) as raised:
        client.predict("slow", {"seconds": np.full(1, 0.3)})
    assert raised.value.code == StatusCode.DEADLINE_EXCEEDED


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ({"name": "nobody"}, "no such model"),
        ({"version": 9}, r"Specific\(model, 9\)"),
        ({"label": "canary"}, "canary"),
        ({"name": "assorted"}, "not diabolo's"),
        ({"version": 1, "label": "canary"}, "not both"),
    ],
)
def test_asking_for_the_wrong_model(server, options, text):
    with pytest.raises(InputError, match=text), Client(server.address, **options) as client:
        client.encode(ROWS)


def test_an_unreachable_server():
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        client = Client(f"127.0.0.1:{unanswered.getsockname()[1]}", retries=1)
        with client, pytest.raises(InputError, match="cannot be reached"):
            client.encode(ROWS)


@pytest.mark.parametrize("address", ["http://localhost:8501", "localhost", "8500"])
def test_an_address_is_a_host_and_a_port(address):
    with pytest.raises(InputError, match="HOST:PORT"):
        Client(address)

"""Requests past each limit are refused, by a server that has little memory to spare."""

import gzip
import json
import resource
from contextlib import closing
from http.client import HTTPConnection

import grpc
import numpy as np
import pytest
from grpc import StatusCode

from diabolo.serving import limits
from diabolo.serving.messages import PREDICT_METHOD
from support.serving import predict_request

PREDICT = "/v1/models/model:predict"
SPARE_BYTES = 1 << 30
SPACES = gzip.compress(b" " * 2**20)


@pytest.fixture
def capped(server):
    """The cap is lifted afterwards. A server that passed it would fail the last request."""
    pid, before = server.process.pid, resource.getrlimit(resource.RLIMIT_DATA)
    with open(f"/proc/{pid}/status") as status:
        kilobytes = next(int(line.split()[1]) for line in status if line.startswith("VmData"))
    resource.prlimit(pid, resource.RLIMIT_DATA, (1024 * kilobytes + SPARE_BYTES, before[1]))
    yield server
    resource.prlimit(pid, resource.RLIMIT_DATA, before)
    assert server.predict("model", "decode", code=np.ones((1, 2), np.float32)).outputs


pytestmark = pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="the cap needs Linux")


@pytest.mark.parametrize(
    ("body", "headers", "text"),
    [
        (lambda: b"{", {"Content-Length": str(10**12)}, "bytes"),
        (lambda: SPACES * 4000, {"Content-Encoding": "gzip"}, "bytes"),
        (lambda: b'{"inputs": [' + b"[]," * 30_000_000 + b"[]]}", {}, "lists"),
        (lambda: b'{"inputs": [' + b"1," * limits.MAX_JSON_VALUES + b"1,1]}", {}, "values"),
    ],
    ids=["announced", "unpacked", "lists", "values"],
)
def test_a_rest_body(capped, body, headers, text):
    with closing(HTTPConnection(capped.ready["rest"], timeout=60)) as connection:
        connection.request("POST", PREDICT, body(), headers)
        response = connection.getresponse()
        assert response.status == 413
        assert text in json.load(response)["error"]


def test_a_small_request_for_a_huge_answer(capped):
    """Each row of `describe` is answered with the whole manifest."""
    body = {"signature_name": "describe", "inputs": [""] * 500_000}
    status, answer = capped.http(PREDICT, body)
    assert (status, "answer would be over" in answer) == (429, True)

    request = predict_request("model", "describe", request=[""])
    request.inputs["request"].tensor_shape.dim[0].size = 2_000_000
    assert capped.prediction.Predict.future(request).code() == StatusCode.RESOURCE_EXHAUSTED


@pytest.mark.slow
def test_a_grpc_message(server):
    with grpc.insecure_channel(server.address) as channel:
        call = channel.unary_unary(PREDICT_METHOD).future(bytes(limits.MAX_GRPC_REQUEST_BYTES + 1))
        assert call.code() == StatusCode.RESOURCE_EXHAUSTED

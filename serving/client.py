"""A model on `diabolo serve` or on stock TF Serving, over gRPC. Imports no TensorFlow."""

import random
import re
import time
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import grpc
import numpy as np
from grpc import StatusCode

from ..schemas.errors import InputError
from ..schemas.manifest import Manifest
from ..schemas.places import DEFAULT_NAME
from ..schemas.signatures import DESCRIBE
from .errors import ServingError
from .limits import RUN_ROWS
from .messages import PREDICT_METHOD, PredictRequest, PredictResponse
from .model import Model, Outcome
from .pinned import Version
from .tensors import Tensors, joined, parts, read_tensor, write_tensor

FIRST_BACKOFF_SECONDS = 0.1
LONGEST_BACKOFF_SECONDS = 2

_parse_manifest = lru_cache(maxsize=8)(Manifest.parse)


class Client(Model):
    """Each call uses the newest version, unless `version` or `label` names another.

    `timeout` is the deadline of one request, in seconds. A request that the server sheds or never
    receives is sent again up to `retries` times. `tls` is True to trust the system's authorities,
    or the result of `grpc.ssl_channel_credentials`. Threads may share a client.
    """

    def __init__(
        self,
        address: str,
        name: str = DEFAULT_NAME,
        *,
        version: int | None = None,
        label: str | None = None,
        timeout: float = 60,
        retries: int = 4,
        tls: bool | grpc.ChannelCredentials = False,
    ) -> None:
        if re.match("https?://", address) or not re.search(":.", address):
            raise InputError(
                f"A server's address is HOST:PORT, like localhost:8500, not {address}."
            )
        if version is not None and label is not None:
            raise InputError("Give a version or a label, not both.")
        self.address, self.name = address, name
        self._wanted = {"version_label": label} if version is None else _numbered(version)
        self.most_rows = RUN_ROWS
        """Of one request. It falls when the server refuses that many."""
        self._timeout, self._retries = timeout, max(retries, 0)
        options = [
            ("grpc.max_receive_message_length", -1),
            # gRPC's own pause between attempts to connect would outlast the retries here.
            ("grpc.initial_reconnect_backoff_ms", 100),
            ("grpc.max_reconnect_backoff_ms", 500),
        ]
        if tls:
            credentials = grpc.ssl_channel_credentials() if tls is True else tls
            self._channel = grpc.secure_channel(address, credentials, options)
        else:
            self._channel = grpc.insecure_channel(address, options)
        self._call = self._channel.unary_unary(
            PREDICT_METHOD, PredictRequest.SerializeToString, PredictResponse.FromString
        )

    def on_one_version(self, job: Callable[[Version], Outcome]) -> Outcome:
        for _ in range(self._retries):
            version = self._describe()
            try:
                return job(version)
            except ServingError as error:
                # Anything but a push that withdrew the version in mid-job.
                if error.code != StatusCode.NOT_FOUND:
                    raise
        return job(self._describe())

    def close(self) -> None:
        self._channel.close()

    def predict(self, signature: str, inputs: Tensors, **spec: Any) -> tuple[int, Tensors]:
        """One request with raw tensors. Gives the version that answered, and its outputs."""
        request = PredictRequest(
            model_spec={"name": self.name, "signature_name": signature, **(spec or self._wanted)}
        )
        for name, array in inputs.items():
            write_tensor(request.inputs.add(key=name).value, array, as_content=True)
        response = self._send(request)
        # Without the copy they would be read-only views of the reply.
        outputs = {out.key: read_tensor(out.value, out.key).copy() for out in response.outputs}
        return response.model_spec.version.value, outputs

    def _send(self, request: Any) -> Any:
        attempt = 0
        while True:
            try:
                return self._call(request, timeout=self._timeout)
            except grpc.RpcError as error:
                if error.code() != StatusCode.UNAVAILABLE or attempt == self._retries:
                    raise ServingError(error.code(), f"{self.address}: {error.details()}") from None
            pause = min(FIRST_BACKOFF_SECONDS * 2**attempt, LONGEST_BACKOFF_SECONDS)
            time.sleep(pause * random.uniform(0.5, 1.5))
            attempt += 1

    def _describe(self) -> Version:
        try:
            number, outputs = self.predict(DESCRIBE, {"request": np.array([b""], object)})
        except ServingError as error:
            advice = {
                StatusCode.UNAVAILABLE: "The server cannot be reached or is overloaded. Check the "
                "address and TLS, or start one with `diabolo serve`.",
                StatusCode.NOT_FOUND: "The server has no such model or version. Check the name.",
                StatusCode.INVALID_ARGUMENT: "Check the model's name and label.",
                StatusCode.FAILED_PRECONDITION: f"The model {self.name!r} is not diabolo's.",
            }
            if error.code in advice:
                raise InputError(f"{advice[error.code]} ({error})") from error
            raise
        return _RemoteVersion(self, number, _parse_manifest(outputs["manifest"][0]))


class _RemoteVersion(Version):
    def __init__(self, client: Client, number: int, manifest: Manifest) -> None:
        super().__init__(client.name, number, manifest, client.most_rows)
        self._client = client

    def _predict(self, signature: str, inputs: Tensors) -> Tensors:
        try:
            return self._client.predict(signature, inputs, **_numbered(self.number))[1]
        except ServingError as error:
            rows = len(next(iter(inputs.values())))
            if not 0 < (fewer := _rows_to_try(error, rows)) < rows:
                raise
        self.rows_per_request = self._client.most_rows = fewer
        return joined([self._predict(signature, part) for part in parts(inputs, fewer)])


def _rows_to_try(refusal: ServingError, rows: int) -> int:
    """A server names its limits only when it refuses a request."""
    if most := re.search(r"Task size \d+ is larger than maximum .*?(\d+)", refusal.message):
        return int(most[1])
    return rows // 2 if refusal.code == StatusCode.RESOURCE_EXHAUSTED else rows


def _numbered(version: int) -> dict[str, Any]:
    return {"version": {"value": version}}

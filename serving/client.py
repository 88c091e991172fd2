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

from ..schemas.addresses import DEFAULT_NAME
from ..schemas.errors import InputError
from ..schemas.manifest import Manifest
from ..schemas.signatures import DESCRIBE
from .errors import ServingError
from .limits import MAX_BATCH_ROWS
from .messages import PREDICT_METHOD, PredictRequest, PredictResponse
from .model import Model, T
from .model_version import ModelVersion
from .tensors import Tensors, concatenate, read_tensor, split_rows, write_tensor

MIN_BACKOFF_SECONDS = 0.1
MAX_BACKOFF_SECONDS = 2

_parse_manifest = lru_cache(maxsize=8)(Manifest.parse)


class Client(Model):
    """A `Model` on a server: `diabolo serve`, or stock TF Serving. It needs no TensorFlow.

    Each call asks for the model's manifest, splits the rows into gRPC requests, and uses one
    version for all of them. Threads may share a client.

    Args:
        address: The server's gRPC address, as `HOST:PORT`.
        name: The model's name.
        version: The version's number. By default, each call uses the newest.
        label: A version label from the server's config, in place of `version`.
        timeout: The deadline of one request, in seconds.
        retries: How many more times to send a request that the server sheds or never receives.
        tls: True to use TLS and trust the system's authorities, or the result of
            `grpc.ssl_channel_credentials`.

    Raises:
        InputError: From any method, if the server cannot be reached or has no such model.

    Example:
        with diabolo.serving.Client("localhost:8500") as client:
            scores = client.score(table)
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
        self._version_spec = {"version_label": label} if version is None else _spec_of(version)
        self.max_rows = MAX_BATCH_ROWS
        """The most rows in one request. It is lowered when the server refuses that many."""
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

    def with_version(self, job: Callable[[ModelVersion], T]) -> T:
        for _ in range(self._retries):
            version = self._describe()
            try:
                return job(version)
            except ServingError as error:
                # NOT_FOUND means that a push withdrew the version while the job ran.
                if error.code != StatusCode.NOT_FOUND:
                    raise
        return job(self._describe())

    def close(self) -> None:
        self._channel.close()

    def predict(self, signature: str, inputs: Tensors, **spec: Any) -> tuple[int, Tensors]:
        """Sends one Predict request with raw tensors, which are not converted or split.

        Args:
            signature: The signature's name.
            inputs: An array for each of its inputs, with exactly that input's dtype.
            **spec: Fields of the request's `ModelSpec`, in place of the client's version or label.

        Returns:
            The number of the version that answered, and its outputs by name.
        """
        request = PredictRequest(
            model_spec={
                "name": self.name,
                "signature_name": signature,
                **(spec or self._version_spec),
            }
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
            pause = min(MIN_BACKOFF_SECONDS * 2**attempt, MAX_BACKOFF_SECONDS)
            time.sleep(pause * random.uniform(0.5, 1.5))
            attempt += 1

    def _describe(self) -> ModelVersion:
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


class _RemoteVersion(ModelVersion):
    def __init__(self, client: Client, number: int, manifest: Manifest) -> None:
        super().__init__(client.name, number, manifest, client.max_rows)
        self._client = client

    def _requester(self) -> Callable[[str, Tensors], Tensors]:
        return self._request

    def _request(self, signature: str, inputs: Tensors) -> Tensors:
        try:
            return self._client.predict(signature, inputs, **_spec_of(self.number))[1]
        except ServingError as error:
            rows = len(next(iter(inputs.values())))
            if not 0 < (fewer := _rows_to_retry(error, rows)) < rows:
                raise
        self.rows_per_request = self._client.max_rows = fewer
        return concatenate([self._request(signature, part) for part in split_rows(inputs, fewer)])


def _rows_to_retry(refusal: ServingError, rows: int) -> int:
    """A server names its limits only when it refuses a request."""
    if limit := re.search(r"Task size \d+ is larger than maximum .*?(\d+)", refusal.message):
        return int(limit[1])
    return rows // 2 if refusal.code == StatusCode.RESOURCE_EXHAUSTED else rows


def _spec_of(version: int) -> dict[str, Any]:
    return {"version": {"value": version}}

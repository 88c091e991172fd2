"""A model on `diabolo serve` or on stock TF Serving, over gRPC. Imports no TensorFlow."""

import random
import re
import time
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import grpc
import numpy as np
from grpc import StatusCode

from ..schemas.addresses import DEFAULT_NAME
from ..schemas.errors import InputError
from ..schemas.manifest import Manifest
from ..schemas.serving_options import SearchOptions
from ..schemas.signatures import DESCRIBE
from .errors import ServingError
from .limits import MAX_BATCH_ROWS, MAX_MATCHES
from .messages import PREDICT_METHOD, PredictRequest, PredictResponse
from .model import Model, T
from .model_version import ModelVersion, decoded
from .search import protocol
from .search.record import IndexRecord
from .search.searcher import Answers, Searcher
from .tensors import Tensors, concatenate, read_tensor, split_rows, write_tensor

if TYPE_CHECKING:
    from pandas import DataFrame

MIN_BACKOFF_SECONDS = 0.1
MAX_BACKOFF_SECONDS = 2
QUERIES_PER_REQUEST = 256
"""Few enough for a search of millions of rows to end well within a request's deadline."""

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
        return self._retried(job, self._describe)

    def search(
        self,
        queries: Any = None,
        k: int | None = None,
        *,
        text: str | None = None,
        radius: int | None = None,
        rerank: bool = False,
        exact: bool = False,
    ) -> "DataFrame":
        """Searches the model's index on the server, as `Index.search` does in a workspace.

        The version that made the index answers, whatever `version` or `label` the client has.

        Args:
            queries: A DataFrame, an array, a dict of arrays, or a path.
            k: Matches for each query. By default 10, or all that are within `radius`.
            text: Words to search for, in place of `queries`. They are always re-ranked.
            radius: The most bits in which a match may differ.
            rerank: Choose and order the matches by their distance from the query, once decoded.
            exact: Scan every hash, even in an index of over a million rows.

        Returns:
            The DataFrame that `Index.search` gives.

        Raises:
            InputError: The model has no index, or the server is stock TF Serving, which cannot
                search.
        """
        options = SearchOptions(k, radius, rerank, exact)
        return self.with_index(lambda searcher: searcher.table(queries, text, options))

    def with_index(self, job: Callable[[Searcher], T]) -> T:
        """Calls `job` with the server's index, and again if another version's replaces it."""
        return self._retried(job, self._describe_index)

    def __enter__(self) -> "Client":
        return self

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

    def _retried(self, job: Callable[[Any], T], describe: Callable[[], Any]) -> T:
        for _ in range(self._retries):
            version = describe()
            try:
                return job(version)
            except ServingError as error:
                # NOT_FOUND means that the version was withdrawn while the job ran.
                if error.code != StatusCode.NOT_FOUND:
                    raise
        return job(describe())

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
        advice = {
            StatusCode.NOT_FOUND: "The server has no such model or version. Check the name.",
            StatusCode.INVALID_ARGUMENT: "Check the model's name and label.",
            StatusCode.FAILED_PRECONDITION: f"The model {self.name!r} is not diabolo's.",
        }
        return self._ask(DESCRIBE, advice)[0]

    def _describe_index(self) -> Searcher:
        cannot = (
            "This server cannot search. Stock TF Serving runs only the model, and has no index. "
            "Use `diabolo serve` of 0.4 or later, in the workspace that holds the index."
        )
        refusals = StatusCode.NOT_FOUND, StatusCode.PERMISSION_DENIED, StatusCode.DATA_LOSS
        advice = dict.fromkeys(refusals, f"The server has no index of {self.name!r} to search.")
        advice |= {StatusCode.FAILED_PRECONDITION: cannot, StatusCode.INVALID_ARGUMENT: cannot}
        model, outputs = self._ask(protocol.DESCRIBE_INDEX, advice, version_label="")
        return _RemoteSearcher(self, IndexRecord.model_validate_json(outputs["index"][0]), model)

    def _ask(
        self, signature: str, advice: dict[StatusCode, str], **spec: Any
    ) -> tuple[ModelVersion, Tensors]:
        """Calls a signature that gives a manifest. `advice` explains the server's refusals."""
        try:
            number, outputs = self.predict(signature, {"request": np.array([b""], object)}, **spec)
        except ServingError as error:
            advice[StatusCode.UNAVAILABLE] = (
                "The server cannot be reached or is overloaded. Check the address and TLS, or "
                "start one with `diabolo serve`."
            )
            if error.code in advice:
                raise InputError(f"{advice[error.code]} ({error})") from error
            raise
        return _RemoteVersion(self, number, _parse_manifest(outputs["manifest"][0])), outputs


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


class _RemoteSearcher(Searcher):
    def __init__(self, client: Client, record: IndexRecord, model: ModelVersion) -> None:
        super().__init__(record, model)
        self._client = client

    def answers(self, tensors: Tensors, options: SearchOptions) -> Iterator[Answers]:
        rows = min(QUERIES_PER_REQUEST, MAX_MATCHES // (options.max_matches or 1))
        for part in split_rows(tensors, min(rows, self.model.rows_per_request)):
            yield from self._request(part, options)

    def _request(self, tensors: Tensors, options: SearchOptions) -> Iterator[Answers]:
        inputs, spec = protocol.write_request(tensors, options), _spec_of(self.model.number)
        try:
            outputs = self._client.predict(protocol.SEARCH, inputs, **spec)[1]
        except ServingError as error:
            rows = len(next(iter(tensors.values())))
            if 0 < (fewer := _rows_to_retry(error, rows)) < rows:
                for part in split_rows(tensors, fewer):
                    yield from self._request(part, options)
            elif error.code in (StatusCode.INVALID_ARGUMENT, StatusCode.RESOURCE_EXHAUSTED):
                raise InputError(f"The server refused this search: {error}") from error
            else:
                raise
        else:
            yield protocol.read_response({name: decoded(cells) for name, cells in outputs.items()})


def _rows_to_retry(refusal: ServingError, rows: int) -> int:
    """A server names its limits only when it refuses a request."""
    if limit := re.search(r"Task size \d+ is larger than maximum .*?(\d+)", refusal.message):
        return int(limit[1])
    return rows // 2 if refusal.code == StatusCode.RESOURCE_EXHAUSTED else rows


def _spec_of(version: int) -> dict[str, Any]:
    return {"version": {"value": version}}

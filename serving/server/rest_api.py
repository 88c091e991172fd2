"""TF Serving's REST API with `:search` added, and the metrics page."""

import asyncio
import re
from functools import partial
from typing import Any

import orjson
import prometheus_client
from aiohttp import web
from google.protobuf import json_format
from grpc import StatusCode

from ...schemas.signatures import DEFAULT
from .. import limits
from ..errors import ServingError, TooLargeError, invalid_argument, too_large
from ..messages import ModelSpec
from . import json_search
from .core import SIGNATURES_FIELD, ServerCore
from .json_tensors import parse_body, read_inputs, write_outputs
from .metrics import REGISTRY, measure_request

SMALL_BODY_BYTES = 1 << 20
"""A body of up to this size is accepted however many large ones are arriving."""

_PATH = re.compile(
    r"/v1/models/(?P<name>[^/:]+)(?:/versions/(?P<version>[0-9]{1,18})|/labels/(?P<label>[^/:]+))?"
    r"(?P<action>|/metadata|:predict|:search|:classify|:regress)"
)
_HTTP_STATUS = {
    StatusCode.INVALID_ARGUMENT: 400,
    StatusCode.FAILED_PRECONDITION: 400,
    StatusCode.OUT_OF_RANGE: 400,
    StatusCode.PERMISSION_DENIED: 403,
    StatusCode.NOT_FOUND: 404,
    StatusCode.RESOURCE_EXHAUSTED: 429,
    StatusCode.UNIMPLEMENTED: 501,
    StatusCode.UNAVAILABLE: 503,
    StatusCode.DEADLINE_EXCEEDED: 504,
}


class RestApi:
    """Its `application` answers from `core`, within `timeout` seconds for each request."""

    def __init__(self, core: ServerCore, timeout: float, metrics_path: str | None) -> None:
        self._core = core
        self._timeout = timeout
        self._metrics_path = metrics_path
        self._arriving_bytes = 0
        self.application = web.Application()
        self.application.router.add_route("*", "/{path:.*}", self._handle)

    async def _handle(self, request: web.Request) -> web.Response:
        if request.path == self._metrics_path:
            return web.Response(
                body=prometheus_client.generate_latest(REGISTRY), content_type="text/plain"
            )
        if not request.path.startswith("/v1/"):
            raise web.HTTPNotFound
        try:
            body, status = await asyncio.wait_for(self._body_and_status(request), self._timeout)
        except asyncio.TimeoutError:
            body, status = _error(f"Timed out after {self._timeout:g} seconds."), 504
        response = web.Response(body=body, status=status, content_type="application/json")
        if request.content.exception() or not request.content.at_eof():
            response.force_close()  # The connection cannot carry another request. Say so.
        return response

    async def _body_and_status(self, request: web.Request) -> tuple[bytes, int]:
        # An error that left this task would keep the body in memory until a full collection.
        try:
            return await self._route(request), 200
        except ServingError as error:
            status = 413 if isinstance(error, TooLargeError) else _HTTP_STATUS.get(error.code, 500)
            return _error(error.message), status
        except web.RequestPayloadError as error:
            return _error(f"Cannot read the body: {error}"), 400

    async def _route(self, request: web.Request) -> bytes:
        path = _PATH.fullmatch(request.path)
        if path is None or request.method != ("POST" if ":" in path["action"] else "GET"):
            raise invalid_argument(f"Malformed request: {request.method} {request.raw_path}")
        spec = ModelSpec(name=path["name"], version_label=path["label"])
        if path["version"]:
            spec.version.value = int(path["version"])
        match path["action"]:
            case ":predict":
                return await self._predict(spec, await self._read_body(request))
            case ":search":
                return await self._search(spec, await self._read_body(request))
            case "/metadata":
                metadata = _as_json(self._core.model_metadata(spec))
                del metadata["metadata"][SIGNATURES_FIELD]["@type"]
                return orjson.dumps(metadata)
            case "":
                return orjson.dumps(_as_json(self._core.model_status(spec)))
            case action:
                raise ServingError(StatusCode.UNIMPLEMENTED, f"Use :predict, not {action}.")

    async def _read_body(self, request: web.Request) -> bytearray:
        """The body, decompressed, within the limits on its size and on all that are arriving."""
        body, announced = bytearray(), request.content_length or 0
        try:
            async for chunk in request.content.iter_any():
                body += chunk
                self._arriving_bytes += len(chunk)
                if max(len(body), announced) > limits.MAX_REST_BODY_BYTES:
                    raise too_large(limits.MAX_REST_BODY_BYTES, "bytes")
                if len(body) > SMALL_BODY_BYTES and self._arriving_bytes > limits.MAX_QUEUED_BYTES:
                    raise ServingError(StatusCode.UNAVAILABLE, "Too many large bodies at once.")
        finally:
            self._arriving_bytes -= len(body)
        return body

    async def _predict(self, spec: Any, body: bytearray) -> bytes:
        with measure_request(spec.name, self._core.models, "REST"):
            servable = self._core.find(spec)
            request = parse_body(body)
            signature = servable.model.signature(request.get("signature_name") or DEFAULT)
            inputs = read_inputs(request, signature.input_dtypes)
            as_rows = "instances" in request
            del request  # It is many times the size of its tensors, and they may have to wait.
            outputs = await servable.scheduler.submit(signature, inputs)
            return write_outputs(outputs, as_rows=as_rows)

    async def _search(self, spec: Any, body: bytearray) -> bytes:
        with measure_request(spec.name, self._core.models, "REST", "Search"):
            job = partial(json_search.answer, body)
            return await self._core.index(spec.name).run(spec, len(body), job)


def _as_json(message: Any) -> dict[str, Any]:
    # The two flags print defaults and keep the fields' own names. Protobuf has renamed the first.
    return json_format.MessageToDict(message, True, True)


def _error(message: str) -> bytes:
    return orjson.dumps({"error": message})

"""TF Serving's gRPC services, with health checks and reflection."""

# Generated protobuf modules make their classes at run time.
# pyright: reportAttributeAccessIssue=false

from collections.abc import Awaitable, Callable
from functools import partial
from threading import Event
from typing import Any

import grpc
from google.protobuf import descriptor_pool
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.message import DecodeError
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection
from tensorflow_serving.apis import get_model_metadata_pb2 as metadata_pb2
from tensorflow_serving.apis import get_model_status_pb2, model_management_pb2, predict_pb2

from ...schemas.signatures import DEFAULT
from ..errors import ServingError, invalid_argument
from ..messages import PredictRequest, PredictResponse
from ..search import protocol
from ..search.local_searcher import LocalSearcher
from ..tensors import Tensors, read_tensors, size_in_bytes, write_tensor
from . import searches
from .core import SIGNATURES_FIELD, ServerCore
from .metrics import measure_request

PACKAGE = "tensorflow.serving"
MESSAGE_FILES = (predict_pb2, metadata_pb2, get_model_status_pb2, model_management_pb2)


class GrpcApi:
    """Adds the services to a gRPC server, and answers them from `core`."""

    def __init__(self, core: ServerCore) -> None:
        self._core = core
        self.health = health.aio.HealthServicer()

    async def add_to(self, server: grpc.aio.Server, *, with_health: bool) -> None:
        """Call it before the server starts."""
        services = {
            "PredictionService": {
                "Predict": (self._predict, PredictRequest),
                "GetModelMetadata": (self._metadata, metadata_pb2.GetModelMetadataRequest),
            },
            "ModelService": {
                "GetModelStatus": (self._status, get_model_status_pb2.GetModelStatusRequest),
                "HandleReloadConfigRequest": (
                    self._reload,
                    model_management_pb2.ReloadConfigRequest,
                ),
            },
        }
        names = [f"{PACKAGE}.{service}" for service in services]
        for name, methods in zip(names, services.values(), strict=True):
            handlers = {method: _handler(*methods[method]) for method in methods}
            server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(name, handlers)])
        for name in (*services, *names):
            await self.health.set(name, health_pb2.HealthCheckResponse.SERVING)
        if with_health:
            health_pb2_grpc.add_HealthServicer_to_server(self.health, server)
            names.append(health.SERVICE_NAME)
        _describe_services(services)
        reflection.enable_server_reflection(names, server)

    async def _predict(self, request: Any) -> Any:
        spec = request.model_spec
        if spec.signature_name in protocol.SIGNATURES and not self._core.has_signature(spec):
            with measure_request(spec.name, self._core.models, "GRPC", "Search"):
                inputs = read_tensors({entry.key: entry.value for entry in request.inputs})
                job = partial(_search, request, inputs)
                return await self._core.index(spec.name).run(spec, size_in_bytes(inputs), job)

        with measure_request(spec.name, self._core.models, "GRPC"):
            servable = self._core.find(spec)
            signature = servable.model.signature(spec.signature_name or DEFAULT)
            wanted = _filter_outputs(signature.output_names, request.output_filter[:])
            inputs = read_tensors({entry.key: entry.value for entry in request.inputs})
            signature.check(inputs)
            outputs = await servable.scheduler.submit(signature, inputs)
        return _response(spec, servable.version, {name: outputs[name] for name in wanted})

    async def _metadata(self, request: Any) -> Any:
        if set(request.metadata_field) != {SIGNATURES_FIELD}:
            raise invalid_argument(f'metadata_field must be ["{SIGNATURES_FIELD}"]')
        return self._core.model_metadata(request.model_spec)

    async def _status(self, request: Any) -> Any:
        return self._core.model_status(request.model_spec)

    async def _reload(self, request: Any) -> Any:
        if failures := await self._core.reload(request.config):
            raise failures[0]
        return model_management_pb2.ReloadConfigResponse(status={})


def _search(request: Any, inputs: Tensors, searcher: LocalSearcher, abandoned: Event) -> Any:
    if request.model_spec.signature_name == protocol.DESCRIBE_INDEX:
        outputs = searches.describe(searcher)
    else:
        answers = searches.search(searcher, *protocol.read_request(inputs), abandoned)
        outputs = protocol.write_response(answers)
    wanted = _filter_outputs(list(outputs), request.output_filter[:])
    version = searcher.record.version
    return _response(request.model_spec, version, {name: outputs[name] for name in wanted})


def _response(spec: Any, version: int, outputs: Tensors) -> Any:
    response = PredictResponse()
    used = response.model_spec
    used.name, used.signature_name = spec.name, spec.signature_name or DEFAULT
    used.version.value = version
    for name, array in outputs.items():
        write_tensor(response.outputs.add(key=name).value, array, as_content=False)
    return response


def _handler(method: Callable[[Any], Awaitable[Any]], request_type: Any) -> grpc.RpcMethodHandler:
    async def handle(message: bytes, context: grpc.aio.ServicerContext) -> bytes:
        try:
            return (await method(request_type.FromString(message))).SerializeToString()
        except ServingError as error:
            code, details = error.code, error.message
        except DecodeError as error:
            code, details = grpc.StatusCode.INTERNAL, str(error)
        context.set_code(code)
        context.set_details(details)
        return b""

    return grpc.unary_unary_rpc_method_handler(handle)


def _filter_outputs(names: list[str], output_filter: list[str]) -> list[str]:
    for position, name in enumerate(output_filter):
        if name not in names:
            raise invalid_argument(
                f"output tensor alias not found in signature: {name} "
                f"Outputs expected to be in the set {{{','.join(names)}}}."
            )
        if name in output_filter[:position]:
            raise invalid_argument(f"duplicate output tensor alias: {name}")
    return output_filter or names


def _describe_services(services: dict[str, dict[str, tuple[Any, Any]]]) -> None:
    """Registers the services' descriptors, which reflection gives to clients such as grpcurl.

    TF Serving's own modules for the two services cannot be imported under protobuf 4 and later, so
    their descriptors are built here from its messages.
    """
    file = FileDescriptorProto(name="diabolo/services.proto", package=PACKAGE, syntax="proto3")
    file.dependency.extend(module.DESCRIPTOR.name for module in MESSAGE_FILES)
    for name, methods in services.items():
        service = file.service.add(name=name)
        for method, (_, request_type) in methods.items():
            request = f".{PACKAGE}.{request_type.DESCRIPTOR.name}"
            response = request.replace("Request", "Response")
            service.method.add(name=method, input_type=request, output_type=response)
    descriptor_pool.Default().AddSerializedFile(file.SerializeToString())

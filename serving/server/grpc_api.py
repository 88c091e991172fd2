"""TF Serving's gRPC services, with health checks and reflection."""

# Generated protobuf modules make their classes at run time.
# pyright: reportAttributeAccessIssue=false

from collections.abc import Awaitable, Callable
from typing import Any

import grpc
from google.protobuf.message import DecodeError
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from tensorflow_serving.apis import (
    get_model_metadata_pb2,
    get_model_status_pb2,
    model_management_pb2,
    predict_pb2,
)

from ...schemas.signatures import DEFAULT
from ..errors import ServingError, invalid
from ..messages import PredictRequest, PredictResponse
from ..tensors import read_tensors, write_tensor
from .answers import SIGNATURES_FIELD, measured, model_metadata, model_status
from .reflection import PACKAGE, enable_reflection
from .repository import Repository

SERVICES = {
    "PredictionService": {
        "Predict": (predict_pb2.PredictRequest, predict_pb2.PredictResponse),
        "GetModelMetadata": (
            get_model_metadata_pb2.GetModelMetadataRequest,
            get_model_metadata_pb2.GetModelMetadataResponse,
        ),
    },
    "ModelService": {
        "GetModelStatus": (
            get_model_status_pb2.GetModelStatusRequest,
            get_model_status_pb2.GetModelStatusResponse,
        ),
        "HandleReloadConfigRequest": (
            model_management_pb2.ReloadConfigRequest,
            model_management_pb2.ReloadConfigResponse,
        ),
    },
}


class GrpcApi:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self.health = health.aio.HealthServicer()

    async def add_to(self, server: grpc.aio.Server, *, with_health: bool) -> None:
        handlers = {
            "Predict": _method(self._predict, PredictRequest),
            "GetModelMetadata": _method(
                self._metadata, get_model_metadata_pb2.GetModelMetadataRequest
            ),
            "GetModelStatus": _method(self._status, get_model_status_pb2.GetModelStatusRequest),
            "HandleReloadConfigRequest": _method(
                self._reload, model_management_pb2.ReloadConfigRequest
            ),
        }
        for service, methods in SERVICES.items():
            full_name, own = f"{PACKAGE}.{service}", {name: handlers[name] for name in methods}
            server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(full_name, own)])
            for name in (service, full_name):
                await self.health.set(name, health_pb2.HealthCheckResponse.SERVING)
        if with_health:
            health_pb2_grpc.add_HealthServicer_to_server(self.health, server)
        enable_reflection(server, SERVICES, [health.SERVICE_NAME] if with_health else [])

    async def _predict(self, request: Any) -> Any:
        spec = request.model_spec
        with measured(self._repository, spec.name, "GRPC"):
            servable = self._repository.find(spec)
            signature_name = spec.signature_name or DEFAULT
            signature = servable.model.signature(signature_name)
            wanted = _filtered(signature.output_names, request.output_filter[:])
            inputs = read_tensors({entry.key: entry.value for entry in request.inputs})
            signature.check(inputs)
            outputs = await servable.batcher.submit(signature, inputs)

        response = PredictResponse()
        answered = response.model_spec
        answered.name, answered.signature_name = spec.name, signature_name
        answered.version.value = servable.version
        for name in wanted:
            write_tensor(response.outputs.add(key=name).value, outputs[name], as_content=False)
        return response

    async def _metadata(self, request: Any) -> Any:
        if set(request.metadata_field) != {SIGNATURES_FIELD}:
            raise invalid(f'metadata_field must be ["{SIGNATURES_FIELD}"]')
        return model_metadata(self._repository, request.model_spec)

    async def _status(self, request: Any) -> Any:
        return model_status(self._repository, request.model_spec)

    async def _reload(self, request: Any) -> Any:
        if failures := await self._repository.reload(request.config):
            raise failures[0]
        return model_management_pb2.ReloadConfigResponse(status={})


def _method(answer: Callable[[Any], Awaitable[Any]], request_type: Any) -> grpc.RpcMethodHandler:
    async def handle(message: bytes, context: grpc.aio.ServicerContext) -> bytes:
        try:
            return (await answer(request_type.FromString(message))).SerializeToString()
        except ServingError as error:
            code, details = error.code, error.message
        except DecodeError as error:
            code, details = grpc.StatusCode.INTERNAL, str(error)
        context.set_code(code)
        context.set_details(details)
        return b""

    return grpc.unary_unary_rpc_method_handler(handle)


def _filtered(names: list[str], output_filter: list[str]) -> list[str]:
    for position, name in enumerate(output_filter):
        if name not in names:
            raise invalid(
                f"output tensor alias not found in signature: {name} "
                f"Outputs expected to be in the set {{{','.join(names)}}}."
            )
        if name in output_filter[:position]:
            raise invalid(f"duplicate output tensor alias: {name}")
    return output_filter or names

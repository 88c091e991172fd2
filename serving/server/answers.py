"""The answers that gRPC and REST share."""

# Generated protobuf modules make their classes at run time.
# pyright: reportAttributeAccessIssue=false

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from grpc import StatusCode
from tensorflow_serving.apis import get_model_metadata_pb2, get_model_status_pb2

from ..errors import ServingError, invalid
from .metrics import record_request
from .repository import Repository

SIGNATURES_FIELD = "signature_def"


def model_metadata(repository: Repository, spec: Any) -> Any:
    servable = repository.find(spec)
    response = get_model_metadata_pb2.GetModelMetadataResponse()
    response.model_spec.name = spec.name
    response.model_spec.version.value = servable.version
    signatures = get_model_metadata_pb2.SignatureDefMap(signature_def=servable.model.signatures)
    response.metadata[SIGNATURES_FIELD].Pack(signatures)
    return response


def model_status(repository: Repository, spec: Any) -> Any:
    """Every version that was ever asked for, newest first. A label is ignored."""
    if not spec.name:
        raise invalid("Missing ModelSpec")
    model = repository.models.get(spec.name)
    statuses = model.statuses if model else {}
    missing = "any versions"
    if spec.HasField("version"):
        version = spec.version.value
        statuses = {version: statuses[version]} if version in statuses else {}
        missing = f"version {version}"
    if not statuses:
        raise ServingError(StatusCode.NOT_FOUND, f"Could not find {missing} of model {spec.name}")
    response = get_model_status_pb2.GetModelStatusResponse()
    for version in sorted(statuses, reverse=True):
        state, error = statuses[version]
        entry = response.model_version_status.add(version=version, state=state)
        entry.status.error_code = error.code.value[0] if error else 0
        entry.status.error_message = error.message if error else ""
    return response


@contextmanager
def measured(repository: Repository, name: str, entrypoint: str) -> Iterator[None]:
    """Counts and times one Predict request."""
    started, status = time.perf_counter(), "UNKNOWN"
    try:
        yield
        status = "OK"
    except ServingError as error:
        status = error.code.name
        raise
    finally:
        # Each name is a series kept for ever, so unknown ones share one.
        record_request(name if name in repository.models else "", entrypoint, status, started)

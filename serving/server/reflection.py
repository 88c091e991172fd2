"""Describes the services to clients such as grpcurl.

TF Serving's own modules for the two services cannot be imported under protobuf 4 and later, so
their descriptions are built here from its messages.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.descriptor_pool import DescriptorPool
from grpc_health.v1 import health_pb2
from grpc_reflection.v1alpha import reflection

PACKAGE = "tensorflow.serving"

Methods = Mapping[str, tuple[Any, Any]]
"""The classes of each method's request and response."""


def enable_reflection(server: Any, services: Mapping[str, Methods], others: Iterable[str]) -> None:
    pool, added = DescriptorPool(), set()

    def add(file: Any) -> None:
        if file.name not in added:
            added.add(file.name)
            for dependency in file.dependencies:
                add(dependency)
            pool.AddSerializedFile(file.serialized_pb)

    add(health_pb2.DESCRIPTOR)
    described = FileDescriptorProto(name="diabolo/services.proto", package=PACKAGE, syntax="proto3")
    files = set()
    for name, methods in services.items():
        service = described.service.add(name=name)
        for method, messages in methods.items():
            takes, gives = (f".{message.DESCRIPTOR.full_name}" for message in messages)
            service.method.add(name=method, input_type=takes, output_type=gives)
            files |= {message.DESCRIPTOR.file for message in messages}
    for file in files:
        add(file)
        described.dependency.append(file.name)
    pool.AddSerializedFile(described.SerializeToString())
    names = [*(f"{PACKAGE}.{name}" for name in services), *others]
    reflection.enable_server_reflection(names, server, pool)

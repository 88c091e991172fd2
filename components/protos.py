"""Protocol buffer modules, whose classes are made at run time where no type checker sees them."""

from importlib import import_module
from typing import Any

anomalies_pb2: Any = import_module("tensorflow_metadata.proto.v0.anomalies_pb2")
statistics_pb2: Any = import_module("tensorflow_metadata.proto.v0.statistics_pb2")

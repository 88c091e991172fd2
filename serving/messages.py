"""The messages of TF Serving that are needed without TensorFlow, or that its package leaves out.

Importing `tensorflow_serving.apis` imports all of TensorFlow. These have the same field numbers, so
they are the same bytes on the wire, where a map is a list of pairs and an enum is an integer. They
live in a descriptor pool of their own, and cannot collide with the stock ones.
"""

from typing import Any

from google.protobuf import message_factory
from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorProto

PREDICT_METHOD = "/tensorflow.serving.PredictionService/Predict"

_DEFINITIONS = {
    "Int64Value": {1: "int64 value"},
    "BoolValue": {1: "bool value"},
    "StringValue": {1: "string value"},
    "Dimension": {1: "int64 size"},
    "Shape": {2: "repeated Dimension dim"},
    "Tensor": {
        1: "int32 dtype",
        2: "Shape tensor_shape",
        4: "bytes tensor_content",
        5: "repeated float float_val",
        6: "repeated double double_val",
        7: "repeated int32 int_val",
        8: "repeated bytes string_val",
        10: "repeated int64 int64_val",
        11: "repeated bool bool_val",
        13: "repeated int32 half_val",
        16: "repeated uint32 uint32_val",
        17: "repeated uint64 uint64_val",
    },
    # Repeated values of a fixed width travel as an array's own bytes. Declared as bytes, they
    # are copied whole, which is 45 times as fast for 8,192 values.
    "PackedValues": {5: "bytes float_val", 6: "bytes double_val", 11: "bytes bool_val"},
    "NamedTensor": {1: "string key", 2: "Tensor value"},
    "ModelSpec": {
        1: "string name",
        2: "Int64Value version",
        3: "string signature_name",
        4: "string version_label",
    },
    "PredictRequest": {
        1: "ModelSpec model_spec",
        2: "repeated NamedTensor inputs",
        3: "repeated string output_filter",
    },
    "PredictResponse": {1: "repeated NamedTensor outputs", 2: "ModelSpec model_spec"},
    "BatchingParameters": {
        1: "Int64Value max_batch_size",
        2: "Int64Value batch_timeout_micros",
        3: "Int64Value max_enqueued_batches",
        4: "Int64Value num_batch_threads",
        5: "StringValue thread_pool_name",
        6: "repeated int64 allowed_batch_sizes",
        7: "bool pad_variable_length_inputs",
        8: "BoolValue enable_large_batch_splitting",
        9: "Int64Value max_execution_batch_size",
    },
    "PrometheusConfig": {1: "bool enable", 2: "string path"},
    "MonitoringConfig": {1: "PrometheusConfig prometheus_config"},
    "SSLConfig": {
        1: "string server_key",
        2: "string server_cert",
        3: "string custom_ca",
        4: "bool client_verify",
    },
}


def _message_classes() -> dict[str, Any]:
    file = FileDescriptorProto(name="diabolo/serving.proto", package="diabolo", syntax="proto3")
    for message_name, fields in _DEFINITIONS.items():
        message = file.message_type.add(name=message_name)
        for number, declaration in fields.items():
            *repeated, kind, name = declaration.split()
            field = message.field.add(name=name, number=number)
            field.label = field.LABEL_REPEATED if repeated else field.LABEL_OPTIONAL
            if kind in _DEFINITIONS:
                field.type, field.type_name = field.TYPE_MESSAGE, f".diabolo.{kind}"
            else:
                field.type = FieldDescriptorProto.Type.Value(f"TYPE_{kind.upper()}")
    return message_factory.GetMessages([file])


_CLASSES = _message_classes()

PackedValues = _CLASSES["diabolo.PackedValues"]
ModelSpec = _CLASSES["diabolo.ModelSpec"]
PredictRequest = _CLASSES["diabolo.PredictRequest"]
PredictResponse = _CLASSES["diabolo.PredictResponse"]
BatchingParameters = _CLASSES["diabolo.BatchingParameters"]
MonitoringConfig = _CLASSES["diabolo.MonitoringConfig"]
SSLConfig = _CLASSES["diabolo.SSLConfig"]

import grpc
import numpy as np
import pytest
import tensorflow as tf
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from grpc import StatusCode
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc
from tensorflow.core.framework.tensor_pb2 import TensorProto
from tensorflow_serving.apis import get_model_metadata_pb2, get_model_status_pb2, predict_pb2

from support.serving import model_spec, predict_request

ROW = np.ones((1, 4), np.float32)
ONE = np.ones(1, np.float32)


def floats(*shape, **fields):
    return TensorProto(
        dtype="DT_FLOAT", tensor_shape={"dim": [{"size": n} for n in shape]}, **fields
    )


def refusal(method, request):
    with pytest.raises(grpc.RpcError) as raised:
        method(request, timeout=60)
    return raised.value.code(), raised.value.details()


def test_it_listens_on_loopback_by_default(server):
    assert server.ready["grpc"].startswith("127.0.0.1:")
    assert server.ready["rest"].startswith("127.0.0.1:")


def test_the_reply_names_the_default_signature_and_the_version_used(server):
    reply = server.predict("assorted", x=ROW)
    spec = reply.model_spec
    assert (spec.name, spec.signature_name, spec.version.value) == (
        "assorted",
        "serving_default",
        7,
    )
    assert tf.make_ndarray(reply.outputs["y"]).tolist() == [[1, 0, -1, -2]]


def test_an_output_filter_picks_outputs(server):
    assert set(server.predict("assorted", "pair", a=ONE, b=ONE).outputs) == {"sum", "product"}
    assert set(server.predict("assorted", "pair", output_filter=["sum"], a=ONE, b=ONE).outputs) == {
        "sum"
    }


@pytest.mark.parametrize(
    ("dtype", "field", "values"),
    [
        ("float32", "float_val", [1.5, -np.inf]),
        ("float64", "double_val", [0.1, 1e300]),
        ("int64", "int64_val", [-(2**63), 2**63 - 1]),
        ("uint8", "int_val", [0, 255]),
        ("bool", "bool_val", [True, False]),
        ("string", "string_val", [b"\xff\0", b""]),
    ],
)
def test_replies_use_the_repeated_fields(server, dtype, field, values):
    reply = server.predict("assorted", dtype, x=tf.make_tensor_proto(values, dtype)).outputs["y"]
    assert list(getattr(reply, field)) == values
    assert not reply.tensor_content


@pytest.mark.parametrize(
    ("sent", "read"), [([1, 2], [1, 2, 2]), ([], [0, 0, 0]), ([1, 2, 3, 4], [1, 2, 3])]
)
def test_a_repeated_field_is_padded_or_cut_to_the_shape(server, sent, read):
    reply = server.predict("assorted", "float32", x=floats(3, float_val=sent))
    assert list(reply.outputs["y"].float_val) == read


def test_shapes_are_not_compared_with_the_signature(server):
    reply = server.predict("assorted", x=np.ones((2, 1), np.float32))
    assert tf.make_ndarray(reply.outputs["y"]).shape == (2, 4)


def test_an_empty_batch_passes(server):
    reply = server.predict("assorted", "dense", x=np.ones((0, 4), np.float32))
    assert tf.make_ndarray(reply.outputs["y"]).shape == (0, 2)


def test_messages_may_exceed_grpcs_own_limit(server):
    values = np.arange(2**21, dtype=np.float32)
    reply = server.predict("assorted", "float32", x=values).outputs["y"]
    assert (len(reply.float_val), reply.float_val[-1]) == (len(values), values[-1])


MISTAKES = {
    "model": (predict_request("nobody", x=ROW), StatusCode.NOT_FOUND, "Latest(nobody)"),
    "version": (
        predict_request("assorted", version=3, x=ROW),
        StatusCode.NOT_FOUND,
        "Specific(assorted, 3)",
    ),
    "signature": (predict_request("assorted", "nope"), StatusCode.FAILED_PRECONDITION, "nope"),
} | {
    name: (request, StatusCode.INVALID_ARGUMENT, text)
    for name, (request, text) in {
        "label": (predict_request("assorted", label="canary", x=ROW), "canary"),
        "empty name": (predict_request("", x=ROW), "name"),
        "no spec": (predict_pb2.PredictRequest(), "ModelSpec"),
        "missing input": (predict_request("assorted", "pair", a=ONE), "required: {b}"),
        "extra input": (predict_request("assorted", x=ROW, z=ROW), "Sent extra: {z}"),
        "misnamed input": (predict_request("assorted", z=ROW), "Expected: {x}"),
        "short content": (predict_request("assorted", x=floats(1, 4, tensor_content=b"1234")), "x"),
        "dtype": (predict_request("assorted", x=ROW.astype(np.float64)), "float32 but float64"),
        "no dtype": (predict_request("assorted", x=TensorProto()), "dtype"),
        "width": (predict_request("assorted", "dense", x=ROW[:, :3]), "size-incompatible"),
        "rank": (predict_request("assorted", "dense", x=ONE), "In[0]"),
        "unknown output": (predict_request("assorted", output_filter=["z"], x=ROW), "not found"),
        "repeated output": (predict_request("assorted", output_filter="yy", x=ROW), "duplicate"),
        "negative shape": (predict_request("assorted", x=floats(-1, 4)), "shape"),
        "huge shape": (predict_request("assorted", x=floats(2**40, 4)), "only 0 were sent"),
    }.items()
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_gets_tf_servings_code(server, mistake):
    request, code, text = MISTAKES[mistake]
    got, details = refusal(server.prediction.Predict, request)
    assert got == code
    assert text in details


@pytest.mark.parametrize("letter", ["n", "語"])
def test_a_long_error_is_cut(server, letter):
    code, details = refusal(server.prediction.Predict, predict_request(letter * 50_000))
    assert code == StatusCode.NOT_FOUND
    assert len(details.removesuffix("...TRUNCATED").encode()) in range(1022, 1025)


def test_bytes_that_are_no_request_are_refused(server):
    raw = server.channel.unary_unary("/tensorflow.serving.PredictionService/Predict")
    assert refusal(raw, b"\x0a\xff")[0] == StatusCode.INTERNAL


def test_metadata_lists_every_signature(server):
    request = get_model_metadata_pb2.GetModelMetadataRequest(
        model_spec=model_spec("assorted"), metadata_field=["signature_def"]
    )
    reply = server.prediction.GetModelMetadata(request)
    signatures = get_model_metadata_pb2.SignatureDefMap()
    assert reply.metadata["signature_def"].Unpack(signatures)
    assert {"__saved_model_init_op", "serving_default", "pair"} <= set(signatures.signature_def)
    assert set(signatures.signature_def["pair"].inputs) == {"a", "b"}
    assert reply.model_spec.version.value == 7


@pytest.mark.parametrize("fields", [[], ["other"], ["signature_def", "other"]])
def test_metadata_has_one_field(server, fields):
    request = get_model_metadata_pb2.GetModelMetadataRequest(
        model_spec=model_spec("assorted"), metadata_field=fields
    )
    assert refusal(server.prediction.GetModelMetadata, request)[0] == StatusCode.INVALID_ARGUMENT


def test_status_ignores_a_label(server):
    request = get_model_status_pb2.GetModelStatusRequest(
        model_spec=model_spec("assorted", label="?")
    )
    (status,) = server.models.GetModelStatus(request).model_version_status
    assert (status.version, status.state, status.status.error_code) == (7, status.AVAILABLE, 0)


@pytest.mark.parametrize("spec", [model_spec("nobody"), model_spec("assorted", 3)])
def test_status_of_what_was_never_served_is_not_found(server, spec):
    request = get_model_status_pb2.GetModelStatusRequest(model_spec=spec)
    assert refusal(server.models.GetModelStatus, request)[0] == StatusCode.NOT_FOUND


@pytest.mark.parametrize("service", ["", "PredictionService", "ModelService"])
def test_it_is_healthy(server, service):
    health = health_pb2_grpc.HealthStub(server.channel)
    reply = health.Check(health_pb2.HealthCheckRequest(service=service))
    assert reply.status == reply.SERVING


def test_reflection_describes_each_method(server):
    requests = [
        reflection_pb2.ServerReflectionRequest(list_services=""),
        reflection_pb2.ServerReflectionRequest(
            file_containing_symbol="tensorflow.serving.ModelService"
        ),
    ]
    stub = reflection_pb2_grpc.ServerReflectionStub(server.channel)
    listing, found = stub.ServerReflectionInfo(iter(requests), timeout=60)
    assert len(listing.list_services_response.service) == 3
    file = FileDescriptorProto.FromString(found.file_descriptor_response.file_descriptor_proto[0])
    methods = {method.name: method for service in file.service for method in service.method}
    assert len(methods) == 4
    assert methods["Predict"].input_type == ".tensorflow.serving.PredictRequest"
    assert methods["HandleReloadConfigRequest"].output_type.endswith(".ReloadConfigResponse")

"""Codes and hashes over gRPC, with nothing but TF Serving's own stubs.

python stock_client.py localhost:8500 '[{"body_mass_g_": 3750, "island": "Dream"}]'
"""

import json
import sys

import grpc
import tensorflow as tf
from tensorflow_serving.apis import (
    get_model_metadata_pb2,
    predict_pb2,
    prediction_service_pb2_grpc,
)

MODEL = "model"


def describe(stub):
    """The served version, and its signatures."""
    request = get_model_metadata_pb2.GetModelMetadataRequest(metadata_field=["signature_def"])
    request.model_spec.name = MODEL
    reply = stub.GetModelMetadata(request, timeout=10)
    signatures = get_model_metadata_pb2.SignatureDefMap()
    reply.metadata["signature_def"].Unpack(signatures)
    return reply.model_spec.version.value, signatures.signature_def


def main(address, rows):
    channel = grpc.insecure_channel(address, [("grpc.max_receive_message_length", -1)])
    stub = prediction_service_pb2_grpc.PredictionServiceStub(channel)
    version, signatures = describe(stub)
    answer = {}
    for signature, output in [("encode", "code"), ("hash", "hash")]:
        request = predict_pb2.PredictRequest()
        request.model_spec.name = MODEL
        request.model_spec.signature_name = signature
        request.model_spec.version.value = version  # So that a push cannot come between the two.
        for name, info in signatures[signature].inputs.items():
            # The server casts nothing, so each column is sent as the signature's own dtype.
            column = tf.make_tensor_proto([row[name] for row in rows], info.dtype)
            request.inputs[name].CopyFrom(column)
        reply = stub.Predict(request, timeout=10)
        answer[output] = tf.make_ndarray(reply.outputs[output]).tolist()
    print(json.dumps(answer))


if __name__ == "__main__":
    main(sys.argv[1], json.loads(sys.argv[2]))

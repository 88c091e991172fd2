"""Tiny hand-made SavedModels, and a real `diabolo serve` to run them."""

import json
import shutil
import subprocess
import time
import urllib.error
import urllib.request

import grpc
import numpy as np
import pandas as pd
import tensorflow as tf
from tensorflow_serving.apis import (
    get_model_status_pb2,
    model_service_pb2_grpc,
    predict_pb2,
    prediction_service_pb2_grpc,
)

from diabolo import readers
from diabolo.schemas.data_options import DataOptions
from diabolo.schemas.manifest import MANIFEST_FILE, Manifest
from diabolo.schemas.results.model_summary import ModelSummary
from support.runs import DIABOLO

State = get_model_status_pb2.ModelVersionStatus.State


def _save(path, functions):
    """`functions` maps a signature's name to its function and its inputs' (dtype, shape)."""
    signatures = {
        name: tf.function(function, autograph=False).get_concrete_function(
            **{key: tf.TensorSpec(shape, dtype, key) for key, (dtype, shape) in inputs.items()}
        )
        for name, (function, inputs) in functions.items()
    }
    tf.saved_model.save(tf.Module(), str(path), signatures)
    return path


def _spin(seconds):
    end = tf.timestamp() + tf.reduce_max(seconds)
    (now,) = tf.while_loop(lambda now: now < end, lambda _: [tf.timestamp()], [end - 1])
    return {"seconds": seconds + 0 * now}


def save_adder(path, amount):
    """A model that adds `amount`, which tells its versions apart."""
    return _save(path, {"serving_default": (lambda x: {"y": x + amount}, {"x": ("float32", None)})})


def save_assorted(path):
    """A signature for each corner of the protocol."""
    four = {"x": ("float32", [None, 4])}
    kinds = ["float32", "float64", "int64", "uint8", "bool", "string"]
    return _save(
        path,
        {
            "serving_default": (lambda x: {"y": x - tf.constant([0.0, 1, 2, 3])}, four),
            "dense": (lambda x: {"y": x @ tf.ones([4, 2])}, four),
            "with_constant": (lambda x: {"y": x, "threshold": tf.constant(0.5)}, four),
            "centred": (lambda x: {"y": x - tf.reduce_mean(x, axis=0)}, four),
            "pair": (
                lambda a, b: {"sum": a + b, "product": a * b},
                {"a": ("float32", [None]), "b": ("float32", [None])},
            ),
            "text": (lambda s: {"plain": s, "same_bytes": s}, {"s": ("string", [None])}),
            "half_in": (lambda x: {"y": tf.cast(x, "float32")}, {"x": ("float16", [None])}),
            "half_out": (lambda x: {"y": tf.cast(x, "float16")}, four),
            "unzip": (
                lambda s: {"y": tf.io.decode_compressed(s, "GZIP")},
                {"s": ("string", [None])},
            ),
            "slow": (_spin, {"seconds": ("float64", [None])}),
            **{kind: (lambda x: {"y": x}, {"x": (kind, [None])}) for kind in kinds},
        },
    )


def toy_rows(count, seed=0):
    """A table for `save_toy`."""
    generator = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "key": [f"row {number}" for number in range(count)],
            "Body Mass": generator.normal(size=count).astype(np.float32),
            "wing": generator.normal(size=count).astype(np.float32),
            "colour": generator.choice(["red", "grün"], count),
        }
    )


def toy_codes(rows, scale):
    return scale * rows[["Body Mass", "wing"]].to_numpy(np.float32)


def toy_dataset(folder):
    toy_rows(50).to_csv(folder / "toy.csv", index=False)
    return readers.describe(DataOptions(data=str(folder / "toy.csv"), id="key"))


def save_toy(path, dataset, scale, bits=12):
    """It has a pushed model's form, and answers that are easy to work out. See `toy_codes`."""
    summary = ModelSummary(
        presets=(), code_size=2, bits=bits, measure="", pca_components=2, parameters=0, epochs=0
    )
    manifest = Manifest(
        digest=f"scale {scale}",
        goal="encode",
        dataset=dataset,
        model=summary,
        error_names=("Body Mass", "wing"),
    )
    generator = np.random.default_rng(abs(int(scale)))
    planes, offsets = generator.normal(size=(2, bits)), generator.normal(size=bits)
    place_values = np.zeros((bits, -(-bits // 8)))
    place_values[np.arange(bits), np.arange(bits) // 8] = 2 ** (np.arange(bits) % 8)

    def code(raw):
        return scale * tf.stack([raw["body_mass"], raw["wing"]], axis=1)

    def hashed(**raw):
        signs = tf.cast(code(raw) @ planes > offsets, "float32")
        return {"hash": tf.cast(signs @ place_values, "uint8")}

    def scored(**raw):
        errors = code(raw) ** 2
        score = tf.reduce_sum(errors, axis=1)
        verdict = {"p_value": tf.exp(-score), "is_anomaly": score > 4}
        return {"score": score, "feature_error": errors, **verdict}

    def decoded(code):
        mass, wing = tf.unstack(code / scale, 2, axis=1)
        return {"body_mass": mass, "wing": wing, "colour": tf.fill(tf.shape(mass), "grün")}

    def imputed(body_mass, wing, colour):
        """A missing wing is twice the mass, and a missing mass is 0.1."""
        mass = tf.where(tf.math.is_nan(body_mass), 0.1, body_mass)
        wing = tf.where(tf.math.is_nan(wing), 2 * mass, wing)
        return {"body_mass": mass, "wing": wing, "colour": tf.where(colour == "", "grün", colour)}

    def sampled(seed):
        return decoded(tf.cast(tf.stack([seed % 1009, seed % 1013], axis=1), "float32"))

    raw = {name: (tensor.dtype, [None]) for name, tensor in dataset.tensors.items()}
    _save(
        path,
        {
            "encode": (lambda **raw: {"code": code(raw)}, raw),
            "hash": (hashed, raw),
            "score": (scored, raw),
            "reconstruct": (lambda **raw: decoded(code(raw)), raw),
            "impute": (imputed, raw),
            "decode": (decoded, {"code": ("float32", [None, 2])}),
            "sample": (sampled, {"seed": ("int64", [None])}),
            "describe": (
                lambda request: {
                    "manifest": tf.fill(tf.shape(request), manifest.model_dump_json())
                },
                {"request": ("string", [None])},
            ),
        },
    )
    (path / MANIFEST_FILE).parent.mkdir()
    (path / MANIFEST_FILE).write_text(manifest.model_dump_json())
    return path


def push(version, base, number):
    """Copies a version into place as the Pusher does: whole, by a rename."""
    shutil.copytree(version, base / "staged")
    (base / "staged").rename(base / str(number))


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def predict_request(name, signature="", *, version=None, label=None, output_filter=(), **inputs):
    request = predict_pb2.PredictRequest(output_filter=output_filter)
    request.model_spec.MergeFrom(model_spec(name, version, label))
    request.model_spec.signature_name = signature
    for key, value in inputs.items():
        is_proto = hasattr(value, "tensor_shape")
        request.inputs[key].CopyFrom(value if is_proto else tf.make_tensor_proto(value))
    return request


def model_spec(name, version=None, label=None):
    spec = predict_pb2.PredictRequest().model_spec
    spec.name = name
    if version is not None:
        spec.version.value = version
    if label is not None:
        spec.version_label = label
    return spec


class Server:
    """`diabolo serve` on free loopback ports, called with nothing but the stock stubs."""

    def __init__(self, *flags, credentials=None):
        command = [DIABOLO, "serve", "--json", "--port=0", "--rest_api_port=-1", *map(str, flags)]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.ready = json.loads(self.process.stdout.readline())
        self.address, self.url = self.ready["grpc"], f"http://{self.ready['rest']}"
        options = [("grpc.max_receive_message_length", -1)]
        if credentials:
            self.channel = grpc.secure_channel(self.address, credentials, options)
        else:
            self.channel = grpc.insecure_channel(self.address, options)
        self.prediction = prediction_service_pb2_grpc.PredictionServiceStub(self.channel)
        self.models = model_service_pb2_grpc.ModelServiceStub(self.channel)

    def predict(self, *spec, **inputs):
        return self.prediction.Predict(predict_request(*spec, **inputs), timeout=60)

    def states(self, name):
        request = get_model_status_pb2.GetModelStatusRequest(model_spec=model_spec(name))
        try:
            statuses = self.models.GetModelStatus(request, timeout=60).model_version_status
        except grpc.RpcError as error:
            assert error.code() == grpc.StatusCode.NOT_FOUND
            return {}
        return {status.version: State.Name(status.state) for status in statuses}

    def await_version(self, name, version, state="AVAILABLE"):
        eventually(lambda: self.states(name).get(version) == state)

    def http(self, path, body=None):
        """The status and the text of the answer. With a body it is a POST."""
        if body is not None and not isinstance(body, bytes):
            body = json.dumps(body).encode()
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with direct.open(self.url + path, body, timeout=60) as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, error.read().decode()

    def metric(self, prefix):
        lines = self.http("/monitoring/prometheus/metrics")[1].splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(prefix))

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.channel.close()
        self.process.kill()
        self.process.communicate()

"""One version of a model, loaded and run as TF Serving does it: in a TF1 Session."""

# Generated protobuf modules make their classes at run time.
# pyright: reportAttributeAccessIssue=false

import re
import weakref
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from google.protobuf.message import DecodeError
from grpc import StatusCode
from tensorflow.core.protobuf.config_pb2 import CallableOptions
from tensorflow.python.saved_model.loader_impl import SavedModelLoader
from tensorflow_serving.apis.prediction_log_pb2 import PredictionLog

from ..schemas.manifest import WARMUP_FILE, Manifest
from ..schemas.signatures import DEFAULT
from ..storage.versions import read_manifest
from .errors import DamagedModelError, ServingError, invalid
from .tensors import TYPE_BY_NUMBER, Tensors, read_tensors, write_tensor

MOST_WARMUP_REQUESTS = 1000

_STATUS_CODES = {code.value[0]: code for code in StatusCode}


class Signature:
    """One entry point of a loaded graph."""

    def __init__(self, session: tf.compat.v1.Session, definition: Any) -> None:
        self._session = session
        self._definition = definition
        self.input_dtypes: dict[str, np.dtype | None] = {
            name: kind.dtype if (kind := TYPE_BY_NUMBER.get(info.dtype)) else None
            for name, info in sorted(definition.inputs.items())
        }
        self.output_names: list[str] = sorted(definition.outputs)

    def check(self, inputs: Mapping[str, np.ndarray]) -> None:
        """Names and dtypes must match exactly. Shapes are the graph's own business."""
        if inputs.keys() != self.input_dtypes.keys():
            raise self._mismatch(set(inputs))
        for name, dtype in self.input_dtypes.items():
            if dtype is None or inputs[name].dtype != dtype:
                expected = tf.as_dtype(self._definition.inputs[name].dtype).name
                sent = tf.as_dtype(inputs[name].dtype).name
                raise invalid(f"Expects input {name} to be {expected} but {sent} is provided")

    def run(self, inputs: Mapping[str, np.ndarray]) -> Tensors:
        """Takes inputs that passed `check`."""
        try:
            outputs = self._callable(*[inputs[name] for name in self.input_dtypes])
        except tf.errors.OpError as error:
            raise ServingError(_STATUS_CODES[error.error_code], _cause(error.message)) from None
        except UnicodeDecodeError as error:  # TensorFlow's message quotes bytes that are not text.
            raise invalid(_cause(error.object.decode(errors="replace"))) from None
        return {
            name: np.asarray(output, object if isinstance(output, bytes) else None)
            for name, output in zip(self.output_names, outputs, strict=True)
        }

    def _mismatch(self, sent: set[str]) -> ServingError:
        expected = self.input_dtypes.keys()
        return invalid(
            f"inputs do not match the signature. Sent extra: {_listed(sent - expected)}. "
            f"Missing but required: {_listed(expected - sent)}. "
            f"Sent: {_listed(sent)}. Expected: {_listed(expected)}."
        )

    @cached_property
    def _callable(self) -> Callable[..., list[Any]]:
        # `Session.run` would cast and check shapes in Python: slower, and unlike TF Serving.
        options = CallableOptions(
            feed=[self._definition.inputs[name].name for name in self.input_dtypes],
            fetch=[self._definition.outputs[name].name for name in self.output_names],
        )
        return self._session._make_callable_from_options(options)


class SavedModel:
    """The version in the folder `path`. Failed loads and requests raise `ServingError`."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self._session = tf.compat.v1.Session(graph=tf.Graph(), config=_session_config())
        # A session that is still open when Python exits prints a traceback.
        weakref.finalize(self, self._session.close)
        try:
            with self._session.graph.as_default():
                graph: Any = SavedModelLoader(str(path)).load(self._session, ["serve"])
        except Exception as error:  # A damaged folder can fail in any of TensorFlow's layers.
            self.close()
            cause = str(error).strip().partition("\n")[0]
            raise DamagedModelError(StatusCode.DATA_LOSS, f"Cannot load {path}: {cause}") from error
        self.signatures: dict[str, Any] = dict(graph.signature_def)
        self._entry_points = {
            name: Signature(self._session, definition)
            for name, definition in self.signatures.items()
        }

    @cached_property
    def manifest(self) -> Manifest:
        return read_manifest(self.path)

    def signature(self, name: str) -> Signature:
        if name not in self._entry_points:
            raise ServingError(
                StatusCode.FAILED_PRECONDITION, f'Serving signature key "{name}" not found.'
            )
        return self._entry_points[name]

    def predict(self, signature: str, inputs: Mapping[str, np.ndarray]) -> Tensors:
        """Nothing is cast. Strings go in as object arrays, and come out as ones of `bytes`."""
        entry_point = self.signature(signature)
        entry_point.check(inputs)
        return entry_point.run(inputs)

    def warm_up(self) -> None:
        """Replays the version's warm-up requests, if it has any."""
        for request in _read_warmup(self.path / WARMUP_FILE):
            self.predict(request.model_spec.signature_name or DEFAULT, read_tensors(request.inputs))

    def close(self) -> None:
        self._session.close()

    def __enter__(self) -> "SavedModel":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _cause(message: str) -> str:
    """The lines after the cause list the graph's nodes and the code that traced them."""
    return re.split(r"\n\s*\[\[", message)[0].strip()


def _session_config() -> Any:
    # Ops run on the calling thread, which saves hand-overs. Large ones still use all cores.
    config = tf.compat.v1.ConfigProto(inter_op_parallelism_threads=-1)
    # Rewriting the graph a second time, and then in MLIR, slows loading and speeds no request.
    rewriting = config.graph_options.rewrite_options
    rewriting.meta_optimizer_iterations = rewriting.ONE
    rewriting.disable_tfg_optimizer = True
    return config


def write_warmup(path: str | Path, requests: Iterable[tuple[str, Tensors]]) -> None:
    """Gives the version in the folder `path` its warm-up requests: (signature, inputs) pairs."""
    file = Path(path) / WARMUP_FILE
    file.parent.mkdir(parents=True, exist_ok=True)
    with tf.io.TFRecordWriter(str(file)) as writer:
        for signature, inputs in requests:
            log = PredictionLog()
            request = log.predict_log.request
            request.model_spec.signature_name = signature
            for name, array in inputs.items():
                write_tensor(request.inputs[name], array, as_content=True)
            writer.write(log.SerializeToString(deterministic=True))


def _read_warmup(file: Path) -> list[Any]:
    if not file.exists():
        return []
    records = tf.data.TFRecordDataset(str(file)).take(MOST_WARMUP_REQUESTS + 1)
    try:
        logs = [PredictionLog.FromString(record) for record in records.as_numpy_iterator()]
    except (tf.errors.OpError, DecodeError) as error:
        raise DamagedModelError(StatusCode.DATA_LOSS, f"Cannot read {file}: {error}") from error
    if len(logs) > MOST_WARMUP_REQUESTS:
        raise invalid(f"{file} has over {MOST_WARMUP_REQUESTS} warm-up requests.")
    return [log.predict_log.request for log in logs]


def _listed(names: Iterable[str]) -> str:
    return "{" + ",".join(sorted(names)) + "}"

"""One version of a model, loaded and run as TF Serving does it: in a TF1 Session."""

# Generated protobuf modules make their classes at run time.
# pyright: reportAttributeAccessIssue=false

import re
import weakref
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from google.protobuf.message import DecodeError
from grpc import StatusCode
from tensorflow_serving.apis.prediction_log_pb2 import PredictionLog

from ..compat.tensorflow import session_callable
from ..schemas.manifest import WARMUP_FILE, Manifest
from ..schemas.signatures import DEFAULT
from ..storage.versions import read_manifest
from .errors import DamagedModelError, ServingError, invalid_argument
from .tensors import TYPE_BY_NUMBER, Tensors, read_tensors, write_tensor

MAX_WARMUP_REQUESTS = 1000

_STATUS_CODES = {code.value[0]: code for code in StatusCode}


class Signature:
    """One signature of a loaded graph, from its `SignatureDef`."""

    def __init__(self, session: tf.compat.v1.Session, definition: Any) -> None:
        self._session = session
        self._definition = definition
        self.input_dtypes: dict[str, np.dtype | None] = {
            name: kind.dtype if (kind := TYPE_BY_NUMBER.get(info.dtype)) else None
            for name, info in sorted(definition.inputs.items())
        }
        self.output_names: list[str] = sorted(definition.outputs)

    def check(self, inputs: Mapping[str, np.ndarray]) -> None:
        """Refuses wrong names or dtypes. As in TF Serving, only the graph checks shapes."""
        if inputs.keys() != self.input_dtypes.keys():
            sent, expected = inputs.keys(), self.input_dtypes.keys()
            raise invalid_argument(
                f"inputs do not match the signature. Sent extra: {_listed(sent - expected)}. "
                f"Missing but required: {_listed(expected - sent)}. "
                f"Sent: {_listed(sent)}. Expected: {_listed(expected)}."
            )
        for name, dtype in self.input_dtypes.items():
            if dtype is None or inputs[name].dtype != dtype:
                expected = tf.as_dtype(self._definition.inputs[name].dtype).name
                sent = tf.as_dtype(inputs[name].dtype).name
                raise invalid_argument(
                    f"Expects input {name} to be {expected} but {sent} is provided"
                )

    def run(self, inputs: Mapping[str, np.ndarray]) -> Tensors:
        """Gives the outputs by name, for inputs that passed `check`."""
        try:
            outputs = self._callable(*[inputs[name] for name in self.input_dtypes])
        except tf.errors.OpError as error:
            raise ServingError(_STATUS_CODES[error.error_code], _cause(error.message)) from None
        except UnicodeDecodeError as error:  # TensorFlow's message quotes bytes that are not text.
            raise invalid_argument(_cause(error.object.decode(errors="replace"))) from None
        return {
            name: np.asarray(output, object if isinstance(output, bytes) else None)
            for name, output in zip(self.output_names, outputs, strict=True)
        }

    @cached_property
    def _callable(self) -> Callable[..., list[Any]]:
        # `Session.run` would cast and check shapes in Python: slower, and unlike TF Serving.
        feed = [self._definition.inputs[name].name for name in self.input_dtypes]
        fetch = [self._definition.outputs[name].name for name in self.output_names]
        return session_callable(self._session, feed, fetch)


class SavedModel(AbstractContextManager["SavedModel"]):
    """The version in the folder `path`. Failed loads and requests raise `ServingError`."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self._session = tf.compat.v1.Session(graph=tf.Graph(), config=_session_config())
        # A session that is still open when Python exits prints a traceback.
        weakref.finalize(self, self._session.close)
        try:
            graph = _load(self._session, str(path))
        except Exception as error:  # A damaged folder can fail in any of TensorFlow's layers.
            self.close()
            cause = str(error).strip().partition("\n")[0]
            raise DamagedModelError(StatusCode.DATA_LOSS, f"Cannot load {path}: {cause}") from error
        self.signatures: dict[str, Any] = dict(graph.signature_def)
        self._callables = {
            name: Signature(self._session, definition)
            for name, definition in self.signatures.items()
        }

    @cached_property
    def manifest(self) -> Manifest:
        """The version's description of itself."""
        return read_manifest(self.path)

    def signature(self, name: str) -> Signature:
        """The signature of that name, or TF Serving's error if there is none."""
        if name not in self._callables:
            raise ServingError(
                StatusCode.FAILED_PRECONDITION, f'Serving signature key "{name}" not found.'
            )
        return self._callables[name]

    def predict(self, signature: str, inputs: Mapping[str, np.ndarray]) -> Tensors:
        """Runs a signature. Nothing is cast, and strings are object arrays of `bytes`."""
        found = self.signature(signature)
        found.check(inputs)
        return found.run(inputs)

    def warm_up(self) -> None:
        """Replays the version's warm-up requests, if it has any."""
        for request in _read_warmup(self.path / WARMUP_FILE):
            self.predict(request.model_spec.signature_name or DEFAULT, read_tensors(request.inputs))

    def close(self) -> None:
        """Frees the graph and its variables."""
        self._session.close()

    def __exit__(self, *exception: object) -> None:
        self.close()


def _load(session: tf.compat.v1.Session, path: str) -> Any:
    """Loads into the session, without TensorFlow's warning that sessions are deprecated."""

    def is_wanted(record: Any) -> bool:
        return "is deprecated" not in str(record.msg)

    tf.get_logger().addFilter(is_wanted)
    try:
        with session.graph.as_default():
            return tf.compat.v1.saved_model.load(session, ["serve"], path)
    finally:
        tf.get_logger().removeFilter(is_wanted)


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
    records = tf.data.TFRecordDataset(str(file)).take(MAX_WARMUP_REQUESTS + 1)
    try:
        logs = [PredictionLog.FromString(record) for record in records.as_numpy_iterator()]
    except (tf.errors.OpError, DecodeError) as error:
        raise DamagedModelError(StatusCode.DATA_LOSS, f"Cannot read {file}: {error}") from error
    if len(logs) > MAX_WARMUP_REQUESTS:
        raise invalid_argument(f"{file} has over {MAX_WARMUP_REQUESTS} warm-up requests.")
    return [log.predict_log.request for log in logs]


def _listed(names: Iterable[str]) -> str:
    return "{" + ",".join(sorted(names)) + "}"

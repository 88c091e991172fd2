"""The Trainer's ModelRun artifact: its history, also as a TensorBoard log, and the filters."""

import json
import time
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from ...storage.locations import location, uploaded
from . import files

History = list[dict[str, float]]

Event: Any = tf.compat.v1.Event
Summary: Any = tf.compat.v1.Summary

MAX_FILTERS = 16
ROWS_PER_FILTER = 8


class TrainingNotes(NamedTuple):
    """What the report shows of the training itself."""

    history: History
    filters: np.ndarray
    """[units, width]: how each of the first code units responds to each input, on average."""


def write_notes(autoencoder: Any, history: History, x: np.ndarray, uri: str) -> None:
    """Writes the artifact. The filters are averaged over the first `ROWS_PER_FILTER` of `x`."""
    filters = encoder_filters(autoencoder, x)
    files.write_arrays(f"{uri}/notes.npz", history=json.dumps(history), filters=filters)
    with uploaded(location(uri)) as folder:
        _write_tensorboard_log(history, str(folder))


def read_notes(uri: str) -> TrainingNotes:
    """Reads the artifact at `uri`."""
    stored = files.read_arrays(f"{uri}/notes.npz")
    return TrainingNotes(json.loads(str(stored["history"])), stored["filters"])


def encoder_filters(autoencoder: Any, x: np.ndarray) -> np.ndarray:
    """Rows of the encoder's mean Jacobian. For a single linear layer they are its weights."""
    units, x = min(autoencoder.code.size, MAX_FILTERS), x[:ROWS_PER_FILTER]
    copies = tf.constant(np.tile(x, (units, 1)))
    with tf.GradientTape(watch_accessed_variables=False) as tape:
        tape.watch(copies)
        own_unit = tf.one_hot(np.repeat(np.arange(units), len(x)), autoencoder.code.size)
        responses = own_unit * autoencoder.encode(copies)
    gradients = tape.gradient(responses, copies, unconnected_gradients=tf.UnconnectedGradients.ZERO)
    return np.nan_to_num(np.asarray(gradients).reshape(units, len(x), -1).mean(axis=1))


def _write_tensorboard_log(history: History, uri: str) -> None:
    """Written directly, since `tf.summary` would import much of TensorBoard."""
    now = time.time()
    with tf.io.TFRecordWriter(f"{uri}/events.out.tfevents.{int(now)}.diabolo") as writer:
        writer.write(Event(wall_time=now, file_version="brain.Event:2").SerializeToString())
        for step, metrics in enumerate(history, 1):
            values = [
                Summary.Value(tag=name, simple_value=value) for name, value in metrics.items()
            ]
            event = Event(wall_time=now, step=step, summary=Summary(value=values))
            writer.write(event.SerializeToString())

"""Broadcasts from the chief to the other workers, over TensorFlow's collective operations."""

import atexit
import contextlib
import io
import itertools
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import tensorflow as tf

from ...schemas.devices import Cluster
from ...schemas.errors import DiaboloError

Message = Mapping[str, Sequence[np.ndarray]]

GROUP = 2**30
"""The strategy numbers its own groups from 1."""
PIECE = 2**24
"""Numbers sent at once. gRPC takes at most 2 GB."""
CLOSE_SECONDS = 10


class Broadcast:
    """Every worker gets every message, in order. An empty one says that the chief has ended."""

    def __init__(self, cluster: Cluster) -> None:
        self._group = {"group_size": cluster.size, "group_key": GROUP}
        self._instance_keys = itertools.count(1)
        if cluster.is_chief:
            atexit.register(self._close)

    def send(self, message: Message) -> None:
        buffer = io.BytesIO()
        named = {f"{k}.{i}": array for k in message for i, array in enumerate(message[k])}
        np.savez(buffer, **named)
        buffer.write(bytes(-buffer.tell() % 4))
        words = np.frombuffer(buffer.getbuffer(), np.int32)
        self._send(np.array([len(words)], np.int64))
        for first in range(0, len(words), PIECE):
            self._send(words[first : first + PIECE])

    def receive(self) -> Message:
        (length,) = self._receive(1, tf.int64)
        if not length:
            return {}
        buffer = io.BytesIO()
        for first in range(0, length, PIECE):
            buffer.write(self._receive(min(PIECE, length - first), tf.int32).data)
        buffer.seek(0)
        message: dict[str, list[np.ndarray]] = {}
        for name, array in np.load(buffer, allow_pickle=False).items():
            message.setdefault(name.partition(".")[0], []).append(array)
        return message

    def _close(self) -> None:
        with contextlib.suppress(tf.errors.OpError):
            self._send(np.zeros(1, np.int64), CLOSE_SECONDS)

    def _send(self, numbers: np.ndarray, seconds: float = 0) -> None:
        with tf.device("CPU:0"):
            tf.raw_ops.CollectiveBcastSendV2(
                input=numbers,
                instance_key=next(self._instance_keys),
                timeout_seconds=seconds,
                **self._group,
            )

    def _receive(self, count: int, dtype: tf.DType) -> np.ndarray:
        with tf.device("CPU:0"):
            return tf.raw_ops.CollectiveBcastRecvV2(
                shape=[int(count)], T=dtype, instance_key=next(self._instance_keys), **self._group
            ).numpy()


@contextlib.contextmanager
def explaining_lost_worker() -> Iterator[None]:
    """Turns TensorFlow's errors for a lost worker into one that says what to do."""
    try:
        yield
    except (tf.errors.UnavailableError, tf.errors.AbortedError, tf.errors.CancelledError) as error:
        raise DiaboloError(
            "One of the workers has ended or cannot be reached. Start them all again: training "
            "resumes from the chief's checkpoint."
        ) from error

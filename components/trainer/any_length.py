"""Sequences longer than a flat row, for a body that folds them piece by piece."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import tensorflow as tf

from ...readers.limits import SEQUENCE_STEPS
from ...schemas.dataset import LENGTH, Feature
from ...schemas.manifest import Manifest
from ..transform import numbers
from ..transform.conform import masked_after, padded
from ..transform.layout import Layout

Tensors = Mapping[str, Any]

MOST_DECODED_CELLS = 2**28
"""A few bytes of `length` could otherwise ask for any amount of memory."""


def with_any_length(manifest: Manifest) -> Manifest:
    """Tells the readers. Windows, and steps that are columns of a table, have just one length."""
    dataset = manifest.dataset
    if dataset.reading.window or dataset.reading.packed:
        return manifest
    features = (dataset.features[0].model_copy(update={"any_length": True}),)
    return manifest.model_copy(update={"dataset": dataset.updated(features)})


@dataclass(frozen=True)
class AnyLength:
    """Takes and gives raw tensors. Up to the length of a flat row, it answers as the model does."""

    body: Any
    heads: Any
    to_rows: Callable[[Tensors], Any]
    layout: Layout

    @property
    def feature(self) -> Feature:
        return self.layout.dataset.features[0]

    def encode(self, raw: Tensors) -> Any:
        return self._folded(self._scaled(raw))

    def reconstruct(self, raw: Tensors) -> Tensors:
        steps = self._scaled(raw)
        count = tf.maximum(tf.shape(raw[self.feature.tensor])[1], self.feature.shape[0])
        return self._raw(self._unfolded(self._folded(steps), _lengths(steps), count), raw[LENGTH])

    def decode(self, inputs: Tensors) -> Tensors:
        length = inputs[LENGTH]
        count = tf.maximum(tf.reduce_max(length), self.feature.shape[0])
        cells = count * tf.size(length, tf.int64) * self.feature.shape[1]
        message = (
            f"`{LENGTH}` must be at most {SEQUENCE_STEPS}, and the answer at most "
            f"{MOST_DECODED_CELLS} values."
        )
        fits = (count <= SEQUENCE_STEPS) & (cells <= MOST_DECODED_CELLS)
        with tf.control_dependencies([tf.Assert(fits, [message])]):
            lengths, count = tf.cast(length, tf.int32), tf.cast(count, tf.int32)
        code = self.heads.own_code(inputs["code"])
        return self._raw(self._unfolded(code, lengths, count), length)

    def score(self, raw: Tensors) -> Tensors:
        """That of the strangest window, where the windows are as long as a flat row.

        The p-value allows for their count, so that length alone raises no alarm.
        """
        steps, window = self._scaled(raw), self.feature.shape[0]
        lengths, starts = _lengths(steps), tf.range(0, tf.shape(steps)[1], window)
        starts = tf.minimum(starts, tf.maximum(lengths - window, 0)[:, None])
        windows = tf.gather(steps, starts[..., None] + tf.range(window), batch_dims=1)
        answers = self.heads.score(tf.reshape(windows, (-1, self.layout.width)))
        worst = tf.argmax(tf.reshape(answers["score"], tf.shape(starts)), 1, tf.int32)
        worst += tf.range(tf.size(worst)) * tf.shape(starts)[1]
        answer = {name: tf.gather(values, worst) for name, values in answers.items()}
        count = tf.cast(tf.maximum(_ceiling(lengths, window), 1), tf.float32)
        p_value = tf.minimum(count * answer["p_value"], 1)
        is_anomaly = p_value < self.heads.scorer.false_alarm_rate
        return answer | {"p_value": p_value, "is_anomaly": is_anomaly}

    def _scaled(self, raw: Tensors) -> Any:
        """[rows, steps, channels], padded with NaN to a whole count of flat rows."""
        (window, channels), steps = self.feature.shape, raw[self.feature.tensor]
        longest = tf.clip_by_value(tf.reduce_max(raw[LENGTH]), 1, SEQUENCE_STEPS)
        count = window * _ceiling(tf.cast(longest, tf.int32), window)
        steps = padded(steps, raw[LENGTH], SEQUENCE_STEPS, count)
        rows = self.to_rows({self.feature.tensor: tf.reshape(steps, (-1, window, channels))})
        return tf.reshape(rows, (tf.shape(steps)[0], count, channels))

    def _folded(self, steps: Any) -> Any:
        size, lengths = self.body.piece_steps, _lengths(steps)
        steps = tf.pad(tf.where(tf.math.is_finite(steps), steps, 0), [(0, 0), (0, size), (0, 0)])

        def fold(code: Any, place: Any) -> Any:
            piece = tf.reshape(steps[:, place : place + size], (-1, self.body.piece_cells))
            return self.body.fold(code, piece, place < lengths)

        places = tf.range(0, tf.shape(steps)[1] - size, size)
        return tf.foldl(fold, places, tf.zeros((tf.size(lengths), self.body.size)))

    def _unfolded(self, code: Any, lengths: Any, count: Any) -> Any:
        size, rows = self.body.piece_steps, tf.size(lengths)
        places = tf.range(0, count, size)
        _, pieces = tf.scan(
            lambda later, place: self.body.unfold(later[0], place < lengths),
            places,
            (code, tf.zeros((rows, self.body.piece_cells))),
            reverse=True,
        )
        shape = (rows, tf.size(places) * size, self.feature.shape[1])
        return tf.reshape(tf.transpose(pieces, (1, 0, 2)), shape)[:, :count]

    def _raw(self, steps: Any, length: Any) -> Tensors:
        steps = tf.cast(numbers.unscaled(steps, self.layout.units.sequence), tf.float32)
        return {
            self.feature.tensor: masked_after(steps, length, tf.shape(steps)[1]),
            LENGTH: length,
        }


def _lengths(steps: Any) -> Any:
    """Up to the last step that has a value, as the model counts."""
    present = tf.cast(tf.reduce_any(tf.math.is_finite(steps), axis=2), tf.int32)
    return tf.reduce_max(present * tf.range(1, tf.shape(steps)[1] + 1), axis=1)


def _ceiling(count: Any, size: int) -> Any:
    return (count + size - 1) // size

"""Sequences longer than a flat row, for a body that folds them piece by piece."""

from dataclasses import dataclass
from typing import Any

import tensorflow as tf

from ...readers.limits import SEQUENCE_STEPS
from ...schemas.dataset import LENGTH, Feature
from ...schemas.manifest import Manifest
from ...schemas.signatures import without_parts
from ..artifacts.transform_graph import TransformFn
from ..features.base import Tensors, requiring
from ..features.layout import Layout
from ..features.sequences import pad_steps, raw_steps

MAX_DECODED_CELLS = 2**28
"""A few bytes of `length` could otherwise ask for any amount of memory."""


def with_any_length(manifest: Manifest) -> Manifest:
    """Tells readers that any length will do, unless steps are a window or a table's columns."""
    dataset = manifest.dataset
    if dataset.reading.window or dataset.reading.packed:
        return manifest
    features = (dataset.features[0].model_copy(update={"any_length": True}),)
    return manifest.model_copy(update={"dataset": dataset.updated(features)})


@dataclass(frozen=True)
class AnyLength:
    """Takes and gives raw tensors. Up to the length of a flat row, it answers as the model does."""

    heads: Any
    transform_fn: TransformFn
    layout: Layout

    @property
    def body(self) -> Any:
        """The body, which has `fold` and `unfold`."""
        return self.heads.autoencoder.body

    @property
    def feature(self) -> Feature:
        """The sequence, which is the model's only input."""
        return self.layout.dataset.features[0]

    def encode(self, raw: Tensors) -> Any:
        """Gives the model's own codes, [n, code size]."""
        return self._fold(self._transform(raw))

    def reconstruct(self, raw: Tensors) -> Tensors:
        """Gives sequences with as many steps as the input has."""
        steps = self._transform(raw)
        count = tf.maximum(tf.shape(raw[self.feature.tensor])[1], self.feature.shape[0])
        steps = self._unfold(self._fold(steps), _lengths(steps), count)
        return raw_steps(steps, self.feature, self.layout.units, raw[LENGTH])

    def decode(self, inputs: Tensors) -> Tensors:
        """Gives sequences for served codes and their lengths."""
        length = inputs[LENGTH]
        count = tf.maximum(tf.reduce_max(length), self.feature.shape[0])
        cells = count * tf.size(length, tf.int64) * self.feature.shape[1]
        message = (
            f"`{LENGTH}` must be at most {SEQUENCE_STEPS}, and the answer at most "
            f"{MAX_DECODED_CELLS} values."
        )
        fits = (count <= SEQUENCE_STEPS) & (cells <= MAX_DECODED_CELLS)
        with requiring(fits, message):
            lengths, count = tf.cast(length, tf.int32), tf.cast(count, tf.int32)
        code = self.heads.own_code(inputs["code"])
        return raw_steps(
            self._unfold(code, lengths, count), self.feature, self.layout.units, length
        )

    def score(self, raw: Tensors) -> Tensors:
        """Scores the most anomalous window, where the windows are as long as a flat row.

        The p-value allows for their count, so that length alone raises no alarm.
        """
        steps, window = self._transform(raw), self.feature.shape[0]
        lengths, starts = _lengths(steps), tf.range(0, tf.shape(steps)[1], window)
        starts = tf.minimum(starts, tf.maximum(lengths - window, 0)[:, None])
        windows = tf.gather(steps, starts[..., None] + tf.range(window), batch_dims=1)
        outputs = without_parts(self.heads.score(tf.reshape(windows, (-1, self.layout.width))))
        worst = tf.argmax(tf.reshape(outputs["score"], tf.shape(starts)), 1, tf.int32)
        worst += tf.range(tf.size(worst)) * tf.shape(starts)[1]
        worst_outputs = {name: tf.gather(values, worst) for name, values in outputs.items()}
        count = tf.cast(tf.maximum(_ceil_divide(lengths, window), 1), tf.float32)
        p_value = tf.minimum(count * worst_outputs["p_value"], 1)
        is_anomaly = p_value < self.heads.scorer.false_alarm_rate
        return worst_outputs | {"p_value": p_value, "is_anomaly": is_anomaly}

    def _transform(self, raw: Tensors) -> Any:
        """[rows, steps, channels], padded with NaN to a whole count of flat rows."""
        (window, channels), steps = self.feature.shape, raw[self.feature.tensor]
        longest = tf.clip_by_value(tf.reduce_max(raw[LENGTH]), 1, SEQUENCE_STEPS)
        count = window * _ceil_divide(tf.cast(longest, tf.int32), window)
        steps = pad_steps(steps, raw[LENGTH], SEQUENCE_STEPS, count)
        rows = self.transform_fn({self.feature.tensor: tf.reshape(steps, (-1, window, channels))})
        return tf.reshape(rows, (tf.shape(steps)[0], count, channels))

    def _fold(self, steps: Any) -> Any:
        size, lengths = self.body.piece_steps, _lengths(steps)
        steps = tf.pad(tf.where(tf.math.is_finite(steps), steps, 0), [(0, 0), (0, size), (0, 0)])

        def fold(code: Any, place: Any) -> Any:
            piece = tf.reshape(steps[:, place : place + size], (-1, self.body.piece_cells))
            return self.body.fold(code, piece, place < lengths)

        places = tf.range(0, tf.shape(steps)[1] - size, size)
        return tf.foldl(fold, places, tf.zeros((tf.size(lengths), self.body.size)))

    def _unfold(self, code: Any, lengths: Any, count: Any) -> Any:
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


def _lengths(steps: Any) -> Any:
    """Up to the last step that has a value, as the model counts."""
    present = tf.cast(tf.reduce_any(tf.math.is_finite(steps), axis=2), tf.int32)
    return tf.reduce_max(present * tf.range(1, tf.shape(steps)[1] + 1), axis=1)


def _ceil_divide(count: Any, size: int) -> Any:
    return (count + size - 1) // size

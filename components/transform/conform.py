"""Gives images and sequences their fixed shape, in ExampleGen and in the exported model alike."""

import math
from collections.abc import Mapping
from typing import Any

import tensorflow as tf

from ...schemas.dataset import LENGTH, Dataset, Feature


def conformed(raw: Mapping[str, Any], dataset: Dataset) -> dict[str, Any]:
    """Raw tensors, as `raw_examples.stored_tensors` describes them."""
    stored = {name: values for name, values in raw.items() if name in dataset.tensors}
    for image in dataset.of_kind("image"):
        stored[image.tensor] = _sized(tf.convert_to_tensor(raw[image.tensor]), image)
    for sequence in dataset.of_kind("sequence"):
        stored[sequence.tensor] = _padded(raw[sequence.tensor], stored.pop(LENGTH), sequence)
    return stored


def with_channels(image: Feature) -> tuple[int, ...]:
    return (*image.shape, 1)[:3]


def _sized(images: Any, image: Feature) -> Any:
    if images.dtype == tf.string:
        pixels = tf.map_fn(
            lambda file: _decoded(file, image),
            images,
            fn_output_signature=tf.TensorSpec(with_channels(image), tf.float32),
        )
    elif image.from_files:
        pixels = _resized(images if len(image.shape) == 3 else images[..., None], image)
    else:
        return images
    pixels = tf.reshape(pixels, (-1, *image.shape))
    return pixels if image.from_files else tf.saturate_cast(tf.round(pixels), tf.uint8)


def _decoded(file: Any, image: Feature) -> Any:
    shape = with_channels(image)
    return tf.cond(
        tf.equal(file, ""),
        lambda: tf.fill(shape, math.nan),
        lambda: _resized(_pixels(file, channels=shape[2]), image),
    )


def _pixels(file: Any, channels: int) -> Any:
    # The accurate transform is the one that Pillow uses, so a client's array and its file agree.
    return tf.cond(
        tf.io.is_jpeg(file),
        lambda: tf.io.decode_jpeg(file, channels, dct_method="INTEGER_ACCURATE"),
        lambda: tf.io.decode_png(file, channels),
    )


def _resized(pixels: Any, image: Feature) -> Any:
    return tf.image.resize(pixels, image.shape[:2], antialias=True)


def _padded(steps: Any, length: Any, sequence: Feature) -> Any:
    most = sequence.shape[0]
    given = tf.shape(steps)[1]
    fits = (length >= 0) & (tf.cast(length, tf.int32) <= tf.minimum(given, most))
    message = f"`{LENGTH}` must lie within the steps given, and be at most {most}."
    with tf.control_dependencies([tf.Assert(tf.reduce_all(fits), [message])]):
        padding: Any = [[0, 0], [0, tf.maximum(most - given, 0)], [0, 0]]
        steps = tf.pad(steps[:, :most], padding)
    return tf.ensure_shape(masked_after(steps, length, most), (None, *sequence.shape))


def masked_after(steps: Any, length: Any, most: int) -> Any:
    return tf.where(tf.sequence_mask(length, most)[..., None], steps, math.nan)

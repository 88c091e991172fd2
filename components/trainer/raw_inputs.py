"""What the exported signatures take, and the checks on it that TF Serving does not make."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import tensorflow as tf

from ...schemas.dataset import LENGTH, Dataset, RawTensor

Specs = dict[str, tf.TensorSpec]

ABSENT = np.iinfo(np.int64).min


def spec(name: str, dtype: str, *shape: int | None) -> Specs:
    return {name: tf.TensorSpec((None, *shape), tf.as_dtype(dtype), name)}


def raw_specs(dataset: Dataset, encoded_images: bool = False) -> Specs:
    specs: Specs = {}
    for name, tensor in dataset.tensors.items():
        specs |= spec(name, tensor.dtype, *_accepted_shape(tensor))
    for image in dataset.of_kind("image") if encoded_images else ():
        specs |= spec(image.tensor, "string")
    return specs


def _accepted_shape(tensor: RawTensor) -> tuple[int | None, ...]:
    if any(feature.kind == "sequence" for feature in tensor.features):
        return None, *tensor.shape[1:]
    if any(feature.from_files for feature in tensor.features):
        return None, None, *tensor.shape[2:]
    return tensor.shape


def checked(inputs: Mapping[str, Any], specs: Specs) -> dict[str, Any]:
    """Fails on a wrong shape, which would otherwise broadcast into a wrong answer."""
    shapes = {name: _true_shape(inputs[name]) for name in specs}
    first = next(iter(specs))
    checks = []
    for name, expected in specs.items():
        dims = [-1 if size is None else size for size in expected.shape]
        wanted = tf.concat([shapes[first][:1], np.array(dims[1:], np.int32)], 0)
        given = tf.concat([shapes[name], tf.fill([len(dims)], -2)], 0)[: len(dims)]
        fits = tf.reduce_all((given == wanted) | (wanted == -1))
        fits &= tf.size(shapes[name]) == len(dims)
        message = f"`{name}` must have shape {dims} and as many rows as `{first}`, but has"
        checks.append(tf.raw_ops.Assert(condition=fits, data=[message, shapes[name]], summarize=8))
    with tf.control_dependencies(checks):
        return {name: tf.identity(inputs[name]) for name in specs}


def _true_shape(tensor: Any) -> Any:
    # Graph optimisers trust a declared shape, and would fold a plain check of it away.
    return tf.raw_ops.Shape(input=tf.raw_ops.PlaceholderWithDefault(input=tensor, shape=None))


def parsed(examples: Any, dataset: Dataset) -> dict[str, Any]:
    """Serialized `tf.Example`s, keyed by tensor name, as raw tensors. An absent key is missing.

    An image from a file is its bytes, and one from an array is its pixels as int64. A sequence is
    its steps, one after another. A float64, which `tf.Example` cannot hold, is an int64.
    """
    columns = {name: tensor for name, tensor in dataset.tensors.items() if tensor.features}
    raw = tf.io.parse_example(examples, {name: _feature(t) for name, t in columns.items()})
    for name, tensor in columns.items():
        values = raw[name]
        if tensor.dtype == "float64":
            raw[name] = tf.where(values == ABSENT, np.float64("nan"), tf.cast(values, tf.float64))
        elif tensor.dtype == "uint8" and values.dtype == tf.int64:
            raw[name] = tf.saturate_cast(values, tf.uint8)
        elif isinstance(values, tf.RaggedTensor):
            steps = values.to_tensor(math.nan)
            channels = tensor.shape[1]
            raw[LENGTH] = values.row_lengths() // channels
            raw[name] = tf.reshape(
                steps, (tf.shape(steps)[0], tf.shape(steps)[1] // channels, channels)
            )
    return raw


def _feature(tensor: RawTensor) -> Any:
    feature = tensor.features[0]
    if feature.kind == "sequence":
        return tf.io.RaggedFeature(tf.float32, row_splits_dtype=tf.int64)
    if tensor.dtype == "string" or feature.from_files:
        return tf.io.FixedLenFeature((), tf.string, "")
    if tensor.dtype == "uint8":
        return tf.io.FixedLenFeature(tensor.shape, tf.int64)
    if tensor.dtype == "float64":
        return tf.io.FixedLenFeature(tensor.shape, tf.int64, np.full(tensor.shape, ABSENT))
    return tf.io.FixedLenFeature(tensor.shape, tf.float32, np.full(tensor.shape, math.nan))


def blank_example(dataset: Dataset) -> bytes:
    """A `tf.Example` with only what may not be absent: an array's pixels."""
    example = tf.train.Example()
    for image in dataset.of_kind("image"):
        if not image.from_files:
            example.features.feature[image.tensor].int64_list.value.extend(
                [0] * math.prod(image.shape)
            )
    return example.SerializeToString()


def blank_request(specs: Specs) -> dict[str, np.ndarray]:
    """One row that fits `specs` and holds nothing of the training data."""
    request = {}
    for name, expected in specs.items():
        shape = [size or 1 for size in expected.shape]
        is_string = expected.dtype == tf.string
        request[name] = (
            np.full(shape, b"", object) if is_string else np.ones(shape, expected.dtype.name)
        )
    return request

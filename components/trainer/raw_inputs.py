"""What the exported signatures take, and the checks on it that TF Serving does not make."""

import math
from collections.abc import Mapping
from itertools import groupby
from typing import Any

import numpy as np
import tensorflow as tf

from ...schemas.dataset import Dataset, RawTensor

Specs = dict[str, tf.TensorSpec]

ROWS, ANY, END = -1, -2, -3
WORDS = {ROWS: "rows", ANY: "any"}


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


def shape_checks(inputs: Mapping[str, Any], specs: Specs) -> list[Any]:
    """Ops that fail on a wrong shape, which would otherwise broadcast into a wrong answer.

    All inputs are checked as one vector, since the time to trace, save and load grows with the ops.
    """
    names = sorted(specs, key=lambda name: specs[name].dtype.name)
    by_dtype = groupby((inputs[name] for name in names), lambda tensor: tensor.dtype)
    shapes = [shape for _, tensors in by_dtype for shape in tf.shape_n(list(tensors))]
    dims = [[ROWS, *(size or ANY for size in specs[name].shape[1:]), END] for name in names]
    expected = np.concatenate(dims).astype(np.int32)
    end = tf.constant([END])
    # Each shape is followed by END, so a wrong rank shows at the first input that has one.
    given = tf.concat([*(part for shape in shapes for part in (shape, end)), expected], 0)
    given = given[: len(expected)]
    wanted = tf.where(expected == ROWS, given[0], expected)
    fits = tf.where(expected == ANY, given >= 0, given == wanted)
    complaints = [
        f"`{name}` must have shape [{', '.join(WORDS.get(d, str(d)) for d in shape[:-1])}], "
        "with the same rows in every input."
        for name, shape in zip(names, dims, strict=True)
    ]
    owners = np.repeat(np.arange(len(names)), [len(shape) for shape in dims])
    complaint = tf.gather(complaints, tf.gather(owners, tf.argmin(tf.cast(fits, tf.int32))))
    return [tf.raw_ops.Assert(condition=tf.reduce_all(fits), data=[complaint])]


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

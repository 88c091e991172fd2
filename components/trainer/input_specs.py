"""What the exported signatures take, and the check of shapes that TF Serving does not make."""

import math
from itertools import groupby
from typing import Any

import numpy as np
import tensorflow as tf

from ...schemas.dataset import Dataset
from ..features.base import Tensors, requiring

Specs = dict[str, tf.TensorSpec]

ROWS, ANY, END = -1, -2, -3
"""In a list of shapes: the batch's size, any size, and the end of one shape."""
AXIS_NAMES = {ROWS: "rows", ANY: "any"}


def spec(name: str, dtype: str, *shape: int | None) -> Specs:
    """One input, with a batch axis before `shape`."""
    return {name: tf.TensorSpec((None, *shape), tf.as_dtype(dtype), name)}


def raw_specs(dataset: Dataset, encoded_images: bool = False) -> Specs:
    """The raw features as a client sends them."""
    specs: Specs = {}
    for name, tensor in dataset.tensors.items():
        free = tensor.features[0].free_axes if tensor.features else 0
        specs |= spec(name, tensor.dtype, *[None] * free, *tensor.shape[free:])
    for image in dataset.images if encoded_images else ():
        specs |= spec(image.tensor, "string")
    return specs


def requiring_shapes(inputs: Tensors, specs: Specs) -> Any:
    """A context that fails on a wrong shape, which would otherwise broadcast into a wrong answer.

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
    messages = [
        f"`{name}` must have shape [{', '.join(AXIS_NAMES.get(d, str(d)) for d in shape[:-1])}], "
        "with the same rows in every input."
        for name, shape in zip(names, dims, strict=True)
    ]
    owners = np.repeat(np.arange(len(names)), [len(shape) for shape in dims])
    first_wrong = tf.gather(owners, tf.argmin(tf.cast(fits, tf.int32)))
    return requiring(fits, tf.gather(messages, first_wrong))


def warmup_example(dataset: Dataset) -> bytes:
    """A `tf.Example` with only what may not be absent: an array's pixels."""
    example = tf.train.Example()
    for image in dataset.images:
        if not image.from_files:
            pixels = example.features.feature[image.tensor].int64_list.value
            pixels.extend([0] * math.prod(image.shape))
    return example.SerializeToString()


def warmup_request(specs: Specs) -> dict[str, np.ndarray]:
    """One row that fits `specs` and holds nothing of the training data."""
    request = {}
    for name, expected in specs.items():
        shape = [size or 1 for size in expected.shape]
        filler = b"" if expected.dtype == tf.string else 1
        request[name] = np.full(shape, filler, expected.dtype.as_numpy_dtype)
    return request

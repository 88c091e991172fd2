"""The keys that a `tf.Example` may have, and where the values under each belong."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from ...schemas.dataset import Dataset, RawTensor


class Key(NamedTuple):
    """A name in a `tf.Example`, for a whole tensor or for one column in it."""

    name: str
    tensor: str
    size: int
    """How many values it holds, or holds for each step."""
    has_steps: bool = False
    is_bytes: bool = False
    """Whether it holds text or an image's file, and not numbers."""
    is_column: bool = False
    """Whether `name` is a column's own name, and not its tensor's."""
    offset: int = 0
    """The place of its first value in a row of the flattened tensor."""
    stride: int = 1
    """The distance to its next."""


def example_keys(dataset: Dataset) -> list[Key]:
    """The tensors' names first. A name comes twice if it is also a column's in another tensor."""
    keys = [
        _tensor_key(name, tensor) for name, tensor in dataset.tensors.items() if tensor.features
    ]
    return keys + [column for key in keys for column in _column_keys(key, dataset)]


def _tensor_key(name: str, tensor: RawTensor) -> Key:
    feature = tensor.features[0]
    if feature.is_sequence:
        return Key(name, name, tensor.shape[1], has_steps=True)
    if feature.is_string or feature.from_files:
        return Key(name, name, 1, is_bytes=True)
    return Key(name, name, math.prod(tensor.shape))


def _column_keys(whole: Key, dataset: Dataset) -> Iterator[Key]:
    column = Key("", whole.tensor, 1, is_column=True)
    for feature in dataset.tensors[whole.tensor].features:
        if feature.position is not None:
            yield column._replace(name=feature.name, offset=feature.position)
        elif feature.channels:
            for place, name in enumerate(feature.channels):
                yield column._replace(name=name, has_steps=True, offset=place, stride=whole.size)
        elif dataset.reading.packed and dataset.reading.white in (None, 255):
            # Pixels of another range are scaled by the reader, so only the tensor can hold them.
            for place, name in enumerate(dataset.reading.packed):
                yield column._replace(name=name, offset=place)
        elif feature.name != whole.tensor:
            yield whole._replace(name=feature.name, is_column=True)

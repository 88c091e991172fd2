"""The keys that a `tf.Example` may have, and where the values under each belong."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from ...schemas.dataset import Dataset, RawTensor


class Key(NamedTuple):
    name: str
    tensor: str
    is_own: bool
    """It is a column's own name, and not its tensor's."""
    size: int
    """How many values it holds, or holds for each step."""
    has_steps: bool = False
    offset: int = 0
    """The place of its first value in a row of the flattened tensor."""
    stride: int = 1
    """The distance to its next."""


def keys_of(dataset: Dataset) -> list[Key]:
    """The tensors' names first. A name comes twice if it is also a column's in another tensor."""
    tensors = {name: tensor for name, tensor in dataset.tensors.items() if tensor.features}
    whole = {name: _whole(name, tensor) for name, tensor in tensors.items()}
    own = (key for name in tensors for key in _own(whole[name], dataset))
    return [*whole.values(), *own]


def is_bytes(tensor: RawTensor) -> bool:
    """An image from a file is the file's bytes."""
    return tensor.dtype == "string" or tensor.features[0].from_files


def _whole(name: str, tensor: RawTensor) -> Key:
    if tensor.features[0].kind == "sequence":
        return Key(name, name, False, tensor.shape[1], has_steps=True)
    return Key(name, name, False, 1 if is_bytes(tensor) else math.prod(tensor.shape))


def _own(whole: Key, dataset: Dataset) -> Iterator[Key]:
    tensor = whole.tensor
    for feature in dataset.tensors[tensor].features:
        if feature.position is not None:
            yield Key(feature.name, tensor, True, 1, offset=feature.position)
        elif feature.channels:
            for place, name in enumerate(feature.channels):
                yield Key(name, tensor, True, 1, True, place, len(feature.channels))
        elif dataset.reading.packed and dataset.reading.white in (None, 255):
            # Pixels of another range are scaled by the reader, so only the tensor can hold them.
            for place, name in enumerate(dataset.reading.packed):
                yield Key(name, tensor, True, 1, offset=place)
        elif feature.name != tensor:
            yield whole._replace(name=feature.name, is_own=True)

"""An 8-byte digest of each row's content, which tells exact copies from other rows."""

import hashlib
import json

import numpy as np

from ....schemas.dataset import LENGTH, Dataset
from ...tensors import Tensors

_as_json = json.JSONEncoder(default=bytes.hex).encode


def row_digests(tensors: Tensors, dataset: Dataset) -> np.ndarray:
    """BLAKE2b of the raw values that the model looks at, as uint64 of shape `[rows]`.

    Indexes store it, so it must never change, nor depend on the other rows of a batch.
    """
    numbers, strings, steps = [], [], []
    for name, tensor in sorted(dataset.tensors.items()):
        values = tensors[name]
        if tensor.features and all(feature.ignored for feature in tensor.features):
            continue
        if values.dtype == object:
            strings.append(values.tolist())
        elif any(feature.is_sequence for feature in tensor.features):
            lengths = tensors[LENGTH] * values[:1, :1].nbytes  # The padding is no content.
            steps = [row[:length] for row, length in zip(_bytes(values), lengths, strict=True)]
        else:
            numbers.append(_bytes(values))

    parts = [np.hstack(numbers)] if numbers else []
    parts += [steps] if steps else []
    parts += [[_as_json(row).encode() for row in zip(*strings, strict=True)]] if strings else []
    rows = map(b"".join, zip(*parts, strict=True))
    digests = b"".join([hashlib.blake2b(row, digest_size=8).digest() for row in rows])
    return np.frombuffer(digests, "<u8")


def _bytes(values: np.ndarray) -> np.ndarray:
    """Each row as uint8, with one spelling for zero and one for NaN."""
    if values.dtype.kind == "f":
        values = np.where(np.isnan(values), np.nan, values + 0.0).astype(values.dtype)
    flat = values.reshape(len(values), np.prod(values.shape[1:], dtype=int))
    return np.ascontiguousarray(flat).view(np.uint8)

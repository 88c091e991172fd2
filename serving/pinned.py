"""One version of a model, wherever it runs."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from grpc import StatusCode

from .. import readers
from ..readers.batch import Batch
from ..schemas.errors import InputError
from ..schemas.manifest import Manifest
from ..schemas.signatures import bytes_twin
from .errors import ServingError
from .tensors import Tensors, joined

VALUES_PER_REQUEST = 2**21
SAMPLES_PER_BATCH = 4096


class Version(ABC):
    def __init__(self, name: str, number: int, manifest: Manifest, most_rows: int) -> None:
        self.name = name
        self.number = number
        self.manifest = manifest
        row_values = sum(prod(tensor.shape) for tensor in manifest.dataset.tensors.values())
        self.rows_per_request = max(1, min(most_rows, VALUES_PER_REQUEST // row_values))

    @abstractmethod
    def _predict(self, signature: str, requests: list[Tensors]) -> list[Tensors]:
        """The answers, in order."""

    def batches(self, data: Any) -> Iterable[Batch]:
        """Files, or a DataFrame, an array or a dict, read as the training data was."""
        if isinstance(data, str | Path):
            return readers.read(str(data), self.manifest.dataset)
        return [readers.convert(data, self.manifest.dataset)]

    def answers(self, signature: str, batches: Iterable[Batch]) -> Iterator[Batch]:
        for batch in batches:
            yield Batch(self.answer(signature, batch.tensors), batch.keys)

    def answer(self, signature: str, inputs: Tensors) -> Tensors:
        """Takes any number of rows. Strings come back as `str`."""
        images = [inputs.get(image.tensor) for image in self.manifest.dataset.of_kind("image")]
        encoded = any(image is not None and image.dtype == object for image in images)
        try:
            outputs = self._predict(
                bytes_twin(signature) if encoded else signature, self._split(inputs)
            )
        except ServingError as error:
            if error.code == StatusCode.FAILED_PRECONDITION and "signature" in error.message:
                raise InputError(
                    f"Version {self.number} of {self.name!r} has no `{signature}`. Train a model "
                    "that has: `--goal generate` samples, and docs/models.md lists the rest."
                ) from error
            if error.code == StatusCode.INVALID_ARGUMENT:
                raise InputError(f"The model refused these rows: {error}") from error
            raise
        return {name: _decoded(array) for name, array in joined(outputs).items()}

    def _split(self, inputs: Tensors) -> list[Tensors]:
        rows, step = len(next(iter(inputs.values()))), self.rows_per_request
        return [
            {name: array[start : start + step] for name, array in inputs.items()}
            for start in range(0, max(rows, 1), step)
        ]


def seed_batches(count: int, seed: int) -> Iterator[Batch]:
    """The inputs of `sample`. A longer draw begins with a shorter one's samples."""
    if count < 1 or seed < 0:
        raise InputError(f"Sampling needs n >= 1 and seed >= 0, not n = {count}, seed = {seed}.")
    generator = np.random.default_rng(seed)
    for start in range(0, count, SAMPLES_PER_BATCH):
        size = min(SAMPLES_PER_BATCH, count - start)
        yield Batch({"seed": generator.integers(2**63, size=size, dtype=np.int64)})


def _decoded(array: np.ndarray) -> np.ndarray:
    if array.dtype != object:
        return array
    return np.array(list(map(bytes.decode, array.flat)), object).reshape(array.shape)

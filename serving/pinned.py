"""One version of a model, wherever it runs."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from grpc import StatusCode

from .. import readers
from ..readers.batch import Batch
from ..readers.drift import FEWEST_ROWS, Watch
from ..schemas.errors import InputError
from ..schemas.manifest import Manifest
from ..schemas.signatures import bytes_twin
from .errors import ServingError
from .limits import rows_at_once
from .tensors import Tensors, joined, parts

SAMPLES_PER_BATCH = 4096
REQUESTS_AT_ONCE = 4


class Version(ABC):
    def __init__(self, name: str, number: int, manifest: Manifest, most_rows: int) -> None:
        self.name = name
        self.number = number
        self.manifest = manifest
        self.rows_per_request = rows_at_once(manifest.dataset, most_rows)

    @property
    def origin(self) -> dict[str, str]:
        """What a result file records of the version that made it."""
        facts = {"name": self.name, "version": str(self.number), "digest": self.manifest.digest}
        return {f"diabolo.{key}": fact for key, fact in facts.items()}

    @abstractmethod
    def _predict(self, signature: str, inputs: Tensors) -> Tensors:
        """One request. Several threads may call it at once."""

    def _predict_each(self, signature: str, requests: list[Tensors]) -> list[Tensors]:
        """Most of a model's operations use one core, so requests run side by side."""
        if len(requests) == 1:
            return [self._predict(signature, requests[0])]
        with ThreadPoolExecutor(REQUESTS_AT_ONCE) as threads:
            return list(threads.map(partial(self._predict, signature), requests))

    def batches(self, data: Any) -> Iterable[Batch]:
        """Files, or a DataFrame, an array or a dict, read as the training data was.

        After the last batch, a `DriftWarning` names any column that has moved since training.
        """
        if isinstance(data, str | Path):
            return Watch(self.manifest).warning(readers.read(str(data), self.manifest.dataset))
        batch = readers.convert(data, self.manifest.dataset)
        return [batch] if len(batch) < FEWEST_ROWS else Watch(self.manifest).warning([batch])

    def answers(self, signature: str, batches: Iterable[Batch]) -> Iterator[Batch]:
        for batch in batches:
            yield Batch(self.answer(signature, batch.tensors), batch.keys)

    def answer(self, signature: str, inputs: Tensors) -> Tensors:
        """Takes any number of rows. Strings come back as `str`."""
        images = [inputs.get(image.tensor) for image in self.manifest.dataset.of_kind("image")]
        encoded = any(image is not None and image.dtype == object for image in images)
        try:
            requests = parts(inputs, self.rows_per_request)
            outputs = self._predict_each(bytes_twin(signature) if encoded else signature, requests)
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

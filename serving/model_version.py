"""One version of a model, in this process or on a server."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from grpc import StatusCode

from .. import readers
from ..readers.batch import Batch
from ..readers.batching.originals import with_originals
from ..readers.drift import MIN_ROWS, DriftMonitor
from ..readers.in_memory import as_frame
from ..schemas.dataset import Feature
from ..schemas.errors import InputError
from ..schemas.manifest import Manifest
from ..schemas.signatures import GIVE_ROWS, bytes_twin
from .errors import ServingError
from .limits import MAX_BATCH_ROWS, max_batch_rows
from .tensors import Tensors, concatenate, split_rows

SAMPLES_PER_BATCH = 4096
CONCURRENT_REQUESTS = 4


class ModelVersion(ABC):
    """One version of a model: reads data as its training data was read, and runs signatures on it.

    A request holds at most `max_rows` rows, and fewer if the rows are large.
    """

    def __init__(
        self, name: str, number: int, manifest: Manifest, max_rows: int = MAX_BATCH_ROWS
    ) -> None:
        self.name = name
        self.number = number
        self.manifest = manifest
        self.rows_per_request = max_batch_rows(manifest.dataset, max_rows)

    @property
    def provenance(self) -> dict[str, str]:
        """The metadata that a result file keeps of the version that made it."""
        facts = {"name": self.name, "version": str(self.number), "digest": self.manifest.digest}
        return {f"diabolo.{key}": fact for key, fact in facts.items()}

    @abstractmethod
    def _requester(self) -> Callable[[str, Tensors], Tensors]:
        """The function that makes one request of a signature. Threads may call it at once."""

    def batches(self, data: Any) -> Iterable[Batch]:
        """Files, or a DataFrame, an array or a dict, read as the training data was.

        After the last batch, a `DriftWarning` names any column that has drifted since training.
        """
        if isinstance(data, str | Path):
            return DriftMonitor(self.manifest).warning(
                readers.read(str(data), self.manifest.dataset)
            )
        batch = readers.convert(data, self.manifest.dataset)
        return [batch] if len(batch) < MIN_ROWS else DriftMonitor(self.manifest).warning([batch])

    def originals(self, data: Any) -> Iterable[Batch]:
        """As `batches`, for `impute`: each one keeps its cells as the data holds them."""
        check_can_impute(self.manifest)
        dataset = self.manifest.dataset
        if isinstance(data, str | Path):
            batches = readers.read(str(data), dataset, originals=True)
        else:
            batches = with_originals([as_frame(data, dataset)], dataset)
        return DriftMonitor(self.manifest).warning(batches)

    def has_encoded_images(self, inputs: Tensors) -> bool:
        """Whether images come as files and not as pixels, so that a `_bytes` twin must answer."""
        images = [inputs.get(image.tensor) for image in self.manifest.dataset.images]
        return any(image is not None and image.dtype == object for image in images)

    def predict_batches(self, signature: str, batches: Iterable[Batch]) -> Iterator[Batch]:
        """Yields each batch's outputs, with its keys."""
        for batch in batches:
            yield Batch(self.predict(signature, batch.tensors), batch.keys)

    def predict(self, signature: str, inputs: Tensors) -> Tensors:
        """Runs a signature on any number of rows. Strings come back as `str`."""
        if signature in GIVE_ROWS and (why := self.manifest.dataset.why_no_rows):
            raise InputError(why)
        encoded = self.has_encoded_images(inputs)
        request = partial(self._requester(), bytes_twin(signature) if encoded else signature)
        parts = split_rows(inputs, self.rows_per_request)
        try:
            if len(parts) == 1:
                outputs = request(parts[0])
            else:  # Most of a model's operations use one core, so requests run side by side.
                with ThreadPoolExecutor(CONCURRENT_REQUESTS) as threads:
                    outputs = concatenate(list(threads.map(request, parts)))
        except ServingError as error:
            if error.code == StatusCode.FAILED_PRECONDITION and "signature" in error.message:
                raise InputError(
                    f"Version {self.number} of {self.name!r} has no `{signature}`. Train a model "
                    "that has: `--goal generate` samples, and docs/models.md lists the rest."
                ) from error
            if error.code == StatusCode.INVALID_ARGUMENT:
                raise InputError(f"The model refused these rows: {error}") from error
            raise
        files = {image.tensor for image in self.manifest.dataset.images}  # `impute` passes them on.
        return {name: cells if name in files else decoded(cells) for name, cells in outputs.items()}


def check_can_impute(manifest: Manifest) -> None:
    """Raises an `InputError` unless the model has the `impute` signature."""
    if not manifest.dataset.is_table:
        raise InputError(
            "`impute` fills the numbers and categories of a table, and this model's data has none. "
            "`reconstruct` gives whole rows of any kind."
        )
    if not manifest.can_impute:
        raise InputError("This model is from before diabolo had `impute`. Train it again.")


def inspected_picture(manifest: Manifest) -> Feature:
    """The feature that the `score` signature's `map` is of. Without one, an `InputError`."""
    if picture := manifest.dataset.inspected:
        return picture
    raise InputError(
        "This model has no maps, as it does not score the patches of a picture. Train one on "
        "pictures alone, with --goal detect --pictures patches."
    )


def seed_batches(count: int, seed: int) -> Iterator[Batch]:
    """The inputs of `sample`. A longer draw begins with a shorter one's samples."""
    if count < 1 or seed < 0:
        raise InputError(f"Sampling needs n >= 1 and seed >= 0, not n = {count}, seed = {seed}.")
    generator = np.random.default_rng(seed)
    for start in range(0, count, SAMPLES_PER_BATCH):
        size = min(SAMPLES_PER_BATCH, count - start)
        yield Batch({"seed": generator.integers(2**63, size=size, dtype=np.int64)})


def decoded(array: np.ndarray) -> np.ndarray:
    """A model's output, with its strings as `str`."""
    if array.dtype != object:
        return array
    return np.array(list(map(bytes.decode, array.flat)), object).reshape(array.shape)

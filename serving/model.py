"""The methods of a model, written once for one in this process and for one on a server."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from .. import readers
from ..readers.batch import Batch
from ..readers.limits import max_steps
from ..readers.writing.restoring import keyed
from ..schemas.dataset import LENGTH
from ..schemas.errors import InputError
from ..schemas.manifest import Manifest
from ..schemas.serving_options import MonitorOptions
from ..schemas.signatures import DECODE, ENCODE, FUTURE, HASH, RECONSTRUCT, SAMPLE, SCORE
from .model_version import ModelVersion, inspected_picture, seed_batches
from .monitoring.answers import answer_all
from .reasons import scored_batches
from .tensors import concatenate
from .threshold import Threshold

if TYPE_CHECKING:
    from pandas import DataFrame

T = TypeVar("T")


class Model(AbstractContextManager["Model"], ABC):
    """A pushed model. `load` gives one that runs in this process, and `Client` one on a server.

    The methods take `data` as a DataFrame, an array, a dict of arrays, or the path of files. Its
    values are raw, as in the training data. A result has one row for each row, sequence or window
    of the data, in order, and all of one call's rows come from one version of the model.

    Bad data raises an `InputError` that names the column. Columns that are distributed unlike the
    training data give a `DriftWarning`. Leaving a `with` block closes the model.

    Example:
        with diabolo.serving.load("diabolo-workspace") as model:
            codes = model.encode(table)
            anomalies = table[model.score(table)["is_anomaly"]]
    """

    @abstractmethod
    def with_version(self, job: Callable[[ModelVersion], T]) -> T:
        """Calls `job` with one version of the model, and returns its result.

        If a server withdraws that version meanwhile, `job` is called again with the new one.
        """

    @abstractmethod
    def close(self) -> None:
        """Frees the model's memory, or its connection."""

    @property
    def manifest(self) -> Manifest:
        """The model's description: its features, goal, code size, bits and digest."""
        return self.with_version(lambda version: version.manifest)

    @property
    def version(self) -> int:
        """The number of the version that answers."""
        return self.with_version(lambda version: version.number)

    def encode(self, data: Any) -> np.ndarray:
        """Gives each row's code.

        Args:
            data: A DataFrame, an array, a dict of arrays, or a path.

        Returns:
            A float32 array of shape `[rows, code_size]`.
        """
        return self._predict(ENCODE, lambda version: version.batches(data))[0].tensors["code"]

    def hash(self, data: Any) -> np.ndarray:
        """Gives each row's binary hash. Similar rows differ in few bits.

        Args:
            data: A DataFrame, an array, a dict of arrays, or a path.

        Returns:
            A uint8 array of shape `[rows, ceil(bits / 8)]`, packed as Faiss packs bits.
        """
        return self._predict(HASH, lambda version: version.batches(data))[0].tensors["hash"]

    def score(
        self, data: Any, *, false_alarm_rate: float | None = None, top: int | None = None
    ) -> DataFrame:
        """Says how anomalous each row is, and why.

        Args:
            data: A DataFrame, an array, a dict of arrays, or a path.
            false_alarm_rate: The share of normal rows to flag, in place of the model's own.
            top: Flag this many rows instead, those with the highest scores.

        Returns:
            A DataFrame with the id column if there is one, `score` (higher is more anomalous),
            `p_value`, `is_anomaly`, and `reason_1` to `reason_3`, which name the features with
            the largest errors. For a table, `actual_1`, `expected_1` and so on give each one's
            value, and the value that the model expects from the rest of the row. `note` names an
            unseen category. The result keeps the index of a DataFrame that it answers row by row.
            A monitor answers each point, with its entity, its time and the expected values.
        """
        from pandas import DataFrame

        threshold = Threshold(false_alarm_rate, top)

        def scored(version: ModelVersion) -> Iterable[Batch]:
            if version.manifest.monitoring:
                return answer_all(version, data, MonitorOptions())
            return scored_batches(version, version.batches(data))

        outputs, manifest = self._joined(scored)
        [outputs] = threshold.applied([outputs])
        scores = DataFrame(keyed(outputs.keys, outputs.tensors))
        return _indexed_like(data, scores, manifest, is_score=True)

    def maps(self, data: Any) -> np.ndarray:
        """Says where each picture is faulty, for a model that scores patches.

        Args:
            data: An array, a DataFrame, a dict of arrays, or a path.

        Returns:
            A float32 array of shape `[pictures, rows, columns]`. Each is a grid over the whole
            picture, of how many standard deviations stranger than usual each patch is.
        """
        inspected_picture(self.manifest)
        return self._predict(SCORE, lambda version: version.batches(data))[0].tensors["map"]

    def events(
        self, data: Any, *, false_events: float | None = None, settle: str | int | None = None
    ) -> DataFrame:
        """Merges a monitor's alarms into events.

        Args:
            data: A DataFrame, a dict of arrays, or a path, with a row for each point.
            false_events: The events that 10,000 normal points may raise, if not the model's own.
            settle: How long a new level lasts before it is normal, if not the model's own.

        Returns:
            A DataFrame with the entity, the times `start`, `end` and `peak`, and the `score`,
            `reason_1` to `reason_3` and `note` at that peak.
        """
        from pandas import DataFrame

        from .monitoring.events import find_events

        options = MonitorOptions(false_events, settle)
        return DataFrame(self.with_version(lambda version: find_events(version, data, options)))

    def reconstruct(self, data: Any) -> DataFrame | np.ndarray:
        """Encodes each row and decodes it again.

        Args:
            data: A DataFrame, an array, a dict of arrays, or a path.

        Returns:
            The rows in the training data's units: an array of shape `[rows, ...]` if the model
            was trained on arrays or images, and else a DataFrame with the features' columns.
        """
        outputs, manifest = self._predict(RECONSTRUCT, lambda version: version.batches(data))
        return _indexed_like(data, _restore(outputs, manifest), manifest)

    def impute(self, data: Any) -> DataFrame | np.ndarray:
        """Fills the missing numbers, dates and categories of a table with likely values.

        Args:
            data: A DataFrame, an array, a dict of arrays, or a path. It is not changed.

        Returns:
            An array for an array, and else a DataFrame. Every other cell and column is as it was,
            and a DataFrame keeps its index and its dtypes.
        """
        from .imputation import impute

        return self.with_version(lambda version: impute(version, data))

    def future(self, data: Any) -> DataFrame | np.ndarray:
        """Predicts the steps that follow each sequence, if the model was trained to.

        Args:
            data: The sequences, as a DataFrame, an array, a dict of arrays, or a path.

        Returns:
            The predicted steps, in the form that `reconstruct` gives.
        """
        return _restore(*self._predict(FUTURE, lambda version: version.batches(data)))

    def decode(self, codes: Any, length: Any = None) -> DataFrame | np.ndarray:
        """Makes rows from their codes.

        Args:
            codes: Numbers of shape `[rows, code_size]`, such as `encode` gives.
            length: For a model of sequences, the steps to decode: one number for all, or an
                array of shape `[rows]`. By default, as many as the model was trained on.

        Returns:
            The rows, in the form that `reconstruct` gives.
        """
        return _restore(*self._predict(DECODE, lambda v: [_code_batch(codes, length, v.manifest)]))

    def sample(self, n: int, seed: int = 0) -> DataFrame | np.ndarray:
        """Draws new rows, from a model that generates.

        Args:
            n: How many rows to draw.
            seed: A seed always gives the same rows, and a larger `n` only adds to them.

        Returns:
            The rows, in the form that `reconstruct` gives.
        """
        return _restore(*self._predict(SAMPLE, lambda _: seed_batches(n, seed)))

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _predict(
        self, signature: str, inputs: Callable[[ModelVersion], Iterable[Batch]]
    ) -> tuple[Batch, Manifest]:
        return self._joined(lambda version: version.predict_batches(signature, inputs(version)))

    def _joined(self, outputs: Callable[[ModelVersion], Iterable[Batch]]) -> tuple[Batch, Manifest]:
        """All the outputs as one batch, and the manifest of the version that gave them."""

        def job(version: ModelVersion) -> tuple[Batch, Manifest]:
            batches = list(outputs(version))
            if not batches:
                raise InputError("The data has no rows.")
            tensors = concatenate([batch.tensors for batch in batches])
            return Batch(tensors, concatenate([batch.keys for batch in batches])), version.manifest

        return self.with_version(job)


def _restore(outputs: Batch, manifest: Manifest) -> Any:
    return readers.restore(outputs.tensors, manifest.dataset)


def _indexed_like(data: Any, result: Any, manifest: Manifest, is_score: bool = False) -> Any:
    """A table that answers a DataFrame row by row keeps its labels, so that the two line up."""
    both_tables = hasattr(data, "columns") and hasattr(result, "iloc")
    is_by_row = not manifest.dataset.sequence or (is_score and manifest.monitoring)
    if both_tables and len(data) == len(result) and is_by_row:
        result.index = data.index
        result = result.rename(columns={str(label): label for label in data.columns})
    return result


def _code_batch(codes: Any, length: Any, manifest: Manifest) -> Batch:
    """The checked inputs of `decode`."""
    size = manifest.model.code_size
    try:
        codes = np.asarray(codes["code"] if isinstance(codes, dict) else codes, np.float32)
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"Codes must be numbers, [rows, {size}]: {error}") from error
    if codes.ndim != 2 or codes.shape[1] != size:
        raise InputError(f"Codes must have the shape [rows, {size}], not {list(codes.shape)}.")
    if not (sequence := manifest.dataset.sequence):
        return Batch({"code": codes})
    limit = max_steps(sequence)
    lengths = np.asarray(sequence.shape[0] if length is None else length, np.int64)
    if lengths.shape not in ((), (len(codes),)) or np.any((lengths < 0) | (lengths > limit)):
        raise InputError(f"`length` must be one number, or one for each code, from 0 to {limit}.")
    return Batch({"code": codes, LENGTH: np.full(len(codes), lengths)})

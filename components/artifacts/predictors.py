"""Runs the SavedModel of a Model artifact or a pushed version, as the gate's measures need it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from ...schemas import signatures
from ...serving.saved_model import SavedModel
from ...storage.locations import downloaded
from ..features.layout import Layout
from .exported_model import read_exported_layout

ROWS_PER_CALL = 2048


class SavedModelPredictor:
    """A SavedModel, run as TF Serving would run it, in its own transformed units."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        with downloaded(folder) as local:
            self.model = SavedModel(local)

    @cached_property
    def layout(self) -> Layout:
        return read_exported_layout(self.folder)

    def transform(self, tensors: dict[str, np.ndarray]) -> np.ndarray:
        """Raw tensors to transformed rows, [rows, width]."""
        return self.model.predict(signatures.TRANSFORM, tensors)["x"]

    def predict(self, x: np.ndarray) -> dict[str, np.ndarray]:
        """Each transformed row's code, reconstruction, hash, score and the score's details."""
        return self._predict(signatures.ANSWER_TRANSFORMED, "x", x.astype(np.float32))

    def inspect(self, tensors: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        """The score and the map of each raw picture, for a model that scores its patches."""
        names = self.model.signature(signatures.INSPECT_STORED).input_dtypes
        return self.model.predict(signatures.INSPECT_STORED, {n: tensors[n] for n in names})

    @property
    def can_impute(self) -> bool:
        """Whether `impute` works, as it does for a model of the cells."""
        return signatures.IMPUTE_TRANSFORMED in self.model.signatures

    def impute(self, x: np.ndarray) -> np.ndarray:
        """The transformed rows, with their holes filled."""
        return self._predict(signatures.IMPUTE_TRANSFORMED, "x", x.astype(np.float32))["x"]

    @property
    def can_search(self) -> bool:
        """Whether `search` works, as it does under the goals that report neighbours."""
        return signatures.SEARCH_TRANSFORMED in self.model.signatures

    def search(self, x: np.ndarray) -> dict[str, np.ndarray]:
        """Each transformed row's hash, code and point, and the point that its code decodes to."""
        outputs = self._predict(signatures.SEARCH_TRANSFORMED, "x", x.astype(np.float32))
        decoded = self._predict(signatures.DECODE_POINT, "code", outputs["code"])
        return outputs | {"decoded": decoded["point"]}

    def sample(self, seeds: np.ndarray) -> np.ndarray:
        """One generated row for each seed, [seeds, width]."""
        return self._predict(signatures.SAMPLE_TRANSFORMED, "seed", seeds.astype(np.int64))["x"]

    def _predict(self, signature: str, name: str, rows: np.ndarray) -> dict[str, np.ndarray]:
        parts = np.split(rows, range(ROWS_PER_CALL, len(rows), ROWS_PER_CALL))
        replies = [self.model.predict(signature, {name: part}) for part in parts]
        return {key: np.concatenate([reply[key] for reply in replies]) for key in replies[0]}


@dataclass(frozen=True)
class ConvertingPredictor:
    """Wraps a model so that it takes and gives rows in the units of `layout`, not in its own."""

    exported: SavedModelPredictor
    layout: Layout

    def predict(self, x: np.ndarray) -> dict[str, np.ndarray]:
        """As the wrapped model's, with `x` and the reconstruction in the units of `layout`."""
        own = self.exported.layout
        outputs = self.exported.predict(own.convert(x, self.layout))
        return outputs | {"reconstruction": self._from_own(outputs["reconstruction"])}

    def reconstruct(self, tensors: dict[str, np.ndarray]) -> np.ndarray:
        """Reconstructs raw rows, which may hold inputs that `layout` leaves out."""
        outputs = self.exported.predict(self.exported.transform(tensors))
        return self._from_own(outputs["reconstruction"])

    def impute(self, x: np.ndarray) -> np.ndarray:
        """The rows, with their holes filled."""
        return self._from_own(self.exported.impute(self.exported.layout.convert(x, self.layout)))

    def sample(self, seeds: np.ndarray) -> np.ndarray:
        """One generated row for each seed."""
        return self._from_own(self.exported.sample(seeds))

    def _from_own(self, x: np.ndarray) -> np.ndarray:
        """A number that the model does not have is given its mean."""
        own = set(self.exported.layout.columns)
        is_known = [column in own for column in self.layout.columns]
        converted = self.layout.convert(x, self.exported.layout)
        return np.where(is_known, converted, np.nan_to_num(converted))

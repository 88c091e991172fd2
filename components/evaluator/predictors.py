"""Exported models as the gate's measures take them."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from ...schemas import signatures
from ...schemas.results.units import UNITS_FILE, Units
from ...serving.saved_model import SavedModel
from ...storage.locations import downloaded
from ...storage.versions import read_manifest
from ..artifacts import files
from ..features.layout import Layout

ROWS_PER_CALL = 2048


class Exported:
    """A SavedModel, run as TF Serving would run it, in its own transformed units."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        with downloaded(folder) as local:
            self.model = SavedModel(local)

    @cached_property
    def layout(self) -> Layout:
        units = files.read_json(Units, str(self.folder / UNITS_FILE))
        return Layout(read_manifest(self.folder).dataset, units)

    def transform(self, tensors: dict[str, np.ndarray]) -> np.ndarray:
        return self.model.predict(signatures.TRANSFORM, tensors)["x"]

    def answer(self, x: np.ndarray) -> dict[str, np.ndarray]:
        return self._predict(signatures.ANSWER_TRANSFORMED, "x", x.astype(np.float32))

    def sample(self, seeds: np.ndarray) -> np.ndarray:
        return self._predict(signatures.SAMPLE_TRANSFORMED, "seed", seeds.astype(np.int64))["x"]

    def _predict(self, signature: str, name: str, rows: np.ndarray) -> dict[str, np.ndarray]:
        parts = np.split(rows, range(ROWS_PER_CALL, len(rows), ROWS_PER_CALL))
        replies = [self.model.predict(signature, {name: part}) for part in parts]
        return {key: np.concatenate([reply[key] for reply in replies]) for key in replies[0]}


@dataclass(frozen=True)
class InOtherUnits:
    """A model that takes and gives rows in the units of `layout`, not its own."""

    exported: Exported
    layout: Layout

    def answer(self, x: np.ndarray) -> dict[str, np.ndarray]:
        own = self.exported.layout
        answer = self.exported.answer(own.convert(x, self.layout))
        return answer | {"reconstruction": self._from_own(answer["reconstruction"])}

    def reconstruct(self, tensors: dict[str, np.ndarray]) -> np.ndarray:
        """From raw rows, which may hold inputs that `layout` leaves out."""
        answer = self.exported.answer(self.exported.transform(tensors))
        return self._from_own(answer["reconstruction"])

    def sample(self, seeds: np.ndarray) -> np.ndarray:
        return self._from_own(self.exported.sample(seeds))

    def _from_own(self, x: np.ndarray) -> np.ndarray:
        """A number that the model does not have is given its mean."""
        own = set(self.exported.layout.columns)
        is_known = [column in own for column in self.layout.columns]
        moved = self.layout.convert(x, self.exported.layout)
        return np.where(is_known, moved, np.nan_to_num(moved))

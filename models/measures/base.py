"""What a measure is, and what it is given."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from ...schemas.blocks import Block
from ...schemas.model_options import ModelOptions
from ..rows import Rows
from .recall import SearchTask


class Predictor(Protocol):
    """Anything that the gate can measure. It takes and gives transformed rows."""

    def predict(self, x: np.ndarray) -> Mapping[str, np.ndarray]:
        """Each row's `code`, `reconstruction`, `hash` (packed uint8) and `score`."""
        ...

    def impute(self, x: np.ndarray) -> np.ndarray:
        """The rows, with their missing numbers and categories filled."""
        ...

    def sample(self, seeds: np.ndarray) -> np.ndarray:
        """One new row for each int64 seed."""
        ...


class Sample(NamedTuple):
    """Rows that the predictor was not fitted on, laid out as a `Chunk`'s are."""

    x: np.ndarray
    labels: np.ndarray
    blocks: Sequence[Block]
    options: ModelOptions
    search: SearchTask | None = None
    """The true neighbours of `x` among training rows too, for a measure that `searches`."""


@dataclass(frozen=True)
class Measure:
    """A loss for each test row, with what a verdict must say about it."""

    title: str
    losses: Callable[[Predictor, Sample], np.ndarray]
    max_rows: int | None
    """How many rows it can use. None means all, in as many calls as need be."""
    shortfall: bool = False
    """The mean loss is one minus a figure of merit, such as ROC-AUC, which the title names."""
    baseline: str = "PCA"
    """What PCA's side of the gate really is, for this measure."""
    searches: bool = False
    """It wants the sample's `search`. Without one, rows seek their neighbours among themselves."""
    ranks_by_distance: bool = False
    """The gate's baseline is the better of PCA's error and the Mahalanobis distance."""
    follows_time: bool = False
    """The gate takes it on the latest points of each series, and not on rows one by one."""
    basis: Callable[[Sample], str] = lambda sample: ""
    """Says what the figure rests on, where that depends on the rows or the settings."""

    def __call__(self, predictor: Predictor, sample: Sample) -> np.ndarray:
        """Non-negative losses, lower for a better predictor, and in the same order for each.

        An answer that is not finite gives a loss that is not finite.
        """
        with np.errstate(invalid="ignore", over="ignore"):
            return self.losses(predictor, sample).astype(np.float64)

    def with_search(self, sample: Sample, training: Rows) -> Sample:
        """The sample, with its neighbours among the training rows if this measure wants them."""
        if not self.searches:
            return sample
        return sample._replace(search=SearchTask.among(sample.x, training))

    def scale(self, mean_loss: float) -> float:
        """What "worse by 10 %" is a share of: ROC-AUC 0.998 is not twice as bad as 0.999."""
        return 1 - mean_loss if self.shortfall else mean_loss


def if_finite(answer: np.ndarray, losses: np.ndarray) -> np.ndarray:
    """For losses made from ranks, which would hide an answer that is not finite."""
    return losses if np.isfinite(answer).all() else np.full(len(losses), np.nan)

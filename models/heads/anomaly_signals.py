"""The signals that a row is anomalous, each with the columns that caused it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from keras import ops

from ...schemas.blocks import Block
from ...schemas.goals import GOALS
from ...schemas.model_options import ModelOptions
from ..baselines.distances import LinearDistance
from ..core.batches import in_batches
from ..core.clusters import MAX_CLUSTERS, MIN_CLUSTER_SIZE
from ..core.tensors import BuiltLayer
from .centres import Centres, Whitening
from .denoiser import Denoiser

DETECTOR_CENTRES, DETECTOR_CLUSTER_SIZE = 512, 5
RIDGE, NOISY_RIDGE = 0.5, 10
"""The second is for pixels, steps and words, whose many minor directions are mostly noise."""
CLEAN_LEVELS, LEVELS = (0.8, 1.6), (0.8, 1.6, 2.4)
"""Of the denoiser's noise. The highest blurs away the anomalies that it was trained on."""
RANGE = 4
MIN_ERROR = 1e-2
"""Keeps the rounding errors of a perfect reconstruction from being magnified."""


def is_table(blocks: Sequence[Block]) -> bool:
    """Whether a row holds only numbers and categories."""
    return all(block.is_numbers or block.is_category for block in blocks)


def range_scales(x: np.ndarray, blocks: Sequence[Block]) -> np.ndarray:
    """Factors [width] that give all numbers of `x` one range, so that no long tail outweighs the
    rest. They double a category, so that a value which training never saw stands out."""
    scales = np.repeat([1.0 + block.is_category for block in blocks], [b.width for b in blocks])
    numbers = blocks[0].width if blocks[0].is_numbers else 0
    # Only a constant column has a range under 2, since the others have a spread of 1.
    scales[:numbers] = RANGE / np.ptp(x[:, :numbers], axis=0).clip(2)
    return scales.astype(np.float32)


class Reconstructed(NamedTuple):
    """Rows [n, width], with what the run's autoencoders make of them."""

    complete: Any
    """The row, with each missing cell as the autoencoder fills it."""
    residual: Any
    observed: Any
    member_errors: Any
    """[n, members] for an ensemble, standardised, and else [n, 0]."""
    surprise: Any
    """Each cell's, in nats, if there is a masked autoencoder, and else [n, 0]."""

    def take(self, rows: Any) -> "Reconstructed":
        """Those of NumPy rows that an index or a mask selects."""
        return Reconstructed(*(part[rows] for part in self))


class Signal(NamedTuple):
    """One measure of how anomalous each row is."""

    size: Any
    """[n], and never negative."""
    causes: Any
    """[n, width], in proportion to each column's part in it."""

    @classmethod
    def length_of(cls, offsets: Any, rows: Reconstructed) -> "Signal":
        """The length of each of `offsets` [n, width], over the observed cells."""
        squares = ops.where(rows.observed, ops.square(offsets), 0)
        return cls(ops.sqrt(ops.sum(squares, axis=1)), squares)


class ReconstructionError(BuiltLayer):
    """The autoencoder's error, with each column scaled by its error on `training`."""

    def __init__(self, training: Reconstructed) -> None:
        super().__init__()
        errors = np.square(training.residual).mean(axis=0)
        self.gains = self.add_constant((errors + max(errors.mean(), MIN_ERROR)) ** -0.5)

    def call(self, rows: Reconstructed) -> dict[str, Signal]:
        error = Signal.length_of(rows.residual * self.gains, rows)
        if members := rows.member_errors.shape[1]:
            # RandNet's score (Chen et al. 2017), bent to be positive and to grow as a length does.
            middle = ops.sort(rows.member_errors, axis=1)[:, (members - 1) // 2 : members // 2 + 1]
            error = Signal(ops.sqrt(ops.softplus(ops.mean(middle, axis=1))), error.causes)
        return {"error": error}


class Distances(BuiltLayer):
    """How far a row is from the nearest cluster centre, and from what a denoiser makes of it.

    The denoiser, small clusters and scaling by range are for a goal that scores thoroughly.
    """

    def __init__(
        self, training: Reconstructed, blocks: Sequence[Block], options: ModelOptions
    ) -> None:
        super().__init__()
        x, thorough = training.complete, GOALS[options.goal].scores_thoroughly
        self.levels = CLEAN_LEVELS if options.clean else LEVELS
        scales = range_scales(x, blocks) if thorough else np.ones(1, np.float32)
        x, self.scales, self.denoiser = x * scales, self.add_constant(scales), None
        if thorough:
            ridge = RIDGE if is_table(blocks) else NOISY_RIDGE
            self.centres = Centres(x, DETECTOR_CENTRES, DETECTOR_CLUSTER_SIZE, ridge)
            centre, offset, _ = in_batches(self.centres, x, training.observed)
            self.denoiser = Denoiser(centre + offset, options.seed)
        else:
            self.centres = Centres(x, MAX_CLUSTERS, MIN_CLUSTER_SIZE, RIDGE)

    def call(self, rows: Reconstructed) -> dict[str, Signal]:
        centre, offset, isolation = self.centres(rows.complete * self.scales, rows.observed)
        length, causes = Signal.length_of(offset, rows)
        signals = {"centre": Signal(ops.sqrt(ops.square(length) + isolation), causes)}
        if self.denoiser is not None:
            residuals = self.denoiser.residuals(centre + offset, self.levels)
            by_level = zip(*(Signal.length_of(each, rows) for each in residuals), strict=True)
            signals["denoiser"] = Signal(*(ops.mean(ops.stack(part), axis=0) for part in by_level))
        return signals


class WrongCell(BuiltLayer):
    """The evidence that one of the row's cells is wrong, whichever it is."""

    def call(self, rows: Reconstructed) -> dict[str, Signal]:
        is_cell = rows.surprise > 0
        count = ops.maximum(ops.sum(ops.cast(is_cell, "float32"), axis=1), 1)
        total = ops.logsumexp(ops.where(is_cell, rows.surprise, -1e4), axis=1)
        return {"cell": Signal(ops.relu(total - ops.log(count)), ops.square(rows.surprise))}


class BaselineDistance(BuiltLayer):
    """One of the gate's baselines, for a model that falls back to it."""

    def __init__(self, distance: LinearDistance) -> None:
        super().__init__()
        self.mean, self.whitening = self.add_constant(distance.pca.mean), Whitening(distance)

    def call(self, rows: Reconstructed) -> dict[str, Signal]:
        offsets = ops.where(rows.observed, rows.complete - self.mean, 0)
        return {"baseline": Signal.length_of(self.whitening(offsets), rows)}

"""The signals that a row is anomalous, each with the columns that caused it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import keras
import numpy as np
from keras import ops

from ...schemas.blocks import Block
from ..baselines.distances import LinearDistance
from ..core.clusters import MAX_CLUSTERS, MIN_CLUSTER_SIZE
from .centres import Centres, Whitening
from .denoiser import Denoiser
from .fitted_layer import FittedLayer, in_batches
from .quantile_scaler import QuantileScaler

DETECTOR_CENTRES, DETECTOR_CLUSTER_SIZE = 512, 5
MIN_ERROR = 1e-2
"""Keeps the rounding errors of a perfect reconstruction from being magnified."""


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


class ReconstructionError(FittedLayer):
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


class Distances(FittedLayer):
    """How far a row is from the nearest cluster centre, and from what a denoiser makes of it.

    Only a `thorough` one has the denoiser, many small clusters, and numbers scaled by rank.
    """

    def __init__(
        self, training: Reconstructed, blocks: Sequence[Block], thorough: bool, seed: int
    ) -> None:
        super().__init__()
        x = training.complete
        self.scaler = QuantileScaler(x, blocks) if thorough else keras.layers.Identity()
        x, self.denoiser = in_batches(self.scaler, x), None
        if thorough:
            self.centres = Centres(x, DETECTOR_CENTRES, DETECTOR_CLUSTER_SIZE)
            self.denoiser = Denoiser(np.add(*in_batches(self.centres, x, training.observed)), seed)
        else:
            self.centres = Centres(x, MAX_CLUSTERS, MIN_CLUSTER_SIZE)

    def call(self, rows: Reconstructed) -> dict[str, Signal]:
        centre, offset = self.centres(self.scaler(rows.complete), rows.observed)
        signals = {"centre": Signal.length_of(offset, rows)}
        if self.denoiser is not None:
            levels = [Signal.length_of(each, rows) for each in self.denoiser(centre + offset)]
            signals |= {f"denoiser {number}": level for number, level in enumerate(levels)}
        return signals


class WrongCell(FittedLayer):
    """The evidence that one of the row's cells is wrong, whichever it is."""

    def call(self, rows: Reconstructed) -> dict[str, Signal]:
        total = ops.logsumexp(ops.where(rows.surprise > 0, rows.surprise, -1e4), axis=1)
        return {"cell": Signal(ops.relu(total), ops.square(rows.surprise))}


class BaselineDistance(FittedLayer):
    """One of the gate's baselines, for a model that falls back to it."""

    def __init__(self, distance: LinearDistance) -> None:
        super().__init__()
        self.mean, self.whitening = self.add_constant(distance.pca.mean), Whitening(distance)

    def call(self, rows: Reconstructed) -> dict[str, Signal]:
        offsets = ops.where(rows.observed, rows.complete - self.mean, 0)
        return {"baseline": Signal.length_of(self.whitening(offsets), rows)}

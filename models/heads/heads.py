"""A trained autoencoder, with all that is fitted after it."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from keras import ops

from ...schemas.blocks import Block
from ...schemas.goals import GOALS
from ...schemas.model_options import ModelOptions
from ...schemas.results.model_summary import ModelSummary
from ..autoencoder import Autoencoder
from ..backends import backend
from ..baselines.distances import LinearDistance
from ..baselines.regression import Regression
from ..cells import MaskedAutoencoder
from ..core.batches import in_batches
from ..core.teacher import Teacher, can_be_aligned
from ..core.tensors import BuiltLayer
from ..rows import Rows
from .alignment import Alignment
from .anomaly_signals import Reconstructed
from .hasher import Hasher, fit_hasher
from .scorer import Scorer
from .search_space import SearchSpace

MAX_CELLS = 2**24
"""Bounds the memory and time of fitting, however wide the rows."""
ROUNDING = 1e-4
MAX_MAGNITUDE = 1e6
"""Larger values are as strange as this one, and their squares could overflow."""


class Heads(BuiltLayer):
    """Its methods take transformed rows, and answer each row whatever the rest of its batch."""

    def __init__(
        self,
        autoencoder: Autoencoder,
        hasher: Hasher,
        scorer: Scorer,
        search_space: SearchSpace,
        alignment: Alignment | None = None,
        cells: MaskedAutoencoder | Regression | None = None,
    ) -> None:
        super().__init__()
        self.autoencoder = autoencoder
        self.hasher = hasher
        self.scorer = scorer
        self.search_space = search_space
        self.alignment = alignment
        self.cells = cells
        self.masked = cells if isinstance(cells, MaskedAutoencoder) else None

    @property
    def sampler(self) -> Autoencoder | MaskedAutoencoder | None:
        """The network that draws new rows, if either can."""
        networks = self.masked, self.autoencoder
        return next((one for one in networks if one is not None and one.can_sample), None)

    def impute(self, x: Any) -> Any:
        """The rows with their holes filled: by a model of the cells, or from the reconstruction."""
        if self.cells is not None:
            return self.cells.impute(x)
        return ops.where(ops.isnan(x), self.autoencoder.reconstruct(x), x)

    def served_code(self, code: Any) -> Any:
        """The code that users get for one of the autoencoder's."""
        return code if self.alignment is None else self.alignment(code)

    def own_code(self, served: Any) -> Any:
        return served if self.alignment is None else self.alignment.undo(served)

    def hash(self, x: Any) -> Any:
        """uint8 [n, ceil(bits / 8)]."""
        return self.hasher(self.autoencoder.encode(x))

    def query(self, x: Any) -> dict[str, Any]:
        """What a search needs of each row: its `hash`, `code` and `point` in the search space."""
        code = self.autoencoder.encode(x)
        point = self.search_space.query(x, code)
        return {"hash": self.hasher(code), "code": self.served_code(code), "point": point}

    def point(self, served: Any) -> Any:
        """The point of the search space that each served code decodes to."""
        return self.search_space.decoded(self.own_code(served))

    def score(self, x: Any) -> dict[str, Any]:
        """`score`, `p_value`, `is_anomaly` and `is_too_empty` [n], and `feature_error`.

        That is [n, features], and a row's feature errors add up to its score. So do the signals'
        parts, which are further outputs.
        """
        masked = self.masked if "cell" in self.scorer.importance else None
        return self.scorer(_reconstruct(self.autoencoder, masked, x))


def fit_heads(
    autoencoder: Autoencoder,
    summary: ModelSummary,
    options: ModelOptions,
    blocks: Sequence[Block],
    groups: np.ndarray,
    training: Rows,
    validation: Rows,
    predecessor: Teacher | None = None,
    baseline: LinearDistance | None = None,
    cells: MaskedAutoencoder | Regression | None = None,
    anomalies: np.ndarray | None = None,
) -> Heads:
    """`groups` gives the number of the feature that each column of a row belongs to.

    With a `baseline`, rows are scored by that distance alone, as the gate scored them.
    `cells` predicts a row's cells from its others, where the goal needs that.
    `anomalies` [n, width] are rows that are known to be such, and that are in neither split.
    """
    thorough = GOALS[options.goal].scores_thoroughly
    most = min(8192 if thorough else 4096, max(MAX_CELLS // len(groups), 256))
    x, held_out = training.sample(most).x, validation.sample(most).x
    codes, alignment = in_batches(autoencoder.encode, x), None
    hasher = fit_hasher(codes, summary.bits, options.seed)
    if predecessor is not None:
        # Where nothing has changed nothing is fitted again, so that every bit stays as it was.
        old = predecessor.predictor.predict(x)
        is_same = np.allclose(codes, old["code"], atol=ROUNDING)
        if can_be_aligned(autoencoder.recipe) and not is_same:
            alignment = Alignment(codes, old["code"])
        if predecessor.summary.bits == summary.bits and _differ(hasher(codes), old["hash"]):
            hasher = fit_hasher(codes, summary.bits, options.seed, old["hash"])
    masked = cells if thorough and isinstance(cells, MaskedAutoencoder) else None
    of_batch = partial(_reconstruct, autoencoder, masked)
    if masked is not None:  # Its pass for each cell is slow unless it is compiled.
        of_batch = backend.compiled(
            of_batch, [*autoencoder.variables, *masked.variables], xla=False
        )
    reconstruct = partial(in_batches, of_batch)
    splits = reconstruct(x), reconstruct(held_out)
    known = None if anomalies is None else reconstruct(anomalies[:most])
    scorer = Scorer(*splits, blocks, groups, options, known, baseline)
    return Heads(autoencoder, hasher, scorer, SearchSpace(autoencoder, x), alignment, cells)


def _differ(hashes: Any, others: np.ndarray) -> bool:
    """By more than the few bits that lie within rounding of a plane."""
    return bool(np.unpackbits(np.bitwise_xor(hashes, others)).mean() > ROUNDING)


def _reconstruct(
    autoencoder: Autoencoder, masked: MaskedAutoencoder | None, x: Any
) -> Reconstructed:
    observed = ops.logical_not(ops.isnan(x))
    x = ops.where(observed, ops.clip(x, -MAX_MAGNITUDE, MAX_MAGNITUDE), x)
    reconstruction = autoencoder.reconstruct(x)
    return Reconstructed(
        complete=ops.where(observed, x, ops.nan_to_num(reconstruction)),
        residual=ops.where(observed, x - reconstruction, 0),
        observed=observed,
        member_errors=autoencoder.member_errors(x),
        surprise=x[:, :0] if masked is None else masked.surprise(x),
    )

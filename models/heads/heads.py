"""A trained autoencoder, with all that is fitted after it."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from keras import ops

from ...schemas.blocks import Block
from ...schemas.model_options import ModelOptions
from ...schemas.model_summary import ModelSummary
from ..autoencoder import Autoencoder
from ..rows import Rows
from .evidence import Rebuilt
from .fitted import Fitted, in_batches
from .hasher import Hasher, fit_hasher
from .scorer import Scorer, fit_scorer

MOST_CELLS = 2**24
"""Bounds the memory and time of fitting, however wide the rows."""
FARTHEST = 1e6
"""Larger values are as strange as this one, and their squares could overflow."""


class Heads(Fitted):
    """Both methods take transformed rows, and answer each row whatever the rest of its batch."""

    def __init__(self, autoencoder: Autoencoder, hasher: Hasher, scorer: Scorer) -> None:
        super().__init__()
        self.autoencoder = autoencoder
        self.hasher = hasher
        self.scorer = scorer

    def hash(self, x: Any) -> Any:
        """uint8 [n, ceil(bits / 8)]."""
        return self.hasher(self.autoencoder.encode(x))

    def score(self, x: Any) -> dict[str, Any]:
        """`score`, `p_value` and `is_anomaly` [n], and `feature_error` [n, features].

        A row's feature errors add up to its score.
        """
        return self.scorer(_rebuild(self.autoencoder, x))


def fit_heads(
    autoencoder: Autoencoder,
    summary: ModelSummary,
    options: ModelOptions,
    blocks: Sequence[Block],
    groups: np.ndarray,
    training: Rows,
    validation: Rows,
) -> Heads:
    """`groups` gives the number of the feature that each column of a row belongs to."""
    most = min(8192 if options.goal == "detect" else 4096, max(MOST_CELLS // len(groups), 256))
    x, held_out = training.sample(most).x, validation.sample(most).x
    hasher = fit_hasher(in_batches(autoencoder.encode, x), summary.bits, options.seed)
    rebuild = partial(in_batches, partial(_rebuild, autoencoder))
    scorer = fit_scorer(rebuild(x), rebuild(held_out), blocks, groups, options)
    return Heads(autoencoder, hasher, scorer)


def _rebuild(autoencoder: Autoencoder, x: Any) -> Rebuilt:
    observed = ops.logical_not(ops.isnan(x))
    x = ops.where(observed, ops.clip(x, -FARTHEST, FARTHEST), x)
    reconstruction = autoencoder.reconstruct(x)
    return Rebuilt(
        complete=ops.where(observed, x, ops.nan_to_num(reconstruction)),
        residual=ops.where(observed, x - reconstruction, 0),
        observed=observed,
        member_errors=autoencoder.member_errors(x) if autoencoder.body.members > 1 else x[:, :0],
    )

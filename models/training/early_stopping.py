"""Which validation's weights to keep, and when to stop early."""

import math
from collections.abc import Callable

import numpy as np

from ...schemas.goals import GOALS
from ...schemas.model_options import ModelOptions
from ..autoencoder import Autoencoder
from ..likelihood import ImportanceSampler
from ..rows import Rows
from .checkpoint import Checkpoint
from .validation import Validation

MIN_PROGRESS = 0.3
"""A model with a penalty, such as sparsity, has that property only after this share of training."""
PATIENCE = 10
BOUND_ROWS = 1000
FEW_QUERIES = 300


class EarlyStopping:
    """Judges each validation. Make it before the first step, so that it measures the start."""

    def __init__(
        self,
        model: Autoencoder,
        options: ModelOptions,
        validation: Rows,
        training: Rows,
        may_keep_start: bool,
    ) -> None:
        self.losses = _validation_losses(model, options, validation, training)
        self._hashes = not model.penalties.keys().isdisjoint({"neighbours", "nca"})
        self._is_noisy = model.recipe.is_corrupted
        self._may_stop = options.epochs is None and not self._hashes
        self._min_progress = 0 if _wants_only_a_low_error(model) else MIN_PROGRESS
        # An untrained model is PCA, which lacks whatever a special code, loss or penalty is for.
        start_will_do = model.starts_fitted and (self._hashes or not self._min_progress)
        self.at_start = self.losses() if start_will_do and may_keep_start else None

    def keeps(self, losses: np.ndarray, fraction: float, best: float) -> bool:
        """Whether these validation losses [rows], at this share of training, are the new best."""
        if self._hashes:
            # Validation rows are too coarse to choose between checks: the last meets the start.
            start = self.at_start
            return fraction >= 1 and (start is None or _bits_win(losses, start, self._is_noisy))
        if self.at_start is None:
            return fraction >= self._min_progress and losses.mean() <= best
        return clearly_lower(losses, self.at_start) and losses.mean() <= best

    def has_stalled(self, checkpoint: Checkpoint, fraction: float) -> bool:
        """Validation has long been worse than at its best, which a falling rate will not mend."""
        recent = [
            check["validation"] for check in checkpoint.history[checkpoint.best_check :][-PATIENCE:]
        ]
        best = checkpoint.best_loss
        worse = len(recent) == PATIENCE and min(recent) > best + abs(best) / 10
        return worse and self._may_stop and fraction >= 0.5


def clearly_lower(losses: np.ndarray, than: np.ndarray) -> bool:
    """Whether paired losses [rows] are lower by 1.5 standard errors, and so not by mere luck."""
    gains = than - losses
    return gains.mean() > 1.5 * gains.std() / math.sqrt(len(gains))


def _bits_win(trained: np.ndarray, start: np.ndarray, is_noisy: bool) -> bool:
    """A tie goes to the trained bits only if rows enough, or noise, kept them from memorising."""
    if len(start) < FEW_QUERIES and not is_noisy:
        return clearly_lower(trained, start)
    return not clearly_lower(start, trained)


def _validation_losses(
    model: Autoencoder, options: ModelOptions, rows: Rows, training: Rows
) -> Callable[[], np.ndarray]:
    """Each validation row's loss. Samples tell checks apart far less surely than a likelihood."""
    if GOALS[options.goal].validates_by_likelihood and model.recipe.code.kind == "variational":
        importance, x = ImportanceSampler(model), rows.sample(BOUND_ROWS).x
        return lambda: -importance.log_weights(x, 1)[:, 0]
    return Validation(model, options, rows, training).losses


def _wants_only_a_low_error(model: Autoencoder) -> bool:
    recipe = model.recipe
    shaped = (
        recipe.code.activation != "linear" or recipe.is_sparse or model.body.asks_for_a_property
    )
    penalised = any(penalty.asks_for_a_property for penalty in model.penalties.values())
    return not (shaped or penalised or recipe.loss.kind == "hinge")

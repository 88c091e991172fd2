"""After training: the turns of the method of auxiliary coordinates, for a binary autoencoder.

Each turn searches for every row's best bits, and fits the decoder to them by least squares.
"""

import time

import numpy as np

from ..autoencoder import Autoencoder
from ..backends import backend
from ..bodies.additive import SEARCH_STEPS, BinaryAutoencoder
from ..core.batches import in_batches
from ..core.teacher import Teacher
from ..rows import Rows
from .early_stopping import EarlyStopping, clearly_lower

MAX_ROWS, MAX_CELLS = 30_000, 2**25
MIN_TURNS, MAX_TURNS = 3, 12
BUDGET = 3e11
"""Multiplications that the searches of all turns may take."""
MIN_PULL = 0.2
CHEAP_PULL = 0.8
"""Up to here, more pull costs the decoder little."""


def fit_bit_search(
    model: Autoencoder,
    training: Rows,
    early_stopping: EarlyStopping,
    deadline: float,
    predecessor: Teacher | None,
) -> dict[str, float]:
    """Returns the pull that it chose, as a finding. Any other model is left as it is.

    The search lowers the decoder's error at some cost to Hamming distances. So the pull is doubled
    after each turn that leaves the bits no better than ITQ's on the validation rows. A retrained
    model keeps the pull of its predecessor, and starts from that one's bits.
    """
    if not isinstance(model, BinaryAutoencoder):
        return {}
    x, bits = training.sample(min(MAX_ROWS, MAX_CELLS // model.width)).x, model.code.size
    turn_cost = len(x) * bits * (SEARCH_STEPS * bits + 3 * model.width)
    turns = int(np.clip(BUDGET // turn_cost, MIN_TURNS, MAX_TURNS))
    encode = backend.compiled(model.encode, model.variables, xla=False)

    given, itq = model.body.settings.pull, early_stopping.at_start
    kept = predecessor.summary.findings if predecessor else {}
    pull = kept.get("pull", MIN_PULL) if given is None else given
    model.fit_decoder(x, predecessor.codes(x) if predecessor else in_batches(encode, x))
    model.start_searching(x, pull)
    for _ in range(0 if predecessor else turns):
        model.fit_decoder(x, in_batches(encode, x))
        if given is None and itq is not None and _falls_short(early_stopping.losses(), itq, pull):
            pull *= 2
            model.pull.assign(pull)
        if time.monotonic() > deadline:
            break
    return {"pull": pull}


def _falls_short(losses: np.ndarray, itq: np.ndarray, pull: float) -> bool:
    if pull < CHEAP_PULL:
        return not clearly_lower(losses, itq)
    return losses.mean() > itq.mean()

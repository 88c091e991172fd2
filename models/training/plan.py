"""How long to train, on what batches and at what rate."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ...schemas.goals import GOALS
from ...schemas.model_options import ModelOptions
from ..autoencoder import Autoencoder
from ..backends import Devices

SCIPY_METHODS = {"lbfgs": "L-BFGS-B", "cg": "CG"}
SCIPY_STEPS = 30
SCIPY_BATCH = 4096
WORK = 2.2e12
"""Forward multiplications that a run may spend by default: about two minutes on two cores."""
WORK_PER_ROW = 30_000
"""Gathering a row and updating the weights, in the same units."""
XLA_STEPS = 1000
"""From here XLA's faster steps repay the time that it takes to compile them."""
MEMORY = 25
"""The epochs over which AdamW's decay forgets a weight, so that few rows get more of it."""
GRAPH_EPOCHS = 12
"""With more, an encoder learns the neighbour graph by heart and places new rows worse."""
SHIFT_EPOCHS = 50
"""From here convolutions begin to learn their images by heart."""
WARM_UP = 0.05
MOST_CHECKS = 30
ONE_CPU = Devices()


@dataclass(frozen=True)
class Plan:
    optimizer: str
    learning_rate: float
    decays: bool
    weight_decay: float
    """AdamW's own, which is no term of the objective."""
    batch_size: int
    steps: int
    checks: int
    """How many times to validate."""
    shift: int
    """The most pixels to move an image by."""
    xla: bool
    devices: Devices

    @classmethod
    def of(
        cls,
        options: ModelOptions,
        model: Autoencoder,
        rows: int,
        devices: Devices = ONE_CPU,
        effort: float = 1,
    ) -> "Plan":
        """`effort` multiplies the steps that are chosen here, as far as the budget allows.

        It weakens the decay as much, which would else hold the error where it was.
        """
        optimizer, work = options.optimizer.lower(), model.body.work() + WORK_PER_ROW
        by_scipy = optimizer in SCIPY_METHODS
        pace = model.body.pace(rows)
        usual = pace.batch_size or (SCIPY_BATCH if by_scipy else _batch_size(model, rows))
        rowwise = all(penalty.rowwise for penalty in model.penalties.values())
        batch_size = devices.batch_size(min(options.batch_size or usual, rows), rowwise)
        # Decay pulls the weights towards PCA where they start from it, and else towards nothing.
        patience = (
            1 if model.starts_fitted else 10 if "sigmoid" in model.recipe.body.activation else 2
        )
        per_epoch = math.ceil(rows / batch_size)
        if options.epochs:
            steps = options.epochs * per_epoch
        elif by_scipy:
            steps = SCIPY_STEPS
        elif pace.steps:
            steps = pace.steps
        else:
            wanted = np.clip(100 * per_epoch, 2500 * min(patience, 3), 30_000)
            if "neighbours" in model.penalties:
                wanted = np.clip(GRAPH_EPOCHS * per_epoch, 400, 30_000)
            steps = int(
                max(min(effort * wanted, _budget(options, model) / (work * batch_size)), 100)
            )
        rate = _learning_rate(optimizer, model, pace.learning_rate)
        return cls(
            optimizer=optimizer,
            learning_rate=options.learning_rate or rate,
            weight_decay=1 / (rate * per_epoch * MEMORY * patience * effort),
            decays=options.schedule == "decay",
            batch_size=batch_size,
            steps=steps,
            checks=min(MOST_CHECKS, steps, max(steps // per_epoch, steps // 100, 1)),
            shift=_shift(options, model, steps / per_epoch),
            xla=model.body.suits_xla and _repays_xla(model, steps, steps * batch_size * work),
            devices=devices,
        )

    def shortened(self, steps: int) -> "Plan":
        return replace(self, steps=max(min(steps, self.steps), 1))

    def rates(self, first: int, count: int) -> np.ndarray:
        """A straight line up to the learning rate, and another down to zero."""
        done = (first + np.arange(count) + 0.5) / self.steps
        shape = np.minimum(done / WARM_UP, (1 - done) / (1 - WARM_UP)).clip(0)
        return (self.learning_rate * (shape if self.decays else np.ones(count))).astype(np.float32)


def _budget(options: ModelOptions, model: Autoencoder) -> float:
    return WORK * (GOALS[options.goal].conv_budget if model.recipe.body.image == "conv" else 1)


def _batch_size(model: Autoencoder, rows: int) -> int:
    """Dense layers need a large batch to keep a CPU busy. Branches do not, and gain more steps."""
    if rows < 2000 or model.recipe.body.image == "conv":
        return 64
    return 128 if rows < 20_000 or model.recipe.body.branches else 256


def _repays_xla(model: Autoencoder, steps: int, work: int) -> bool:
    """Convolutions take longer to compile than dense layers, and gain less."""
    return steps >= XLA_STEPS or work > (3e11 if model.recipe.body.branches else 3e10)


def _shift(options: ModelOptions, model: Autoencoder, epochs: float) -> int:
    """Only by request where the model is to learn what is usual: to sample, hash or score by it."""
    if not any(block.kind == "image" for block in model.blocks):
        return 0
    if options.shift is not None:
        return options.shift
    is_wanted = GOALS[options.goal].augments_images and model.recipe.code.kind == "plain"
    return int(is_wanted and model.recipe.body.image == "conv" and epochs >= SHIFT_EPOCHS)


def _learning_rate(optimizer: str, model: Autoencoder, usual: float | None) -> float:
    """Wider layers move their outputs further at each step, so they take a lower rate."""
    widest = max([128, *(model.recipe.body.hidden or ())])
    # Larger images have more levels, through which the higher rate overshoots at first.
    small_images = model.recipe.body.image == "conv" and model.width <= 32 * 32 * 3
    narrow = 1e-2 if small_images else 5e-3
    rate = usual or narrow * math.sqrt(128 / widest)
    return rate * {"adagrad": 10, "adadelta": 200, "ftrl": 10, "lion": 0.2}.get(optimizer, 1)

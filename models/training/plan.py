"""How long to train, on what batches and at what rate."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ...schemas.goals import GOALS
from ...schemas.model_options import ModelOptions
from ..autoencoder import Autoencoder
from ..backends.device_info import ONE_CPU, Devices
from ..defaults import is_scaled_up

SCIPY_METHODS = {"lbfgs": "L-BFGS-B", "cg": "CG"}
SCIPY_STEPS = 30
SCIPY_BATCH = 4096
BUDGET = 2.2e12
"""Forward multiplications that a run may spend by default: about two minutes on two cores."""
ACCELERATED_BUDGET = 100
"""Multiplies the budget on a GPU or TPU."""
ACCELERATED_EFFORT = 3
"""The `effort` of a model that is scaled up."""
ACCELERATED_BATCH = 4
"""Multiplies its batch at most, and only while an epoch keeps `MIN_STEPS_PER_EPOCH`."""
MIN_STEPS_PER_EPOCH = 100
OVERHEAD_PER_ROW = 30_000
"""Gathering a row and updating the weights, in the same units."""
XLA_STEPS = 1000
"""From here XLA's faster steps repay the time that it takes to compile them."""
DECAY_EPOCHS = 25
"""The epochs over which AdamW's decay forgets a weight, so that few rows get more of it."""
GRAPH_EPOCHS = 12
"""With more, an encoder memorises the neighbour graph and places new rows worse."""
SHIFT_EPOCHS = 50
"""From here convolutions begin to memorise their images."""
WARM_UP = 0.05
MAX_CHECKS = 30
RATE_FACTORS = {"adagrad": 10, "adadelta": 200, "ftrl": 10, "lion": 0.2}
"""Each optimizer's default learning rate, as a multiple of Adam's."""


@dataclass(frozen=True)
class Plan:
    """The hyperparameters of one run, with nothing left to choose."""

    optimizer: str
    learning_rate: float
    decays: bool
    """The learning rate warms up and then falls to zero."""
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
        """Fills in what the settings left out, for a model that trains on `rows` rows.

        `effort` multiplies the default steps, as far as the budget allows. It divides the weight
        decay too, which would otherwise keep the longer run from lowering the error.
        """
        optimizer, cost = options.optimizer.lower(), model.body.multiplications() + OVERHEAD_PER_ROW
        by_scipy = optimizer in SCIPY_METHODS
        defaults, goal = model.body.training_defaults(rows), GOALS[options.goal]
        default = max(defaults.batch_size, SCIPY_BATCH) if by_scipy else defaults.batch_size
        # In a run of a set length, a larger batch would only mean fewer steps.
        has_graph = "neighbours" in model.penalties
        has_set_length = options.epochs or by_scipy or defaults.steps or has_graph
        if is_scaled_up(options, model.recipe, rows, devices) and not has_set_length:
            default, effort = _accelerated_batch(default, rows), effort * ACCELERATED_EFFORT
        rowwise = all(penalty.rowwise for penalty in model.penalties.values())
        batch_size = devices.batch_size(min(options.batch_size or default, rows), rowwise)
        # A model that does not start from PCA needs more steps, and a weaker weight decay.
        has_sigmoids = "sigmoid" in model.recipe.body.activation
        slowness = 1 if model.starts_fitted else 10 if has_sigmoids else 2
        per_epoch = math.ceil(rows / batch_size)
        if options.epochs:
            steps = options.epochs * per_epoch
        elif by_scipy:
            steps = SCIPY_STEPS
        elif defaults.steps:
            steps = defaults.steps
        else:
            wanted = np.clip(100 * per_epoch, 2500 * min(slowness, 3), goal.max_steps)
            if has_graph:
                wanted = np.clip(GRAPH_EPOCHS * per_epoch, 400, 30_000)
            budget = BUDGET * (goal.conv_budget if defaults.is_convolutional else 1)
            budget *= ACCELERATED_BUDGET if devices.is_accelerator else 1
            steps = int(max(min(effort * wanted, budget / (cost * batch_size)), 100))
        rate = defaults.learning_rate * RATE_FACTORS.get(optimizer, 1)
        repays_xla = steps >= XLA_STEPS or steps * batch_size * cost > defaults.xla_break_even
        memorises = defaults.is_convolutional and steps / per_epoch >= SHIFT_EPOCHS
        return cls(
            optimizer=optimizer,
            learning_rate=options.learning_rate or rate,
            weight_decay=1 / (rate * per_epoch * DECAY_EPOCHS * slowness * effort),
            decays=options.schedule == "decay",
            batch_size=batch_size,
            steps=steps,
            checks=min(MAX_CHECKS, steps, max(steps // per_epoch, steps // 100, 1)),
            shift=_shift(options, model, memorises),
            xla=model.body.suits_xla and repays_xla,
            devices=devices,
        )

    def shortened(self, steps: int) -> "Plan":
        """Returns the same plan with at most this many steps."""
        return replace(self, steps=max(min(steps, self.steps), 1))

    def rates(self, first: int, count: int) -> np.ndarray:
        """Returns the learning rates [count] from step `first`: linear warm-up, linear decay."""
        done = (first + np.arange(count) + 0.5) / self.steps
        shape = np.minimum(done / WARM_UP, (1 - done) / (1 - WARM_UP)).clip(0)
        return (self.learning_rate * (shape if self.decays else np.ones(count))).astype(np.float32)


def _accelerated_batch(default: int, rows: int) -> int:
    """A small batch leaves most of a GPU idle, and a large one leaves few rows too few steps."""
    fitting = 2 ** int(math.log2(max(rows / MIN_STEPS_PER_EPOCH, 1)))
    return min(max(fitting, default), ACCELERATED_BATCH * default)


def _shift(options: ModelOptions, model: Autoencoder, memorises: bool) -> int:
    """Shifts blur the data, so goals that learn its distribution get them only on request."""
    if not any(block.is_image for block in model.blocks):
        return 0
    if options.shift is not None:
        return options.shift
    is_wanted = GOALS[options.goal].augments_images and model.recipe.code.kind == "plain"
    return int(is_wanted and memorises)

"""Training the masked autoencoder, with the loop that trains every other network."""

import math
from collections.abc import Sequence

import numpy as np

from ...schemas.blocks import Block, cell_blocks
from ...schemas.goals import GOALS
from ...schemas.model_options import ModelOptions
from ..backends import backend
from ..core.batches import in_batches
from ..core.noise import Noise
from ..rows import Rows
from ..training.data.batch_sampler import BatchSampler
from ..training.plan import ONE_CPU, Plan
from ..training.run import TrainingRun
from .masked import MaskedAutoencoder

MAX_CELLS = 64
"""Scoring takes a pass for each cell, and so its time grows with the square of their count."""
MAX_VALUES = 2**22
"""Of the rows from which the bins are found."""
VALIDATION_ROWS = 2048
BATCH_SIZE = 512
LEARNING_RATE = 0.016
WEIGHT_DECAY = 0.15
EPOCHS = 100
STEPS = (200, 500)
BUDGET = 5e10
"""Forward multiplications that a run may spend by default."""
XLA_ROWS = 150_000
"""From this many rows, over all steps, XLA repays the time that it takes to compile them."""
CHECKS = 10


def needs_masked(options: ModelOptions, blocks: Sequence[Block]) -> bool:
    """Whether the goal wants one and the rows suit it. It cannot read the ids beside a rating."""
    cells = sum(block.width if block.is_numbers else 1 for block in cell_blocks(blocks))
    suits = 0 < cells <= MAX_CELLS and not any(block.is_id for block in blocks)
    return suits and GOALS[options.goal].models_cells(options.recipe())


def train_masked(
    options: ModelOptions,
    blocks: Sequence[Block],
    groups: np.ndarray,
    training: Rows,
    validation: Rows,
) -> MaskedAutoencoder:
    """Keeps the weights under which hidden cells of `validation` are likeliest.

    Of the options it follows `seed`, `epochs` and `time_budget`. `groups` [width] gives the feature
    of each column.
    """
    sample = training.sample(max(MAX_VALUES // len(groups), 256)).x
    model = MaskedAutoencoder(sample, blocks, groups, options.seed)
    plan = _plan(model, training.count, options)
    feed = BatchSampler(training, plan.batch_size, (), None, options.seed)
    run = TrainingRun(model, plan, feed, options.time_budget, scale=model.bins.cells)

    held_out = (validation if validation.count else training).sample(VALIDATION_ROWS).x
    held_out = np.resize(held_out[:, : model.bins.width], (VALIDATION_ROWS, model.bins.width))
    losses = backend.compiled(
        lambda x, seeds: model.hidden_losses(x, Noise.of_seeds(seeds)), model.variables, xla=False
    )
    best_loss, best_weights = math.inf, []
    for check in range(1, CHECKS + 1):
        run.until(check / CHECKS)
        loss = np.mean(losses(held_out, np.arange(VALIDATION_ROWS)))
        if loss < best_loss:
            best_loss, best_weights = loss, model.get_weights()
        if run.fraction >= 1:
            break
    model.set_weights(best_weights)
    return model


def fresh_surprise(
    options: ModelOptions,
    blocks: Sequence[Block],
    groups: np.ndarray,
    training: np.ndarray,
    validation: np.ndarray,
    x: np.ndarray,
) -> np.ndarray:
    """The surprise of each cell of `x`, to a stand-in that is trained without those rows.

    A network is several times less surprised by the strangest of its own rows than by fresh ones.
    """
    if options.time_budget:
        options = options.model_copy(update={"time_budget": options.time_budget / 4})
    model = train_masked(options, blocks, groups, Rows.of(training), Rows.of(validation))
    return in_batches(backend.compiled(model.surprise, model.variables, xla=False), x)


def _plan(model: MaskedAutoencoder, rows: int, options: ModelOptions) -> Plan:
    batch_size = min(BATCH_SIZE, rows)
    per_epoch = math.ceil(rows / batch_size)
    affordable = BUDGET * GOALS[options.goal].cells_budget / (model.multiplications() * batch_size)
    default = int(min(np.clip(EPOCHS * per_epoch, *STEPS), affordable))
    steps = options.epochs * per_epoch if options.epochs else default
    return Plan(
        optimizer="muon",
        learning_rate=LEARNING_RATE,
        decays=True,
        weight_decay=WEIGHT_DECAY,
        batch_size=batch_size,
        steps=steps,
        checks=CHECKS,
        shift=0,
        xla=steps * batch_size >= XLA_ROWS,
        devices=ONE_CPU,
    )

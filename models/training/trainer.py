"""From settings and rows to a trained autoencoder."""

import hashlib
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ...schemas.blocks import Block
from ...schemas.errors import DivergedError
from ...schemas.goals import GOALS
from ...schemas.model_options import ModelOptions
from ...schemas.results.model_summary import ModelSummary
from ..autoencoder import Autoencoder
from ..backends.devices import devices_for
from ..baselines import Pca
from ..building import build, weigh_penalties
from ..core.data_stats import DataStats
from ..core.teacher import Teacher
from ..defaults import ERRORS
from ..rows import Chunk, Rows
from .auxiliary_coordinates import fit_bit_search
from .checkpoint import Checkpoint
from .data.augmentation import RandomShift
from .data.batch_sampler import BatchSampler
from .distillation import Distillation
from .early_stopping import EarlyStopping
from .plan import XLA_STEPS, Plan
from .pretraining import layers_to_pretrain
from .prior import fit_prior
from .run import TrainingRun
from .summary import summarise
from .validation import Validation

RETRY_EFFORT = 3
PRETRAINING = 0.5
"""Steps and time for all layers together, as a share of fine-tuning's."""


class Progress(NamedTuple):
    """Passed to `on_progress` at each validation: the share of training done, and the loss."""

    epoch: int
    fraction: float
    validation: float


class Trained(NamedTuple):
    """What `train` returns: the model, what it chose and found, and its history."""

    autoencoder: Autoencoder
    summary: ModelSummary
    history: list[dict[str, float]]
    """At each check: `epoch`, the mean of each term since the last, and `validation`."""


def train(
    options: ModelOptions,
    blocks: Sequence[Block],
    training: Rows,
    validation: Rows,
    pca: Pca,
    checkpoints: Path | None = None,
    on_progress: Callable[[Progress], None] | None = None,
    predecessor: Teacher | None = None,
) -> Trained:
    """Builds the autoencoder that the settings describe, and trains it.

    Args:
        options: The model's settings.
        blocks: The layout of a row. Their widths add up to `width`.
        training: Transformed rows, float32 [rows, width], with NaN for a missing cell.
        validation: Other such rows. The weights that do best on them are kept.
        pca: PCA of the training rows, from which training starts.
        checkpoints: A folder to save the progress in, and to resume from.
        on_progress: Called after each validation.
        predecessor: The served version. The new codes are kept near its codes. Two like runs
            differ by chance, often by enough for the gate to refuse the second, so a run that
            ends behind it is repeated with more steps.

    Returns:
        The trained model, with its summary and history.

    Raises:
        InputError: The settings do not suit the data.
        DivergedError: A loss became huge or not finite.
    """
    given = options, blocks, training, validation, pca, checkpoints, on_progress, predecessor
    first = _train(*given)
    model = first.autoencoder
    if predecessor is None or first.summary.training_digest or options.time_budget:
        return first
    planned = partial(Plan.of, options, model, training.count, devices_for(options.device))
    default, longer = planned(), planned(RETRY_EFFORT)
    if longer.steps < 2 * default.steps or not first.summary.measure.endswith(ERRORS):
        return first
    measured = Validation(model, options, validation, training)
    loss = measured.losses().mean()
    if loss <= measured.losses(predecessor.predictor).mean():
        return first
    second = _train(*given, RETRY_EFFORT)
    retried = Validation(second.autoencoder, options, validation, training)
    return second if retried.losses().mean() < loss else first


def _train(
    options: ModelOptions,
    blocks: Sequence[Block],
    training: Rows,
    validation: Rows,
    pca: Pca,
    checkpoints: Path | None,
    on_progress: Callable[[Progress], None] | None,
    predecessor: Teacher | None,
    effort: float = 1,
) -> Trained:
    began = time.monotonic()
    devices = devices_for(options.device, options.precision)
    model, stats = build(options, blocks, training, pca, predecessor, devices=devices)
    goals_effort = GOALS[options.goal].effort(model.recipe, blocks)
    plan = Plan.of(options, model, training.count, devices, effort * goals_effort)
    digest = _digest(options, model, plan, pca)
    if predecessor and predecessor.summary.training_digest == digest and not options.time_budget:
        # The same rows and settings give the same weights, so there is nothing to distil.
        (model, stats), predecessor = build(options, blocks, training, pca, devices=devices), None
    new_feed = partial(BatchSampler, training, plan.batch_size, model.graphs, pca, options.seed)
    feed = plain_feed = new_feed()
    loss_unit = max(model.reconstruction_loss.per_squared_error(stats), 1)
    scale = pca.total_variance * loss_unit + model.width
    objective = RandomShift(model, plan.shift) if plan.shift else model
    if predecessor:
        objective = Distillation(objective, model, stats, predecessor)
        feed = new_feed(predecessor.codes)
    run = TrainingRun(objective, plan, feed, options.time_budget, scale)
    if validation.count < 2:
        validation = training
    model.refining_steps = 0  # At each check it would cost more than the training does.
    early_stopping = EarlyStopping(
        model, options, validation, training, may_keep_start=stats.old_codes is None
    )
    key = digest + options.model_dump_json()
    checkpoint = Checkpoint.resume(checkpoints, key, run) if checkpoints else None
    if checkpoint is None:
        checkpoint = Checkpoint()
        if early_stopping.at_start is not None:
            checkpoint.keep_as_best(float(early_stopping.at_start.mean()), model.variables)
        _pretrain(model, stats, run, plain_feed, scale)
    earlier = checkpoint.seconds

    while run.fraction < 1 and (
        effort > 1 or not early_stopping.has_stalled(checkpoint, run.fraction)
    ):
        model.planned_steps.assign(run.plan.steps)
        terms = run.until(min((len(checkpoint.history) + 1) / plan.checks, 1))
        losses = early_stopping.losses()
        loss = float(losses.mean())
        if not math.isfinite(loss):
            raise DivergedError(
                f"Training diverged by step {run.step}: the validation measure is {loss}. "
                f"Set learning_rate below {plan.learning_rate:.3g}."
            )
        epoch = run.step / math.ceil(training.count / plan.batch_size)
        checkpoint.history.append({"epoch": round(epoch, 3), **terms, "validation": loss})
        if early_stopping.keeps(losses, run.fraction, checkpoint.best_loss):
            checkpoint.keep_as_best(loss, model.variables)
        if checkpoints:
            checkpoint.seconds = earlier + time.monotonic() - began
            checkpoint.save(checkpoints, key, run)
        if on_progress:
            on_progress(Progress(math.ceil(epoch), run.fraction, loss))

    for variable, value in zip(model.variables, checkpoint.best_values, strict=True):
        variable.assign(value)
    model.refining_steps = model.recipe.code.refine
    fit_prior(model, training, validation)
    searched = fit_bit_search(model, training, early_stopping, run.deadline, predecessor)
    model.calibrate(stats.sample.x)
    epochs = math.ceil(checkpoint.history[-1]["epoch"])
    summary = summarise(model, options, stats, validation, epochs)
    how = {
        "is_baseline": checkpoint.best_check == 0 and not searched,
        "findings": summary.findings | searched,
        "training_digest": "" if predecessor else digest,
    }
    return Trained(model, summary.model_copy(update=how), checkpoint.history)


def untrained(
    options: ModelOptions,
    blocks: Sequence[Block],
    sample: Chunk,
    validation: Rows,
    pca: Pca,
    predecessor: Teacher | None = None,
) -> Trained:
    """The gate's baseline as an autoencoder. `sample` holds the rows that its ITQ is fitted on."""
    match = "topics" if options.recipe().matches_topics else options.match
    options = options.model_copy(update={"model": ("linear",), "match": match})
    model, stats = build(options, blocks, Rows.of(*sample), pca, predecessor, sample)
    model.calibrate(sample.x)
    summary = summarise(model, options, stats, validation, epochs=0)
    return Trained(model, summary.model_copy(update={"is_baseline": True}), [])


def _pretrain(
    model: Autoencoder, stats: DataStats, run: TrainingRun, feed: BatchSampler, scale: float
) -> None:
    layers = list(layers_to_pretrain(model))
    if not layers:
        return
    steps = math.ceil(PRETRAINING * run.plan.steps / len(layers))
    plan = replace(run.plan, steps=steps, xla=run.plan.xla and steps >= XLA_STEPS / 2)
    seconds = (run.deadline - time.monotonic()) * PRETRAINING / (1 + PRETRAINING) / len(layers)
    for layer in layers:
        TrainingRun(layer, plan, feed, seconds, scale).until(1)
        layer.unroll()
    model.steps.assign(0)
    weigh_penalties(model, stats)


def _digest(options: ModelOptions, model: Autoencoder, plan: Plan, pca: Pca) -> str:
    """Of all that decides the weights. PCA stands for the rows."""
    steered_by = options.goal, options.seed, options.epochs, options.time_budget, pca.rows
    planned = [value for name, value in vars(plan).items() if name != "devices"]
    settings = model.recipe.model_dump(exclude={"presets"}), model.code.size, steered_by, planned
    digest = hashlib.sha256(repr(settings).encode())
    digest.update(pca.mean.tobytes() + pca.variances.tobytes())
    return digest.hexdigest()

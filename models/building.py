"""From settings and data to an untrained autoencoder."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import keras
import numpy as np

from ..schemas.blocks import Block
from ..schemas.errors import InputError
from ..schemas.goals import GOALS
from ..schemas.model_options import ModelOptions
from ..schemas.slots.recipe import Recipe
from ..schemas.slots.registry import BODIES, load_plugins
from .autoencoder import Autoencoder
from .backends.device_info import ONE_CPU, Devices
from .baselines import Pca, fit_pca
from .core.data_stats import DataStats
from .core.teacher import Teacher, can_be_aligned
from .defaults import recipe_and_code_size
from .rows import Chunk, Rows

SAMPLE_CELLS = 2**23
MAX_PARAMETERS = 2**28


def build_for(
    x: np.ndarray,
    labels: np.ndarray | None = None,
    blocks: Sequence[Block] | None = None,
    **options: Any,
) -> Autoencoder:
    """Builds an untrained model for these rows, ready for Keras's `compile` and `fit`.

    Args:
        x: Scaled rows [rows, width], with NaN for missing.
        labels: int32 [rows], class numbers with -1 for none. Only some presets read them.
        blocks: The layout of a row. Without it, each column is a number.
        **options: The model's settings, such as `model="sparse"` or `code_size=8`.

    Returns:
        The model. Building it seeds Keras's random generators.
    """
    rows = Rows.of(np.asarray(x, np.float32), labels)
    blocks = blocks or [Block(name="x", kind="numbers", shape=x.shape[1:])]
    settings = ModelOptions(**options)
    return build(settings, blocks, rows, fit_pca(rows, max(256, settings.code_size or 0)))[0]


def build(
    options: ModelOptions,
    blocks: Sequence[Block],
    training: Rows,
    pca: Pca,
    predecessor: Teacher | None = None,
    sample: Chunk | None = None,
    devices: Devices = ONE_CPU,
) -> tuple[Autoencoder, DataStats]:
    """Returns an untrained model, and the statistics that it was initialised from.

    `sample` holds the rows to initialise it from, if not a sample of `training`. The default
    widths follow the `devices` that will train it.
    """
    load_plugins(options.plugins)
    GOALS[options.goal].check_rows(blocks)
    sample = sample or training.sample(int(np.clip(SAMPLE_CELLS // len(pca.mean), 256, 2048)))
    recipe, code_size = recipe_and_code_size(options, blocks, sample, training.count, pca, devices)
    _check_suits_data(recipe, blocks, sample, code_size)
    if predecessor is None:  # A served code keeps its size, even if the rows have become narrower.
        _check_cannot_copy(recipe, sample.x.shape[1], code_size)

    keras.utils.set_random_seed(options.seed)
    model = Autoencoder.create(blocks, recipe, code_size, options.seed)
    old_codes = predecessor.codes(sample.x) if predecessor and not can_be_aligned(recipe) else None
    active_units = max(code_size // 4, 1) if recipe.is_sparse else code_size
    stats = DataStats(pca, sample, active_units, old_codes)
    model.adapt(stats)
    weigh_penalties(model, stats)
    return model, stats


def weigh_penalties(model: Autoencoder, stats: DataStats) -> None:
    """Sets each weight that the settings left out, from the penalty's value on the sample."""
    if model.penalties:
        step = model.step(model.batch_of(stats.sample.x[:512], stats.sample.labels[:512]))
        for penalty in model.penalties.values():
            penalty.adapt(step, stats.error * model.reconstruction_loss.per_squared_error(stats))


def _check_suits_data(
    recipe: Recipe, blocks: Sequence[Block], sample: Chunk, code_size: int
) -> None:
    width, kinds, body = sample.x.shape[1], {block.kind for block in blocks}, recipe.body
    for kind, branch in body.branches.items():
        if kind not in kinds:
            raise InputError(
                f"{branch} is for {kind}s, and this data has none. Leave it out, or say how to "
                f"read the data as {kind}s with --kind."
            )
    for block in blocks:
        if block.is_sequence and body.future >= block.shape[0]:
            raise InputError(
                f"The longest sequence has {block.shape[0]} steps, too few to learn to predict "
                f"{body.future} from. Lower body.future, or use a longer --window."
            )
    sizes = [width, *(body.hidden or ()), code_size]
    if (weights := sum(map(math.prod, pairwise(sizes)))) > MAX_PARAMETERS:
        raise InputError(
            f"Layers of {sizes} need {weights:,} weights, and the limit is {MAX_PARAMETERS:,}. "
            "Lower --code-size or body.hidden."
        )
    laplacian = recipe.penalties.get("laplacian")
    if getattr(laplacian, "graph", None) == "labels" and sample.labels.max() < 1:
        raise InputError("penalties.laplacian.graph=labels needs two classes. Name --label.")


def _check_cannot_copy(recipe: Recipe, width: int, code_size: int) -> None:
    if code_size >= width and recipe.is_unconstrained and BODIES[recipe.body.kind].can_copy:
        smaller = f"Set --code-size below {width}, or add" if width > 1 else "Add"
        raise InputError(
            f"A code of {code_size} numbers could simply copy a row of {width}. {smaller} a preset "
            "that stops it: sparse, denoising or contractive."
        )
